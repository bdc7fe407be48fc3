//! Pause, the other switches, and limits.

use tablatch_e2e::{Page, Popup, json, until};

use crate::{
    click, clicks, is_connected, level, open, pending, policy, read, restart_browser, restart_worker, rig, visit,
    wait_for_badge,
};

/// Whether the extension's debugger holds the tab. The popup shares it with the worker.
fn is_attached(popup: &Popup, url: &str) -> bool {
    let tab = popup.tab_id(url);
    let send =
        format!("chrome.debugger.sendCommand({{ tabId: {tab} }}, 'Page.getFrameTree').then(() => true, () => false)");
    popup.eval(&send) == true
}

#[test]
fn pause_stops_everything_at_once_and_outlasts_every_restart() {
    let rig = rig(&[("shop.localhost", "act")]);
    let (_page, tab) = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    assert!(click(&rig, &tab).wait().ok);
    assert!(is_attached(&popup, "shop.localhost"));
    let waiting = rig.agent("test").spawn("wait", json!({ "tab": tab, "text": "never there" }));
    let asking = open(&rig, "other");
    popup.prompt();
    popup.click("#pause");
    waiting.wait().fails("paused");
    asking.wait().fails("paused");
    until("the debugger lets go", || !is_attached(&popup, "shop.localhost"));
    wait_for_badge(&popup, "shop.localhost", "off");
    assert_eq!(pending(&rig), 0);

    let still_paused = || {
        rig.rpc("tabs", json!({})).fails("paused").has("hint:");
    };
    restart_worker(&rig);
    still_paused();
    popup.eval("setTimeout(() => chrome.runtime.reload())");
    until("the reload has closed the popup", || {
        !rig.browser.tabs().iter().any(|tab| tab["url"].as_str().unwrap().contains("popup.html"))
    });
    rig.browser.wait_for_reload(|| is_connected(&rig));
    still_paused();
    restart_browser(&rig);
    still_paused();
    let popup = rig.browser.toolbar();
    popup.click_text("Resume");
    popup.wait_for("!document.querySelector('#paused-note')");
    open(&rig, "shop").wait().has("Counter");
}

#[test]
fn read_only_and_the_debugger_switch_hold_on_every_site() {
    let rig = rig(&[("shop.localhost", "full")]);
    let (page, tab) = visit(&rig, "shop", "/");
    rig.browser.switch("read-only", true);
    click(&rig, &tab).wait().fails("denied").has("read-only switch");
    open(&rig, "other").wait().fails("denied").has("read-only switch");
    read(&rig, &tab).has("plain words");
    rig.browser.switch("read-only", false);

    rig.browser.switch("debugger", false);
    click(&rig, &tab).wait().has("synthetic");
    rig.rpc("eval", json!({ "tab": tab, "code": "1" })).fails("denied").has("debugger");
    read(&rig, &tab).has("plain words");
    assert_eq!((clicks(&page), is_attached(&rig.browser.toolbar(), "shop.localhost")), (1, false));
    rig.browser.switch("debugger", true);
    rig.ok("eval", json!({ "tab": tab, "code": "1" }));
}

#[test]
fn the_default_can_be_any_level_and_deny_means_listed_sites_only() {
    let rig = rig(&[("listed.localhost", "act")]);
    let (_page, tab) = visit(&rig, "shop", "/");
    rig.browser.toolbar().share();
    let rules = rig.browser.settings("rules");
    for default in ["read", "act", "full", "ask", "deny"] {
        let button = format!("#default-level [data-level={default}]");
        rules.click(&button);
        rules.wait_for_any(&format!("{button}[aria-pressed=true]"));
        assert_eq!(policy(&rig, "other.example"), default);
    }
    read(&rig, &tab).fails("denied").has("listed sites only").lacks("shop");
    open(&rig, "listed").wait().has("Counter");
}

#[test]
fn a_limit_binds_every_agent_until_the_person_removes_it() {
    let rig = rig(&[("*.shop.localhost", "act")]);
    let limit = |level| rig.agent("careful").ok("limit", json!({ "site": "shop.localhost", "level": level }));
    limit("read");
    limit("full").has("nothing changed");
    restart_browser(&rig);
    let (page, tab) = visit(&rig, "www.shop", "/");
    click(&rig, &tab).wait().fails("denied").has("limit on shop.localhost");
    rig.ok("policy", json!({ "site": "www.shop.localhost" })).has("read, by an agent's limit");

    let access = rig.browser.settings("access");
    assert!(access.text_of(".limit").contains("Set by careful"));
    access.click_away(".limit button");
    assert!(click(&rig, &tab).wait().ok);
    assert_eq!(clicks(&page), 1);
}

/// With a native key code, the launcher's trusted session reaches the browser's own shortcuts.
fn press_shortcut(page: &Page, letter: char, x11_code: u32) {
    for kind in ["rawKeyDown", "keyUp"] {
        let key = json!({ "type": kind, "modifiers": 9, "key": letter, "code": format!("Key{letter}"),
            "windowsVirtualKeyCode": u32::from(letter), "nativeVirtualKeyCode": x11_code });
        page.cdp("Input.dispatchKeyEvent", key);
    }
}

#[test]
fn the_shortcuts_share_and_pause_for_the_person_alone() {
    let rig = rig(&[]);
    let (page, tab) = visit(&rig, "shop", "/");
    press_shortcut(&page, 'S', 39);
    until("the tab is shared", || level(&rig, &tab) == "act");
    for key in ["Alt+Shift+S", "Alt+Shift+K"] {
        rig.ok("press", json!({ "tab": tab, "key": key }));
    }
    assert_eq!(level(&rig, &tab), "act");
    press_shortcut(&page, 'S', 39);
    until("the share has ended", || level(&rig, &tab) == "hidden");
    for paused in [true, false] {
        press_shortcut(&page, 'K', 45);
        until("the pause has flipped", || rig.ok("status", json!({})).data["paused"] == paused);
    }
}
