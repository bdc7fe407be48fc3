//! The first screen, the activity, and using it all without a mouse.

use tablatch_e2e::{Page, Rig, json, until};

use crate::{click, level, open, policy, rig, visit, wait_for_badge};

#[test]
fn the_first_screen_leads_to_a_first_command_and_sets_a_level_in_one_click() {
    let rig = rig(&[("bank.example", "deny")]);
    let popup = rig.browser.toolbar();
    assert_eq!(popup.text_of("#verdict"), "Agents cannot reach this page");
    assert!(popup.text_of("#welcome").contains("tablatch snapshot"));
    let (_page, tab) = visit(&rig, "shop", "/");
    assert!(popup.text_of("#agents").contains("test"));
    assert_eq!(popup.count("#welcome"), 0);

    for (pressed, seen, badge) in [
        ("read", "read", "read"),
        ("full", "full", "full"),
        ("deny", "hidden", "deny"),
        ("ask", "hidden", ""),
        ("act", "act", "act"),
    ] {
        popup.set_level(pressed);
        assert_eq!((&*level(&rig, &tab), &*policy(&rig, &rig.url("shop", "/"))), (seen, pressed));
        wait_for_badge(&popup, "shop.localhost", badge);
    }
    assert_eq!(policy(&rig, "shop.localhost:4000"), "ask");
    assert!(click(&rig, &tab).wait().ok);
    popup.wait_for("document.querySelector('.recent').innerText.startsWith('click')");
    popup.take_back();

    assert_eq!(popup.text_of("#link"), "Connected");
    rig.relay.kill();
    popup.wait_for_text("Relay not running");
}

#[test]
fn the_real_toolbar_popup_speaks_of_the_tab_under_it_and_fits() {
    let rig = rig(&[]);
    let (_page, tab) = visit(&rig, "shop", "/");
    let clicking = click(&rig, &tab);
    let opener = rig.browser.settings("rules");
    opener.prompt();
    opener.eval("chrome.action.openPopup()");
    let target = until("the popup is open", || {
        rig.browser.tabs().into_iter().find(|tab| tab["url"].as_str().unwrap().ends_with("popup.html"))
    });
    let popup = Page(rig.browser.pipe().attach(target["targetId"].as_str().unwrap()).unwrap());
    popup.wait_for("document.querySelector('#this-tab')?.innerText.includes('shop.localhost')");
    popup.wait_for("innerHeight > 500 && document.documentElement.scrollWidth <= document.documentElement.clientWidth");
    popup.click("[data-answer=once]");
    assert!(clicking.wait().ok);
}

#[test]
fn an_audit_trail_that_cannot_be_written_shows_in_the_popup() {
    let rig = Rig::start();
    let folder = rig.relay.home.join("audit");
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::write(&folder, "in the way").unwrap();
    rig.ok("status", json!({}));
    assert!(rig.browser.toolbar().text_of(".trouble").contains("audit trail"));
}

#[test]
fn the_activity_is_filtered_and_the_browser_can_be_renamed() {
    let rig = rig(&[("shop.localhost", "act"), ("bank.localhost", "deny")]);
    assert!(open(&rig, "shop").wait().ok);
    open(&rig, "bank").wait().fails("denied");
    let page = rig.browser.settings("activity");
    let only_row_holds = |words: &str| {
        page.wait_for(&format!(
            "(rows => rows.length == 1 && rows[0].innerText.includes({}))(document.querySelectorAll('tbody tr'))",
            json!(words)
        ))
    };
    page.select("#activity-kind", "Refusals");
    only_row_holds("bank.localhost");
    page.select("#activity-kind", "Permission changes");
    only_row_holds("import 2 rules");
    page.select("#activity-kind", "Everything");
    page.fill("#activity-search", "shop");
    only_row_holds("open");

    let access = rig.browser.settings("access");
    access.fill("#browser-name", " Work ");
    access.press("Enter");
    until("the name has reached the relay", || rig.agent("test").with("browser", "Work").rpc("tabs", json!({})).ok);
    crate::restart_browser(&rig);
    assert_eq!(rig.ok("status", json!({})).data["browser"], "Work");
}

#[test]
fn every_control_has_a_name_and_a_request_can_be_answered_by_keyboard() {
    let rig = rig(&[("ruled.example", "read")]);
    let _page = visit(&rig, "shop", "/");
    rig.ok("limit", json!({ "site": "a.example", "level": "read" }));
    let opening = open(&rig, "other");
    let popup = rig.browser.toolbar();
    popup.share_option("frames");
    popup.share();
    for page in
        [&popup, &rig.browser.settings("rules"), &rig.browser.settings("access"), &rig.browser.settings("activity")]
    {
        page.wait_for_any(".prompt");
        let tree = page.cdp("Accessibility.getFullAXTree", json!({}));
        let roles = ["button", "link", "switch", "checkbox", "combobox", "textbox", "searchbox"];
        let nodes = tree["nodes"].as_array().unwrap().iter();
        let controls: Vec<_> = nodes.filter(|node| roles.iter().any(|role| node["role"]["value"] == *role)).collect();
        assert!(controls.len() > 8);
        for control in controls {
            assert_ne!(control["name"]["value"], "", "{control}");
        }
    }

    let popup = rig.browser.toolbar();
    popup.wait_for_any(".prompt button:enabled");
    for label in ["Pause", "Once", "For an hour"] {
        popup.press("Tab");
        assert_eq!(popup.eval("document.activeElement.innerText"), label);
    }
    popup.press("Enter");
    opening.wait().has("Counter");
    assert_eq!(popup.eval("document.activeElement.localName"), "main");
}
