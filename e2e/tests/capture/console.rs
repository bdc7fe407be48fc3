use tablatch_e2e::{Rig, json};

use crate::{RIG, once_it_has, open};

#[test]
fn the_load_is_shown_once_with_objects_and_stacks() {
    let agent = open(&RIG, "shop", "/capture/noisy.html");
    let wanted = ["too late", "from a worker"];
    let reply = once_it_has(&agent, "console", json!({ "after": 0 }), &wanted);
    reply
        .has(r#"info "loading one of 2" at http://shop.localhost"#)
        .has("{order: {lines: [{sku: 'tea', count: 2}]}, b: 2, c: 3, d: 4, e: 5, last: 'sixth', password: '***'}")
        .has("Map(1) {size: 3} input#secret null undefined 5n")
        .has(r#"warning "two\n1 error \u{1b}[31mlines""#)
        .has(r#"error "Uncaught TypeError: no basket""#)
        .has("checkOut (http://shop.localhost")
        .has("Uncaught (in promise) RangeError: too late")
        .has("capture began")
        .lacks("marker");
    assert_eq!(reply.text.matches("from a worker").count(), 1);
    agent.ok("console", json!({})).has("no new messages");

    // Each agent has its own place, and asking for errors does not use up the rest.
    let (other, tab) = (RIG.agent("second reader"), reply.tab());
    let errors = other.ok("console", json!({ "tab": tab, "level": "error" }));
    errors.has("no basket").lacks("loading");
    other.ok("console", json!({})).has("loading").lacks("no basket");
    other.rpc("console", json!({ "after": "x" })).fails("bad_request");
}

#[test]
fn a_flood_is_bounded_and_spares_the_errors() {
    let script = "<script>console.error('early'); for (let i = 0; i < 3000; i++) console.log('line', i);
        console.log('x'.repeat(5e6))</script>";
    RIG.site.page("/flood", script);
    let agent = open(&RIG, "shop", "/flood");
    once_it_has(&agent, "console", json!({ "after": 3001 }), &["xxx"]);
    let mut reply = agent.ok("console", json!({ "after": 0 }));
    reply.has("early").has("dropped for room");
    let mut all = reply.text.clone();
    while let Some(after) = reply.data["after"].as_u64() {
        reply = agent.ok("console", json!({ "after": after }));
        assert!(reply.text.len() < 9_000);
        all += &reply.text;
    }
    assert!((2_100..3_000).all(|i| all.matches(&format!("\"line {i}\"")).count() == 1));
}

#[test]
fn each_frame_logs_at_its_own_level() {
    let frame = |host, path| format!("<iframe src='{}'></iframe>", RIG.url(host, path));
    let say = |what| format!("<script>console.error('{what}'); fetch('/{what}')</script>");
    RIG.site.page("/inner", &say("inner-marker"));
    RIG.site.page("/closed", &(say("closed-marker") + &frame("docs", "/inner")));
    RIG.site.page("/readable", &say("readable-frame"));
    let blank = "<iframe srcdoc=\"<script>console.log('blank-frame')</script>\"></iframe>";
    let frames = frame("other", "/closed") + &frame("docs", "/readable") + blank;
    RIG.site.page("/frames", &frames);
    let agent = open(&RIG, "shop", "/frames");
    RIG.site.wait_for("/inner-marker");
    RIG.site.wait_for("/closed-marker");
    let wanted = ["readable-frame", "blank-frame"];
    once_it_has(&agent, "console", json!({ "after": 0 }), &wanted).lacks("marker").lacks("other.localhost");
    once_it_has(&agent, "network", json!({}), &["/readable-frame 404", "(no access) document"])
        .lacks("marker")
        .lacks("other.localhost")
        .lacks("/inner");
}

#[test]
fn nothing_is_kept_from_a_time_without_access() {
    let rig = Rig::with_rules(&[("docs.localhost", "read"), ("https://x.example/a", "read")]);
    rig.site.page("/", "<script>console.error('at load')</script>");
    let (page, agent) = (rig.browser.open(&rig.url("docs", "/")), rig.agent("test"));
    // The debugger comes after the load, and the browser tells the old messages again.
    agent.ok("console", json!({})).has("at load").has("just now");
    page.eval("console.log('before'); fetch('/before')");
    once_it_has(&agent, "network", json!({}), &["/before"]);

    rig.browser.set_rules(&[("docs.localhost", "ask")]);
    page.eval("console.log('meanwhile'); fetch('/meanwhile').then(() => 1)");
    rig.browser.set_rules(&[("docs.localhost", "read")]);
    page.focus();
    agent.ok("network", json!({})).has("no requests");
    page.eval("console.log('afterwards'); fetch('/afterwards')");
    for method in ["console", "network"] {
        once_it_has(&agent, method, json!({}), &["afterwards"]).lacks("/before").lacks("\"before").lacks("meanwhile");
    }

    let popup = rig.browser.popup("");
    popup.click_text("Pause");
    popup.wait_for_text("Resume");
    page.eval("console.log('paused')");
    popup.click_text("Resume");
    popup.wait_for_text("Pause");
    page.focus();
    page.eval("console.log('resumed')");
    agent.ok("console", json!({ "after": 0 })).has("resumed").lacks("paused");
}

#[test]
fn a_handover_is_not_recorded_and_a_grant_for_once_covers_its_own_call() {
    let rig = Rig::with_rules(&[("shop.localhost", "act")]);
    let button = "<button onclick=\"console.error('pressed')\">Press</button>";
    rig.site.page("/", button);
    let agent = open(&rig, "shop", "/");
    let page = rig.browser.page("shop.localhost");
    let handing = agent.spawn("handover", json!({ "message": "Sign in" }));
    let popup = rig.browser.toolbar();
    popup.answer("once");
    page.eval("console.error('held-marker'); fetch('/held-marker').then(() => 1)");
    popup.hand_back();
    handing.wait().lacks("marker");
    agent.ok("click", json!({ "target": "button" })).has(r#"console error "pressed""#);
    agent.ok("console", json!({ "after": 0 })).has("pressed").lacks("marker");
    agent.ok("network", json!({})).lacks("marker");

    rig.site.page("/broken", "<script>console.error('at load')</script>");
    let opening = agent.spawn("open", json!({ "url": rig.url("once", "/broken") }));
    popup.answer("once");
    opening.wait().has(r#"console error "at load""#);
    rig.browser.set_rules(&[("once.localhost", "read")]);
    agent.ok("console", json!({ "after": 0 })).has("no new messages");
}
