//! The person presses the real popup, and the agent meets the effect.

mod answers;
mod editor;
mod prompts;
mod screen;
mod shares;
mod switches;

use tablatch_e2e::{Page, Pending, Popup, Reply, Rig, json, until};

const PAGE: &str = r#"<title>Counter</title><p>plain words</p>
    <button onclick="window.clicks = (window.clicks ?? 0) + 1">Count</button>"#;

/// A browser with these rules, and a site on which every host serves [`PAGE`].
fn rig(rules: &[(&str, &str)]) -> Rig {
    let rig = if rules.is_empty() { Rig::start() } else { Rig::with_rules(rules) };
    rig.site.page("/", PAGE);
    rig
}

/// A tab that the person has opened in front, and its handle.
fn visit(rig: &Rig, name: &str, path: &str) -> (Page, String) {
    let page = rig.browser.open(&rig.url(name, path));
    let tabs = rig.ok("tabs", json!({}));
    let handles = tabs.data["tabs"].as_array().unwrap().iter();
    let handle = handles.map(|row| row["tab"].as_str().unwrap()).max_by_key(|handle| (handle.len(), *handle));
    (page, handle.unwrap().to_owned())
}

fn click(rig: &Rig, tab: &str) -> Pending {
    rig.agent("test").spawn("click", json!({ "tab": tab, "target": r#"button "Count""# }))
}

fn read(rig: &Rig, tab: &str) -> Reply {
    rig.rpc("text", json!({ "tab": tab }))
}

fn open(rig: &Rig, name: &str) -> Pending {
    rig.agent("test").spawn("open", json!({ "url": rig.url(name, "/") }))
}

fn clicks(page: &Page) -> u64 {
    page.eval("window.clicks ?? 0").as_u64().unwrap()
}

/// The level that `tabs` shows, or `hidden`.
fn level(rig: &Rig, tab: &str) -> String {
    let tabs = rig.ok("tabs", json!({}));
    let row = tabs.data["tabs"].as_array().unwrap().iter().find(|row| row["tab"] == tab);
    row.unwrap()["level"].as_str().unwrap_or("hidden").to_owned()
}

fn policy(rig: &Rig, site: &str) -> String {
    rig.ok("policy", json!({ "site": site })).data["level"].as_str().unwrap().to_owned()
}

fn pending(rig: &Rig) -> u64 {
    rig.ok("status", json!({})).data["pending_requests"].as_u64().unwrap()
}

#[track_caller]
fn wait_for_badge(popup: &Popup, url: &str, text: &str) {
    let tab = popup.tab_id(url);
    until(&format!("the badge says {text:?}"), || {
        popup.eval(&format!("chrome.action.getBadgeText({{ tabId: {tab} }})")) == text
    });
}

/// Stops the worker, and waits for another to answer.
fn restart_worker(rig: &Rig) {
    // The browser says that it has stopped the worker before it has. A port's end is the sure sign.
    let witness = rig.browser.toolbar();
    witness.eval(
        "new Promise(heard => {
            window.port = chrome.runtime.connect({ name: 'popup:' });
            port.onMessage.addListener(heard);
            port.onDisconnect.addListener(() => window.stopped = true);
        })",
    );
    rig.browser.stop_worker();
    witness.wait_for("window.stopped");
    wait_for_worker(rig);
}

fn restart_browser(rig: &Rig) {
    rig.browser.restart();
    rig.browser.wait_for_reload(|| is_connected(rig));
}

fn wait_for_worker(rig: &Rig) {
    until("the worker answers", || is_connected(rig));
}

fn is_connected(rig: &Rig) -> bool {
    rig.rpc("status", json!({})).data["connected"] == true
}
