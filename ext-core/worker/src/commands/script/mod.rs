//! `eval` and `cdp`, the commands that need `full`, and the script context that both are bound to.

mod cdp;
mod eval;

use std::{cell::RefCell, collections::BTreeMap};

pub use cdp::cdp;
pub use eval::{eval, peek};
use serde::Deserialize;
use serde_json::{Value, json};
use tablatch_page::{clip, fence};
use tablatch_protocol::{Code, Error, Reply};

use crate::{
    Result,
    debugger::{self, DETACHED, Session},
    gate::Permit,
    tabs::TabId,
};

/// A document's main world.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    unique_id: String,
    origin: String,
    aux_data: ContextData,
    /// The document that it has been found to belong to.
    #[serde(skip)]
    document: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextData {
    is_default: bool,
    frame_id: String,
}

thread_local! {
    static CONTEXTS: RefCell<BTreeMap<TabId, Vec<Context>>> = RefCell::default();
}

pub fn start() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Change {
        context: Option<Context>,
        execution_context_unique_id: Option<String>,
    }
    debugger::on(|event| {
        CONTEXTS.with_borrow_mut(|all| match event.method.as_str() {
            _ if event.child.is_some() => {}
            DETACHED | "Inspector.targetCrashed" | "Runtime.executionContextsCleared" => drop(all.remove(&event.tab)),
            "Runtime.executionContextCreated" | "Runtime.executionContextDestroyed" => {
                let Some(change) = event.params.parse::<Change>() else {
                    return;
                };
                let contexts = all.entry(event.tab).or_default();
                contexts.retain(|known| Some(&known.unique_id) != change.execution_context_unique_id.as_ref());
                contexts.extend(change.context.filter(|context| context.aux_data.is_default));
            }
            _ => {}
        });
    });
}

/// Names the permit's own main world. A script sent by that name runs there or not at all, whereas
/// one sent to the tab runs in whatever page has arrived meanwhile.
async fn context(permit: &Permit, session: &Session) -> Result<String> {
    // The answer comes after the events that announce the contexts.
    let tree = session.send::<Value>("Page.getFrameTree", json!({}));
    let (tree, ..) = futures::future::try_join3(tree, permit.verify(), permit.is_alive()).await?;
    let top = tree["frameTree"]["frame"]["id"].as_str();
    let origin = permit.place().site.url().origin().ascii_serialization();
    let is_ours = |context: &&mut Context| {
        Some(context.aux_data.frame_id.as_str()) == top
            && context.origin.replace(".:", ":").trim_end_matches('.') == origin
    };
    let context = CONTEXTS.with_borrow_mut(|all| {
        let context = all.get_mut(&permit.tab())?.iter_mut().rfind(is_ours)?;
        context.document = Some(permit.document().to_owned());
        Some(context.unique_id.clone())
    });
    context.ok_or_else(|| Error::new(Code::PageError, "this page cannot run scripts"))
}

/// What [`context`] has answered for this document before.
fn known_context(permit: &Permit) -> Option<String> {
    CONTEXTS.with_borrow(|all| {
        let is_ours = |context: &&Context| context.document.as_deref() == Some(permit.document());
        Some(all.get(&permit.tab())?.iter().rfind(is_ours)?.unique_id.clone())
    })
}

/// A reply with `json` under `key`, or with its start and a note if it is too long.
fn bounded(json: &str, max_chars: usize, key: &str) -> Reply {
    if json.chars().nth(max_chars).is_none() {
        return Reply::new(fence(json)).with(key, serde_json::from_str::<Value>(json).ok());
    }
    let text = format!("{}\ncut at {max_chars} characters; ask for a smaller part", fence(clip(json, max_chars)));
    Reply::new(text).with("cut", true)
}
