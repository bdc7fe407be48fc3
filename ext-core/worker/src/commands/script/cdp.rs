//! `cdp`: DevTools Protocol methods from an allowlist.

use serde_json::{Map, Value, json};
use tablatch_page::quote;
use tablatch_protocol::{Code, Error, Level, Reply, commands::Cdp};

use super::{bounded, context};
use crate::{
    Result,
    debugger::Session,
    gate::{Child, Permit},
};

const MAX_CDP_BYTES: usize = 1 << 20;

/// Methods that see or change nothing beyond the tab's present documents, and whose effects end
/// when the debugger detaches. Cookies, storage, history, targets, files, navigation, resource
/// contents, profiles (which outlast a document) and unmasked captures are not among them.
const CDP_METHODS: &[(&str, &str)] = &[
    ("Accessibility", "enable disable getFullAXTree getPartialAXTree queryAXTree"),
    ("CSS", "enable disable forcePseudoState getComputedStyleForNode getInlineStylesForNode getPlatformFontsForNode"),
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
    ("Runtime", "callFunctionOn evaluate getHeapUsage getProperties releaseObject"),
];

/// These name things anywhere in the renderer's process, which other sites' pages can share.
const CDP_WIDE_PARAMS: [&str; 5] = ["backendNodeId", "contextId", "executionContextId", "frameId", "uniqueContextId"];

pub async fn cdp(permit: &Permit, Cdp { method, params, .. }: Cdp) -> Result<Reply> {
    let mut params = params.unwrap_or_default();
    check_method(&method, &params)?;
    let session = permit.debugger().await?;
    let context = context(permit, &session).await?;
    // The protocol reads straight through frames, so every one of them must be at `full`.
    let frames = whole_tab(permit, &session).await?;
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
        if error.code == Code::Internal { Error { code: Code::BadRequest, ..error } } else { error }
    };
    Ok(bounded(&result.map_err(rejected)?.to_string(), MAX_CDP_BYTES, "result"))
}

fn check_method(method: &str, params: &Map<String, Value>) -> Result<()> {
    let (domain, name) = method.split_once('.').unwrap_or((method, ""));
    let names = CDP_METHODS.iter().find(|(listed, _)| *listed == domain).map(|(_, names)| *names);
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
            format!("{} is not on the list of tab-scoped methods", quote(method, 80)),
        )
        .hint(hint));
    }
    match CDP_WIDE_PARAMS.iter().find(|wide| params.contains_key(**wide)) {
        Some(wide) => {
            Err(Error::new(Code::Denied, format!("{wide} can reach beyond this page")).hint("use nodeId or objectId"))
        }
        None => Ok(()),
    }
}

/// The documents of all the tab's frames, provided that each is at `full`.
async fn whole_tab(permit: &Permit, session: &Session) -> Result<Vec<String>> {
    let lower = || {
        Error::new(Code::Denied, "cdp needs full on every frame of the page, and one is lower")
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
    permit.descendants().await?.into_iter().map(document).collect()
}
