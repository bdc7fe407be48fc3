//! Sharing a tab, or all of them.

use tablatch_e2e::{json, until};

use crate::{click, clicks, level, open, pending, read, restart_browser, restart_worker, rig, visit, wait_for_badge};

#[test]
fn a_share_covers_its_tab_and_origin_through_a_detour_and_a_worker_restart() {
    let rig = rig(&[]);
    let (_twin, twin) = visit(&rig, "shop", "/");
    let (page, tab) = visit(&rig, "shop", "/?mine");
    rig.ok("tabs", json!({})).lacks("shop").lacks("Counter");
    let popup = rig.browser.toolbar();
    popup.share();
    assert_eq!(popup.text_of("#verdict"), "Agents may read, click and type");
    wait_for_badge(&popup, "?mine", "act");
    assert!(click(&rig, &tab).wait().ok);
    assert_eq!((clicks(&page), &*level(&rig, &twin)), (1, "hidden"));

    page.goto(&rig.url("login", "/"));
    popup.wait_for_text("asleep");
    wait_for_badge(&popup, "login.localhost", "");
    rig.ok("tabs", json!({})).lacks("login");
    restart_worker(&rig);
    page.goto(&rig.url("shop", "/"));
    read(&rig, &tab).has("plain words");

    // A tab that the agent opens inherits nothing.
    let opening = open(&rig, "shop");
    popup.answer("once");
    assert_eq!(level(&rig, &opening.wait().tab()), "hidden");

    popup.click_away(".grant .revoke");
    assert_eq!(level(&rig, &tab), "hidden");
}

#[test]
fn a_share_that_follows_goes_where_the_person_does_and_not_the_agent() {
    let rig = rig(&[]);
    let (page, tab) = visit(&rig, "first", "/");
    let popup = rig.browser.toolbar();
    popup.share_option("follow");
    popup.share();
    page.goto(&rig.url("second", "/"));
    assert_eq!(level(&rig, &tab), "act");

    let going = rig.agent("test").spawn("navigate", json!({ "tab": tab, "url": rig.url("bank", "/") }));
    assert!(popup.answer("once").contains("Going there from http://second.localhost"));
    assert!(going.wait().ok);
    assert_eq!(level(&rig, &tab), "hidden");

    // Nor does it follow a page that the agent has set to leave later.
    page.goto(&rig.url("third", "/"));
    assert!(click(&rig, &tab).wait().ok);
    page.eval(&format!("location.href = {}", json!(rig.url("late", "/"))));
    popup.wait_for_text("late.localhost");
    assert_eq!(level(&rig, &tab), "hidden");
}

#[test]
fn other_sites_frames_are_shared_only_when_ticked_and_the_level_is_the_persons() {
    let rig = rig(&[]);
    rig.site.page("/outer", &format!(r#"<p>outside</p><iframe src="{}"></iframe>"#, rig.url("widget", "/")));
    let (_page, tab) = visit(&rig, "host", "/outer");
    let popup = rig.browser.toolbar();
    let snapshot = || rig.ok("snapshot", json!({ "tab": tab }));
    popup.share();
    snapshot().has("outside").lacks("plain words");
    popup.click_away(".grant .revoke");
    popup.share_option("frames");
    popup.share_terms("read", None);
    popup.share();
    snapshot().has("plain words");
    assert_eq!(level(&rig, &tab), "read");
}

#[test]
fn sharing_everything_gives_way_to_rules_and_ends_with_the_browser() {
    let rig = rig(&[("shy.localhost", "ask"), ("final.localhost", "read")]);
    let tabs = ["shop", "shy", "final"].map(|name| visit(&rig, name, "/"));
    let popup = rig.browser.toolbar();
    assert!(popup.text_of("#unshareable").contains("the rule for final.localhost"));
    popup.share_everything();
    assert_eq!(tabs.each_ref().map(|(_, tab)| level(&rig, tab)), ["act", "hidden", "read"]);
    click(&rig, &tabs[2].1).wait().fails("denied");

    let opening = open(&rig, "own");
    popup.answer("once");
    let own = opening.wait().tab();
    assert_eq!(level(&rig, &own), "hidden");
    popup.click_away(".grant .revoke");
    popup.share_option("agent-tabs");
    popup.share_everything();
    assert_eq!(level(&rig, &own), "act");

    restart_browser(&rig);
    assert_eq!(level(&rig, &visit(&rig, "shop", "/").1), "hidden");
}

#[test]
fn a_share_that_runs_out_stops_the_command_in_flight() {
    let rig = rig(&[]);
    let (_page, tab) = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    let waiting = rig.agent("test").spawn("wait", json!({ "tab": tab, "text": "never there" }));
    until("the person is asked", || pending(&rig) == 1);
    popup.share_terms("read", Some(3));
    popup.share();
    waiting.wait().fails("denied").has("withdrawn");
    assert_eq!(level(&rig, &tab), "hidden");
    popup.wait_for_any("#share");
    wait_for_badge(&popup, "shop.localhost", "");
}
