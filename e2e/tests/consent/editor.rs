//! The rule editor, import and export, and stored rules that cannot be read.

use std::fs;

use tablatch_e2e::{Popup, Rig, Value, json, until};

use crate::{open, policy, restart_worker, rig};

fn add(page: &Popup, site: &str, level: &str, expect: &str) {
    page.fill("#rule-site", site);
    page.select("#rules form select", level);
    page.press("Enter");
    page.wait_for_text(expect);
}

fn pick_file(page: &Popup, rig: &Rig, bytes: &[u8]) {
    let path = rig.browser.profile().with_file_name("picked.json");
    fs::write(&path, bytes).unwrap();
    let input = page.cdp("Runtime.evaluate", json!({ "expression": "document.querySelector('#import-file')" }));
    page.cdp("DOM.setFileInputFiles", json!({ "objectId": input["result"]["objectId"], "files": [path] }));
}

fn downloaded(rig: &Rig, name: &str) -> String {
    until("the file is saved", || {
        fs::read_to_string(rig.browser.downloads().join(name)).ok().filter(|text| !text.is_empty())
    })
}

#[test]
fn a_rule_is_taken_as_meant_shown_as_stored_and_can_be_tested() {
    let rig = rig(&[]);
    let page = rig.browser.settings("rules");
    add(&page, " HTTPS://Docs.Example.com/app/?q=1#top ", "act", "Saved as https://docs.example.com/app: act");
    add(&page, "good.com@evil.com", "act", "user name before");
    add(&page, "*.example.org", "read", "Saved as *.example.org");
    add(&page, "*.github.io", "act", "sites under github.io have different owners");
    let sites = ["docs.example.com/app/x", "docs.example.com/apple", "evil.com", "a.example.org", "me.github.io"];
    assert_eq!(sites.map(|site| policy(&rig, site)), ["act", "ask", "ask", "read", "ask"]);

    page.fill("#test-address", "docs.example.com/app/x?token=1");
    page.wait_for_text("Decided by the rule for https://docs.example.com/app.");
    add(&page, "example.com", "deny", "No effect: example.com is denied.");
    page.wait_for_text("Decided by the rule for example.com.");

    page.click_away("[data-site='example.com'] button");
    page.select("[data-site='https://docs.example.com/app'] select", "read");
    until("the rule has changed", || policy(&rig, "docs.example.com/app") == "read");
}

#[test]
fn a_file_is_previewed_then_imported_and_a_bad_one_changes_nothing() {
    let rig = rig(&[("kept.example", "read")]);
    let page = rig.browser.settings("rules");
    let file =
        |site: &str| format!("\u{feff}{{\"version\":1,\r\n\"rules\":[{{\"site\":\"{site}\",\"level\":\"act\"}}]}}\r\n");
    let wide: Vec<u8> = file("wide.example").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (site, bytes) in [("marked.example", file("marked.example").into_bytes()), ("wide.example", wide)] {
        pick_file(&page, &rig, &bytes);
        assert!(page.text_of("#import-changes").contains(site));
        assert_eq!(policy(&rig, site), "ask");
        page.click_away("#import-apply");
        assert_eq!((page.count("#import-done"), &*policy(&rig, site)), (1, "act"));
    }
    pick_file(&page, &rig, br#"{"rules":[{"site":"ok.example","level":"act"},{"site":"b.example","level":"write"}]}"#);
    assert!(page.text_of("#import-error").starts_with(r#"Rule 2 (b.example): "write" is not a level"#));
    assert_eq!(page.count("#import-apply"), 0);

    page.click("#export");
    let rule = |site, level| json!({ "site": site, "level": level });
    let rules = [rule("kept.example", "read"), rule("marked.example", "act"), rule("wide.example", "act")];
    let exported: Value = serde_json::from_str(&downloaded(&rig, "tablatch-rules.json")).unwrap();
    assert_eq!(exported, json!({ "version": 1, "default": "ask", "rules": rules }));
}

#[test]
fn ten_thousand_rules_are_paged_searched_and_kept() {
    let rig = rig(&[]);
    let rules: Vec<_> =
        (0..10_000).map(|n| json!({ "site": format!("site{n:05}.example"), "level": "read" })).collect();
    let page = rig.browser.settings("rules");
    pick_file(&page, &rig, json!({ "version": 1, "rules": rules }).to_string().as_bytes());
    assert!(page.text_of("#import-summary").starts_with("10000 new rules"));
    page.click_away("#import-apply");
    page.wait_for_text("1–50 of 10000 rules");
    page.click("#rule-next");
    page.wait_for_any("[data-site='site00099.example']");
    assert_eq!(page.count(".rule"), 50);

    restart_worker(&rig);
    page.fill("#rule-search", "https://site09999.example/a/page");
    page.wait_for_text("1 rule");
    page.click_away("[data-site='site09999.example'] button");
    assert_eq!([policy(&rig, "site09998.example"), policy(&rig, "site09999.example")], ["read", "ask"]);
}

#[test]
fn corrupt_rules_refuse_everything_say_so_and_are_not_overwritten() {
    let rig = rig(&[("shop.localhost", "act")]);
    let page = rig.browser.settings("rules");
    let broken = r#"{"version":1,"default":"full","rules":[{"site":"shop.localhost","level":"act"},{"si"#;
    page.eval(&format!("chrome.storage.local.set({{ rules: {} }})", json!(broken)));
    restart_worker(&rig);
    open(&rig, "shop").wait().fails("denied").has("cannot be read");
    rig.ok("status", json!({})).has("cannot be read");
    assert!(page.text_of("#damage").contains("The stored rules cannot be read"));

    add(&page, "a.example", "act", "Nothing can be changed");
    assert!(rig.browser.import(r#"{"version":1,"rules":[]}"#).is_err());
    rig.ok("limit", json!({ "site": "a.example", "level": "read" }));
    assert_eq!(page.eval("chrome.storage.local.get('rules').then(all => all.rules)"), broken);
    assert!(rig.site.hits().is_empty());

    page.click("#damage-save");
    assert_eq!(downloaded(&rig, "tablatch-damaged.json"), broken);
    page.click("#damage-discard");
    page.click_text("Yes, delete what is stored");
    page.click_text("Resume");
    until("the shipped default holds", || policy(&rig, "shop.localhost") == "ask");
}
