//! The named tab groups that show the person which tabs agents have opened.

use std::rc::Rc;

use futures::lock::Mutex;
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen_futures::spawn_local;

use crate::{
    chrome::{self, Failure},
    tabs::TabId,
};

#[derive(Deserialize)]
struct Group {
    id: i32,
    title: Option<String>,
}

thread_local! {
    /// Two tabs that open together must not make two groups.
    static TURN: Rc<Mutex<()>> = Rc::default();
}

/// Puts a tab in its agent's group. The browser removes a group with its last tab.
pub fn add(tab: TabId, agent: &str) {
    let title = format!("Tablatch: {agent}");
    spawn_local(async move {
        let turn = TURN.with(Rc::clone);
        let _turn = turn.lock().await;
        // A popup window cannot hold groups, and the tab may be gone already.
        let _ = join(tab, &title).await;
    });
}

async fn join(tab: TabId, title: &str) -> Result<(), Failure> {
    let window = chrome::tabs::get(tab).await?.window_id;
    let groups: Vec<Group> = chrome::call("tabGroups.query", json!([{ "windowId": window }])).await?;
    if let Some(group) = groups.iter().find(|group| group.title.as_deref() == Some(title)) {
        return chrome::run("tabs.group", json!([{ "tabIds": tab, "groupId": group.id }])).await;
    }
    let options = json!([{ "tabIds": tab, "createProperties": { "windowId": window } }]);
    let group: i32 = chrome::call("tabs.group", options).await?;
    chrome::run("tabGroups.update", json!([group, { "title": title, "color": "cyan" }])).await
}
