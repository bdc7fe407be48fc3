//! Acting where the debugger is not to be had.

use std::fs;

use tablatch_e2e::{Rig, json};

use crate::{Tab, start};

#[test]
fn with_the_debugger_off_events_are_synthetic_and_say_so() {
    let rig = start();
    rig.browser.switch("debugger", false);
    let tab = Tab::at(&rig, "shop", "/acting/todo.html");
    tab.fill("input", "milk").has("synthetic");
    tab.ok("type", json!({ "text": " tea", "enter": true })).has("1 left");
    tab.click("[type=checkbox]").has("synthetic").has("0 left");
    tab.holds("state", json!([{ "title": "milk tea", "done": true }]));
    tab.rpc("emulate", json!({ "width": 400 })).fails("denied").has("switch");
}

#[test]
fn a_password_managers_frame_does_not_stop_fill_or_click() {
    let manager = tempfile::tempdir().unwrap();
    let manifest = json!({
        "manifest_version": 3, "name": "Manager", "version": "1",
        "content_scripts": [{ "matches": ["http://*/*"], "js": ["offer.js"], "run_at": "document_start" }],
        "web_accessible_resources": [{ "resources": ["menu.html"], "matches": ["http://*/*"] }],
    });
    let offer = "addEventListener('focusin', () => document.body.append(Object.assign(document.createElement('iframe'),
        { src: chrome.runtime.getURL('menu.html'), onload: () => document.title = 'offered' })), { once: true })";
    for (name, content) in
        [("manifest.json", &*manifest.to_string()), ("offer.js", offer), ("menu.html", "Saved logins")]
    {
        fs::write(manager.path().join(name), content).unwrap();
    }
    let rig = Rig::with_flags(&[&format!("--load-extension={}", manager.path().display())]);
    rig.browser.set_rules(&[("shop.localhost", "act")]);
    let tab = Tab::with(&rig, "shop", r#"<input id=user><button onclick="log.push(user.value)">Next</button>"#);
    tab.fill("#user", "ada");
    tab.page.wait_for("document.title === 'offered'");
    tab.click("button").has("synthetic");
    tab.fill("#user", "bo");
    tab.click("button");
    tab.logged(&["ada", "bo"]);
}

#[test]
fn a_minimised_window_still_takes_input() {
    let rig = start();
    let tab = Tab::with(&rig, "shop", r#"<input id=note><button onclick="log.push(note.value)">Save</button>"#);
    let window = tab.page.cdp("Browser.getWindowForTarget", json!({}));
    rig.browser.cdp(
        "Browser.setWindowBounds",
        json!({ "windowId": window["windowId"], "bounds": { "windowState": "minimized" } }),
    );
    tab.fill("#note", "kept");
    tab.click("button");
    tab.logged(&["kept"]);
}
