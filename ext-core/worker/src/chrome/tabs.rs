//! `chrome.tabs`.

use serde::Deserialize;
use serde_json::json;

use super::Failure;

/// The browser's number for a tab. Agents see handles instead.
pub type TabId = i32;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tab {
    pub id: TabId,
    pub window_id: i32,
    pub group_id: i32,
    pub active: bool,
    pub discarded: bool,
    /// The address of the document that the tab shows.
    #[serde(default)]
    pub url: String,
    /// The address that it is on its way to.
    pub pending_url: Option<String>,
    #[serde(default)]
    pub title: String,
    pub opener_tab_id: Option<TabId>,
}

pub async fn get(tab: TabId) -> Result<Tab, Failure> {
    super::call("tabs.get", json!([tab])).await
}

pub async fn all() -> Result<Vec<Tab>, Failure> {
    super::call("tabs.query", json!([{}])).await
}

/// The tab in front of the person.
pub async fn active() -> Result<Option<Tab>, Failure> {
    let query = json!([{ "active": true, "lastFocusedWindow": true }]);
    Ok(super::call::<Vec<Tab>>("tabs.query", query).await?.pop())
}

/// Brings a tab and its window to the front.
pub async fn focus(tab: TabId) -> Result<(), Failure> {
    let tab: Tab = super::call("tabs.update", json!([tab, { "active": true }])).await?;
    super::run(
        "windows.update",
        json!([tab.window_id, { "focused": true }]),
    )
    .await
}
