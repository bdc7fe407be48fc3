//! `chrome.tabs`.

use futures::{StreamExt, channel::mpsc};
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
    pub active: bool,
    /// The address of the document that the tab shows.
    #[serde(default)]
    pub url: String,
    /// The address that it is on its way to.
    pub pending_url: Option<String>,
    #[serde(default)]
    pub title: String,
    status: Option<String>,
}

impl Tab {
    pub fn is_loading(&self) -> bool {
        self.status.as_deref() == Some("loading")
    }

    /// It has crashed or been discarded.
    pub fn is_unloaded(&self) -> bool {
        self.status.as_deref() == Some("unloaded")
    }
}

/// Discarding a tab to save memory can give it a new id. The handler gets the old one and then the new.
pub fn on_replaced(handler: impl Fn(TabId, TabId) + 'static) {
    super::on("tabs.onReplaced", move |args| {
        if let (Some(new), Some(old)) = (args.get(0), args.get(1)) {
            handler(old, new);
        }
    });
}

pub fn get(tab: TabId) -> impl Future<Output = Result<Tab, Failure>> {
    super::call("tabs.get", json!([tab]))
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
    super::run("windows.update", json!([tab.window_id, { "focused": true }])).await
}

pub const BLANK: &str = "about:blank";

/// Opens a blank tab behind the one in front, and waits until its document is there.
pub async fn create_blank() -> Result<TabId, Failure> {
    let (sender, mut committed) = mpsc::unbounded();
    let _listener = super::listen("webNavigation.onCommitted", move |args| {
        let _ = args.get::<super::navigation::Event>(0).map(|event| sender.unbounded_send(event.tab_id));
    });
    let tab = match super::call::<Tab>("tabs.create", json!([{ "url": BLANK, "active": false }])).await {
        // On macOS the browser runs on with no window.
        Err(failure) if failure.says("No current window") => {
            let window: Window = super::call("windows.create", json!([{ "url": BLANK, "focused": false }])).await?;
            window.tabs.first().ok_or(failure)?.id
        }
        tab => tab?.id,
    };
    while committed.next().await.is_some_and(|other| other != tab) {}
    Ok(tab)
}

#[derive(Deserialize)]
struct Window {
    tabs: Vec<Tab>,
}
