//! Alerts, confirms, prompts and leave-page dialogs. Each blocks its page until it is answered.

use std::{cell::RefCell, collections::BTreeMap};

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tablatch_page::{fence, mask, quote};
use tablatch_policy::Site;
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use wasm_bindgen_futures::spawn_local;

use super::action::Action;
use crate::{
    Result,
    chrome::{self, Json},
    debugger,
    gate::{self, Child, Closed, Permit},
    tabs::TabId,
    view::Look,
};

pub const OPENING: &str = "Page.javascriptDialogOpening";

/// A debugger that attaches later cannot answer a dialog, so this one stays.
const LINGER_MS: u64 = 3_600_000;
const MAX_TEXT_CHARS: usize = 1_000;
const HINT: &str = "answer it with dialog (accept true or false)";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dialog {
    /// Of the frame that raised it.
    url: String,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    #[serde(default)]
    default_prompt: String,
}

/// What an action that a dialog cut short hands on to the answer.
struct Suspended {
    top: String,
    followed: Vec<String>,
    before: Option<Look>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Activated {
    tab_id: TabId,
}

thread_local! {
    static OPEN: RefCell<BTreeMap<TabId, (Dialog, Option<Suspended>)>> = RefCell::default();
}

pub fn start() {
    chrome::on("tabs.onActivated", |args| {
        let tab = args.get::<Activated>(0).map(|event| event.tab_id);
        tab.filter(|tab| is_open(*tab)).into_iter().for_each(|tab| spawn_local(leave_to_person(tab, true)));
    });
    debugger::on(|event| match event.method.as_str() {
        OPENING => {
            OPEN.with_borrow_mut(|all| all.extend(event.params.parse().map(|dialog| (event.tab, (dialog, None)))));
            debugger::linger(event.tab, LINGER_MS);
            spawn_local(leave_to_person(event.tab, false));
        }
        "Page.javascriptDialogClosed" | debugger::DETACHED => {
            // The person has answered, so no call is left to tidy up after the action.
            if let Some((_, Some(suspended))) = OPEN.with_borrow_mut(|all| all.remove(&event.tab)) {
                suspended.followed.iter().for_each(|document| gate::undo(event.tab, Some(document), "follow"));
            }
        }
        _ => {}
    });
}

pub fn is_open(tab: TabId) -> bool {
    OPEN.with_borrow(|all| all.contains_key(&tab))
}

/// Chromium crashes if a tab closes while a debugger holds a dialog from one of its cross-site frames.
pub async fn dismiss_dialog(tab: TabId) {
    if is_open(tab) {
        let _ = debugger::configure(tab, None, "Page.handleJavaScriptDialog", json!({ "accept": false })).await;
    }
}

/// For the same reason, the debugger lets go of such a dialog if it is in front of the person, who
/// may well close the tab. One that an action has just raised stays the agent's until they come to it.
async fn leave_to_person(tab: TabId, has_come: bool) {
    let Ok(now) = chrome::tabs::get(tab).await else {
        return;
    };
    let origin = |url: &str| Site::parse(url).ok().map(|site| site.origin());
    let is_theirs = OPEN.with_borrow(|all| {
        all.get(&tab).is_some_and(|(dialog, suspended)| {
            origin(&dialog.url).is_some_and(|own| Some(own) != origin(&now.url)) && (has_come || suspended.is_none())
        })
    });
    if now.active && is_theirs {
        debugger::detach(tab);
    }
}

fn current(tab: TabId) -> Option<Dialog> {
    OPEN.with_borrow(|all| Some(all.get(&tab)?.0.clone()))
}

/// Keeps an action's state if a dialog is open, and says whether one is.
pub fn suspend(top: &Permit, followed: &[Permit], before: Option<Look>) -> bool {
    OPEN.with_borrow_mut(|all| {
        let Some((_, suspended)) = all.get_mut(&top.tab()) else {
            return false;
        };
        let followed = followed.iter().map(|permit| permit.document().to_owned()).collect();
        suspended.get_or_insert(Suspended { top: top.document().to_owned(), followed, before });
        true
    })
}

enum Source {
    Readable(Permit),
    Closed(Box<Closed>),
    Unknown,
}

/// The document that raised a dialog. A frame with no address of its own could be a closed one's.
async fn source(top: &Permit, dialog: &Dialog) -> Result<Source> {
    let site = Site::parse(dialog.url.trim_start_matches("blob:")).ok();
    let shares_origin = |permit: &Permit| site.as_ref().is_none_or(|site| site.same_origin(&permit.place().site));
    let mut found = shares_origin(top).then(|| top.clone());
    if dialog.url != top.url() {
        for child in top.descendants().await? {
            match child {
                Child::Closed(closed) if site.is_none() || closed.has_origin_of(&dialog.url) => {
                    return Ok(Source::Closed(closed));
                }
                Child::Readable(permit)
                    if shares_origin(&permit) && found.as_ref().is_none_or(|other| permit.level() < other.level()) =>
                {
                    found = Some(permit)
                }
                _ => {}
            }
        }
    }
    Ok(found.map_or(Source::Unknown, Source::Readable))
}

impl Dialog {
    fn kind(&self) -> &str {
        if self.kind == "beforeunload" { "leave-page" } else { &self.kind }
    }

    /// Its words, if the agent may read them.
    async fn text(&self, top: Option<&Permit>) -> Option<String> {
        let Ok(Source::Readable(_)) = source(top?, self).await else {
            return None;
        };
        let [message, default] =
            [&self.message, &self.default_prompt].map(|text| quote(&mask::addresses(text), MAX_TEXT_CHARS));
        match self.kind.as_str() {
            "beforeunload" => None,
            _ if self.default_prompt.is_empty() => Some(message),
            _ => Some(format!("{message} default {default}")),
        }
    }
}

/// The error for a command that needs the page while a dialog blocks it.
pub async fn dialog_open(permit: &Permit) -> Option<Error> {
    let dialog = current(permit.tab())?;
    let text = dialog.text(Some(permit)).await.map_or_else(String::new, |text| format!(": {text}"));
    Some(Error::new(Code::DialogOpen, format!("the page's {} dialog is open{text}", dialog.kind())).hint(HINT))
}

/// The reply to an action during which a dialog opened.
pub async fn report(action: &Action, attempt: String) -> Result<Reply> {
    let (call, tab) = (action.permit.call(), action.permit.tab());
    let Some(dialog) = current(tab) else {
        return Err(Error::new(Code::OutcomeUnknown, "a dialog opened, and the person has answered it")
            .hint("look at the page"));
    };
    if let Some(error) = dialog_open(&action.permit).await.filter(|_| !call.has_acted()) {
        return Err(error);
    }
    let text = dialog.text(gate::look(call, tab).await.as_ref()).await;
    let words = text.as_ref().map_or_else(String::new, |text| format!("\n{}", fence(text)));
    let data = json!({ "type": dialog.kind(), "message": text.map(|_| mask::addresses(&dialog.message).into_owned()) });
    Ok(Reply::new(format!("{attempt}; the page's {} dialog is open: {HINT}{words}", dialog.kind()))
        .with("dialog", data))
}

pub async fn dialog(permit: &Permit, commands::Dialog { accept, text, .. }: commands::Dialog) -> Result<Reply> {
    let none = || {
        Error::new(Code::NotFound, "no alert, confirm, prompt or leave-page dialog is open")
            .hint("a dialog that the page draws itself is answered with click")
    };
    let dialog = current(permit.tab()).ok_or_else(none)?;
    if text.is_some() && dialog.kind != "prompt" {
        return Err(Error::new(Code::BadRequest, format!("the {} dialog takes no text", dialog.kind())));
    }
    match source(permit, &dialog).await? {
        Source::Readable(frame) => frame.raise(Level::Act).await?,
        Source::Closed(frame) => frame.request(Level::Act).await?,
        Source::Unknown => {
            return Err(Error::new(Code::Denied, "the dialog comes from a frame that this agent may not act in"));
        }
    };
    let session = permit.debugger().await?;
    let mut documents = vec![permit.clone()];
    documents.extend(permit.descendants().await?.into_iter().filter_map(|child| match child {
        Child::Readable(permit) => Some(permit),
        Child::Closed(_) => None,
    }));
    // The person may have answered while they were asked, and the page may have raised another.
    let suspended = OPEN.with_borrow_mut(|all| {
        all.get_mut(&permit.tab())
            .filter(|(now, _)| now.url == dialog.url && now.message == dialog.message)
            .map(|(_, suspended)| suspended.take())
    });
    let action = Action::new(permit);
    if let Some(suspended) = suspended.ok_or_else(none)?.filter(|suspended| suspended.top == permit.document()) {
        documents.retain(|permit| suspended.followed.iter().any(|document| document == permit.document()));
        action.before.replace(suspended.before);
    } else {
        documents.truncate(1);
    }
    action.followed.replace(documents);
    let done = format!("{} the {} dialog", if accept { "accepted" } else { "dismissed" }, dialog.kind());
    action.attempts(done.clone());
    let work = async {
        action.commit()?;
        if accept && dialog.kind == "beforeunload" {
            action.watch.update(|seen| seen.activity.announce(None));
        }
        let text = text.map_or(dialog.default_prompt.clone(), |text| text.0);
        session.send::<Json>("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })).await?;
        Ok(done)
    };
    action.run(work.boxed_local()).await
}
