//! `chrome.webNavigation`: the browser's own word on which document a frame holds.

use serde::Deserialize;
use serde_json::json;

use super::{Failure, tabs::TabId};

/// The number of a tab's top frame.
pub const TOP: i32 = 0;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    #[serde(default)]
    pub frame_id: i32,
    pub document_id: String,
    pub parent_document_id: Option<String>,
    pub url: String,
    pub error_occurred: bool,
}

/// What the `webNavigation.on…` events carry.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub tab_id: TabId,
    #[serde(default)]
    pub frame_id: i32,
    pub url: String,
    /// Of `onErrorOccurred`.
    pub error: Option<String>,
    /// Of `onCreatedNavigationTarget`: the tab that opened this one.
    pub source_tab_id: Option<TabId>,
}

pub async fn frame(tab: TabId, frame_id: i32) -> Result<Option<Frame>, Failure> {
    let query = json!([{ "tabId": tab, "frameId": frame_id }]);
    let frame: Option<Frame> = super::call("webNavigation.getFrame", query).await?;
    Ok(frame.map(|frame| Frame { frame_id, ..frame }))
}

pub async fn frames(tab: TabId) -> Result<Vec<Frame>, Failure> {
    let frames: Option<_> = super::call("webNavigation.getAllFrames", json!([{ "tabId": tab }])).await?;
    Ok(frames.unwrap_or_default())
}

/// Handles one of the `webNavigation.on…` events for the life of the worker.
pub fn on(event: &'static str, handler: impl Fn(Event) + 'static) {
    super::on(event, move |args| args.get(0).into_iter().for_each(&handler));
}
