//! `eval` and `cdp`, the commands that need `full`.

use std::{cell::RefCell, collections::BTreeMap};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tablatch_page::{clip, fence, mask, quote};
use tablatch_protocol::{
    Code, Error, Level, Reply,
    commands::{Cdp, Eval},
};

use super::act;
use crate::{
    Result,
    chrome::Json,
    debugger::{self, DETACHED, Session},
    gate::{Child, Permit},
    tabs::TabId,
};

const MAX_CODE_BYTES: usize = 1 << 20;
const MAX_PEEK_BYTES: usize = 500;
const PEEK_MS: u64 = 100;
const MAX_VALUE_CHARS: usize = 20_000;
const MAX_CDP_BYTES: usize = 1 << 20;

/// Runs in the page on the value of an `eval`, so that a huge one is cut before it is sent.
const DESCRIBE: &str = include_str!("../../../../manifest/page/describe.js");

/// Methods that see or change nothing beyond the tab's present documents, and whose effects end
/// when the debugger detaches. Cookies, storage, history, targets, files, navigation, resource
/// contents, profiles (which outlast a document) and unmasked captures are not among them.
const CDP_METHODS: &[(&str, &str)] = &[
    (
        "Accessibility",
        "enable disable getFullAXTree getPartialAXTree queryAXTree",
    ),
    (
        "CSS",
        "enable disable forcePseudoState getComputedStyleForNode getInlineStylesForNode getPlatformFontsForNode",
    ),
    (
        "DOM",
        "enable disable describeNode focus getAttributes getBoxModel getContentQuads getDocument getOuterHTML querySelector querySelectorAll removeAttribute removeNode resolveNode scrollIntoViewIfNeeded setAttributeValue",
    ),
    ("DOMDebugger", "getEventListeners"),
    (
        "Emulation",
        "clearDeviceMetricsOverride clearGeolocationOverride setCPUThrottlingRate setDeviceMetricsOverride setEmulatedMedia setEmulatedVisionDeficiency setGeolocationOverride setLocaleOverride setTimezoneOverride setTouchEmulationEnabled setUserAgentOverride",
    ),
    ("Network", "emulateNetworkConditions setCacheDisabled"),
    ("Page", "getFrameTree getLayoutMetrics"),
    ("Performance", "enable disable getMetrics"),
    (
        "Runtime",
        "callFunctionOn evaluate getHeapUsage getProperties releaseObject",
    ),
];

/// These name things anywhere in the renderer's process, which other sites' pages can share.
const CDP_WIDE_PARAMS: [&str; 5] = [
    "backendNodeId",
    "contextId",
    "executionContextId",
    "frameId",
    "uniqueContextId",
];

/// A document's main world.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    unique_id: String,
    origin: String,
    aux_data: ContextData,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextData {
    is_default: bool,
    frame_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: Remote,
    exception_details: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote {
    r#type: String,
    object_id: Option<String>,
    value: Option<Value>,
    description: Option<String>,
}

impl Remote {
    fn into_reply(self) -> Reply {
        let json = match (self.value, self.description) {
            (Some(value), _) => value.to_string(),
            (None, Some(description)) => description,
            (None, None) if self.r#type == "object" => "null".to_owned(),
            (None, None) => "undefined".to_owned(),
        };
        bounded(&json, MAX_VALUE_CHARS, "value")
    }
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
            DETACHED | "Runtime.executionContextsCleared" => drop(all.remove(&event.tab)),
            "Runtime.executionContextCreated" | "Runtime.executionContextDestroyed" => {
                let Some(change) = event.params.parse::<Change>() else {
                    return;
                };
                let contexts = all.entry(event.tab).or_default();
                contexts.retain(|known| {
                    Some(&known.unique_id) != change.execution_context_unique_id.as_ref()
                });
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
    let (tree, ()) = futures::future::try_join(tree, permit.verify()).await?;
    let top = tree["frameTree"]["frame"]["id"].as_str();
    let origin = permit.place().site.url().origin().ascii_serialization();
    let is_ours = |context: &&Context| {
        Some(context.aux_data.frame_id.as_str()) == top
            && context.origin.replace(".:", ":").trim_end_matches('.') == origin
    };
    let context = CONTEXTS.with_borrow(|all| {
        Some(
            all.get(&permit.tab())?
                .iter()
                .rfind(is_ours)?
                .unique_id
                .clone(),
        )
    });
    context.ok_or_else(|| Error::new(Code::PageError, "this page cannot run scripts"))
}

/// Answers an `eval` that only reads, such as `document.title`, which needs no hold and has no
/// effects to wait for. V8 gives up before the first side effect, so trying changes nothing.
pub async fn peek(permit: &Permit, code: &str) -> Option<Reply> {
    if code.len() > MAX_PEEK_BYTES {
        return None;
    }
    let session = permit.debugger().await.ok()?;
    let params = json!({
        "expression": code, "uniqueContextId": context(permit, &session).await.ok()?, "objectGroup": "peek",
        "throwOnSideEffect": true, "timeout": PEEK_MS, "silent": true,
    });
    let value = thrown(session.send("Runtime.evaluate", params).await.ok()?).ok()?;
    if value.object_id.is_some() {
        // Describing an object runs its getters.
        drop(session.send::<Json>(
            "Runtime.releaseObjectGroup",
            json!({ "objectGroup": "peek" }),
        ));
        return None;
    }
    Some(value.into_reply())
}

pub async fn eval(permit: &Permit, Eval { code, .. }: Eval) -> Result<Reply> {
    if code.len() > MAX_CODE_BYTES {
        return Err(Error::new(Code::TooLarge, "code is longer than 1 MB"));
    }
    let session = permit.debugger().await?;
    let mut value = None;
    let work = async {
        value = Some(evaluate(permit, &session, &code).await?);
        Ok("ran".to_owned())
    };
    let mut reply = act::with_effects(permit, work).await?;
    if let Some(value) = value {
        reply.text = format!("{}\n{}", value.text, reply.text);
        reply.data.extend(value.data);
    }
    Ok(reply)
}

async fn evaluate(permit: &Permit, session: &Session, code: &str) -> Result<Reply> {
    let context = context(permit, session).await?;
    let call = permit.call();
    let group = format!("eval-{}", call.serial);
    let run = async |expression: &str| {
        // `timeout` ends a script that never yields, so that the tab does not stay frozen.
        let params = json!({
            "expression": expression, "uniqueContextId": context, "objectGroup": group, "replMode": true,
            "awaitPromise": true, "timeout": call.remaining_ms(),
        });
        thrown(session.send("Runtime.evaluate", params).await?)
    };
    let mut value = match run(code).await {
        // The parser rejected it, so none of it has run.
        Err(error)
            if error
                .message
                .contains("threw \"SyntaxError: Illegal return statement") =>
        {
            run(&format!("(async () => {{\n{code}\n}})()")).await
        }
        other => other,
    }?;
    if let Some(object) = value.object_id.take() {
        let params = json!({
            "objectId": object, "functionDeclaration": DESCRIBE, "arguments": [{ "value": MAX_VALUE_CHARS }],
            "awaitPromise": true, "returnByValue": true,
        });
        let described = session.send("Runtime.callFunctionOn", params).await;
        drop(session.send::<Json>(
            "Runtime.releaseObjectGroup",
            json!({ "objectGroup": group }),
        ));
        value.description = thrown(described?)?
            .value
            .and_then(|json| json.as_str().map(str::to_owned));
        (value.value, value.r#type) = (None, String::new());
    }
    Ok(value.into_reply())
}

fn thrown(
    Evaluated {
        result,
        exception_details,
    }: Evaluated,
) -> Result<Remote> {
    let Some(details) = exception_details else {
        return Ok(result);
    };
    let exception = &details["exception"];
    let cause = exception["description"]
        .as_str()
        .map_or_else(|| exception["value"].to_string(), str::to_owned);
    Err(Error::new(
        Code::PageError,
        format!("the script threw {}", quote(&mask::text(&cause), 600)),
    ))
}

/// A reply with `json` under `key`, or with its start and a note if it is too long.
fn bounded(json: &str, max_chars: usize, key: &str) -> Reply {
    if json.chars().nth(max_chars).is_none() {
        return Reply::new(fence(json)).with(key, serde_json::from_str::<Value>(json).ok());
    }
    let text = format!(
        "{}\ncut at {max_chars} characters; ask for a smaller part",
        fence(clip(json, max_chars))
    );
    Reply::new(text).with("cut", true)
}

pub async fn cdp(permit: &Permit, Cdp { method, params, .. }: Cdp) -> Result<Reply> {
    let mut params = params.unwrap_or_default();
    check_method(&method, &params)?;
    let session = permit.debugger().await?;
    // The protocol reads straight through frames, so every one of them must be at `full`.
    let frames = whole_tab(permit, &session).await?;
    let context = context(permit, &session).await?;
    if method == "Runtime.evaluate" {
        params.insert("uniqueContextId".to_owned(), context.into());
        params.insert("timeout".to_owned(), permit.call().remaining_ms().into());
    }
    permit.call().acting();
    let result = session.send::<Value>(&method, params.into()).await;
    permit.verify().await?;
    if whole_tab(permit, &session).await? != frames {
        return Err(Error::new(
            Code::PageError,
            "the page's frames changed while the method ran, so its result was dropped",
        ));
    }
    let rejected = |error: Error| {
        if error.code == Code::Internal {
            Error {
                code: Code::BadRequest,
                ..error
            }
        } else {
            error
        }
    };
    Ok(bounded(
        &result.map_err(rejected)?.to_string(),
        MAX_CDP_BYTES,
        "result",
    ))
}

fn check_method(method: &str, params: &Map<String, Value>) -> Result<()> {
    let (domain, name) = method.split_once('.').unwrap_or((method, ""));
    let names = CDP_METHODS
        .iter()
        .find(|(listed, _)| *listed == domain)
        .map(|(_, names)| *names);
    if !names.is_some_and(|names| names.split(' ').any(|listed| listed == name)) {
        let hint = match names {
            Some(names) => format!("allowed in {domain}: {names}"),
            None => format!(
                "the domains with allowed methods are {}",
                Vec::from_iter(CDP_METHODS.iter().map(|(domain, _)| *domain)).join(" ")
            ),
        };
        return Err(Error::new(
            Code::Denied,
            format!(
                "{} is not on the list of tab-scoped methods",
                quote(method, 80)
            ),
        )
        .hint(hint));
    }
    match CDP_WIDE_PARAMS
        .iter()
        .find(|wide| params.contains_key(**wide))
    {
        Some(wide) => Err(
            Error::new(Code::Denied, format!("{wide} can reach beyond this page"))
                .hint("use nodeId or objectId"),
        ),
        None => Ok(()),
    }
}

/// The documents of all the tab's frames, provided that each is at `full`.
async fn whole_tab(permit: &Permit, session: &Session) -> Result<Vec<String>> {
    let lower = || {
        Error::new(
            Code::Denied,
            "cdp needs full on every frame of the page, and one is lower",
        )
        .hint("eval stays within the top page")
    };
    // The gate cannot see, and so cannot judge, a frame at a `blob:` address.
    let tree: Value = session.send("Page.getFrameTree", json!({})).await?;
    if tree.to_string().contains(r#""url":"blob:"#) {
        return Err(lower());
    }
    let document = |child| match child {
        Child::Readable(frame) if frame.level() == Level::Full => Ok(frame.document().to_owned()),
        _ => Err(lower()),
    };
    permit
        .descendants()
        .await?
        .into_iter()
        .map(document)
        .collect()
}
