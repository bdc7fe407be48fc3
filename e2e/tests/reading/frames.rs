use tablatch_e2e::{Rig, json};

use crate::{RIG, Tab};

fn frame(rig: &Rig, host: &str, path: &str) -> String {
    format!("<iframe width=500 height=220 src='{}'></iframe>", rig.url(host, path))
}

#[test]
fn each_frame_is_read_at_its_own_level() {
    RIG.site.page("/vault", "<button>VAULT</button>");
    RIG.site.page("/inner", "<button id=deep>Deep</button>");
    RIG.site.page("/shadowed", "<button>Shadowed</button>");
    RIG.site.page(
        "/widget",
        &format!("<p>Widget text</p>{}{}", frame(&RIG, "app", "/inner"), frame(&RIG, "vault", "/vault")),
    );
    let tab = Tab::with(&format!(
        "{}{}<iframe srcdoc='<button>Inline</button>'></iframe><div><template shadowrootmode=closed>{}{}</template></div>",
        frame(&RIG, "vault", "/vault"),
        frame(&RIG, "widget", "/widget"),
        frame(&RIG, "vault", "/vault"),
        frame(&RIG, "widget", "/shadowed"),
    ));
    let snapshot = tab.ok("snapshot", json!({ "all": true }));
    snapshot
        .has("Widget text")
        .has(r#"button "Inline""#)
        .has(r#"button "Shadowed""#)
        .lacks("VAULT")
        .lacks("vault.localhost");
    assert_eq!(snapshot.text.matches("frame not readable").count(), 3, "{}", snapshot.text);
    let deep = snapshot.ref_of("Deep");
    for target in [&deep, "#deep", "Deep"] {
        tab.target(target).has(&format!("{deep} button"));
    }
    tab.ok("text", json!({})).has("Widget text").lacks("VAULT");
    assert_eq!(tab.ok("find", json!({ "text": "vault" })).data["count"], 0);
    tab.ok("wait", json!({ "text": "VAULT", "gone": true }));
    for target in [&snapshot.ref_of("not readable"), "30,25"] {
        tab.timeout(2_000).rpc("snapshot", json!({ "target": target })).fails("approval_pending");
    }
}

#[test]
fn only_targeting_a_placeholder_asks_and_revoking_drops_the_kept_pages() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    rig.site.page("/report", &"<p>A line of the quarterly report, which goes on</p>".repeat(2000));
    rig.site.page("/host", &frame(&rig, "reports", "/report"));
    let tab = Tab::in_rig(&rig, "/host");
    let placeholder = tab.snapshot().ref_of("not readable");
    let asking = tab.spawn("snapshot", json!({ "target": placeholder }));
    assert!(rig.browser.answer("run").contains("reports.localhost"));
    let first = asking.wait();
    first.has("quarterly");
    let after = tab.ok("snapshot", json!({ "all": true })).data["after"].clone();
    tab.ok("snapshot", json!({ "after": after })).has("quarterly");
    rig.browser.revoke_all();
    for after in [&after, &first.data["after"]] {
        tab.rpc("snapshot", json!({ "after": after })).fails("stale_ref").lacks("quarterly");
    }
}
