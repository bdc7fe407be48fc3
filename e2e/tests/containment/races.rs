//! What changes while a command runs.

use std::sync::{Mutex, mpsc};

use tablatch_e2e::{Response, Rig, json, until};

use crate::markers::has_magenta;

/// Sends the tab on to the other site after a few milliseconds, for ever.
fn flipping(text: &str, colour: &str, next: &str) -> String {
    format!(
        "<title>{text}</title><body style='background:{colour}'><h1>{text}</h1>\
         <button style='position:fixed;inset:100px 0 0' onpointerdown=\"navigator.sendBeacon('/input')\" onkeydown=\"navigator.sendBeacon('/input')\" autofocus>{text}</button>\
         <script>console.error('{text}'); fetch('/{text}'); setTimeout(() => location.replace('{next}'), Math.random() * 120);\
         setInterval(() => location.replace('{next}'), 500)</script>"
    )
}

#[test]
fn a_tab_that_flips_between_sites_leaks_nothing_and_takes_no_input_there() {
    let rig = Rig::with_rules(&[("open.localhost", "full")]);
    // With no rule against the other site there is no fence, so the tab really goes there.
    rig.browser.set_default("deny");
    let (open, closed) = (rig.url("open", "/a"), rig.url("closed", "/b"));
    rig.site.page("/a", &flipping("public", "white", &closed));
    rig.site.page("/b", &flipping("MARKER", "#f0f", &open));
    rig.site.page("/still", "<p>Still");
    let tab = rig.ok("open", json!({ "url": rig.url("open", "/still") })).tab();
    rig.browser.page(&rig.url("open", "/still")).eval(&format!("setTimeout(() => location.replace('{open}'))"));
    let calls = [
        ("snapshot", json!({})),
        ("text", json!({ "format": "html" })),
        ("find", json!({ "role": "button" })),
        ("console", json!({ "after": 0 })),
        ("network", json!({})),
        ("screenshot", json!({})),
        ("eval", json!({ "code": "document.title + location" })),
        ("cdp", json!({ "method": "DOM.getDocument", "params": { "depth": -1 } })),
        ("click", json!({ "target": "300,300" })),
        ("press", json!({ "key": "a" })),
    ];
    let (mut served, mut refused) = (0, 0);
    for round in 0..1200 {
        let (method, mut params) = calls[round % calls.len()].clone();
        params["tab"] = json!(tab);
        for reply in [rig.agent("test").timeout(5000).rpc(method, params), rig.rpc("tabs", json!({}))] {
            assert!(!reply.raw.contains("MARKER") && !reply.raw.contains("closed.localhost/b\""), "{}", reply.text);
            assert!(!(reply.data["mime"].is_string() && has_magenta(&reply.bytes())));
            served += usize::from(reply.ok && reply.data["tabs"].is_null());
            refused += usize::from(reply.code == "denied");
        }
    }
    assert!(served > 30 && refused > 30, "{served} served, {refused} refused");
    let hits = rig.site.hits_on("closed");
    assert!(hits.len() > 10);
    assert_eq!(hits.iter().filter(|hit| hit.path == "/input").count(), 0);
}

#[test]
fn the_history_api_does_not_carry_a_permit_onto_a_denied_path() {
    let rig = Rig::start();
    rig.browser.set_rules(&[("app.localhost", "read"), (&rig.url("app", "/admin"), "deny")]);
    let script = "setInterval(() => { const admin = location.pathname != '/admin'; history.replaceState(0, '', admin ? '/admin' : '/home'); \
                  document.body.textContent = admin ? 'MARKER' : 'public' }, 60)";
    rig.site.page("/home", &format!("<body><script>{script}</script>"));
    rig.browser.open(&rig.url("app", "/home")).focus();
    let replies: Vec<_> = (0..600).map(|n| rig.rpc(["snapshot", "text"][n % 2], json!({}))).collect();
    assert!(replies.iter().any(|reply| reply.text.contains("public")));
    assert!(replies.iter().all(|reply| !reply.raw.contains("MARKER")));
}

#[test]
fn revoking_or_pausing_stops_a_wait_and_drops_what_a_batch_had_read() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    rig.site.page(
        "/page",
        "<p>MARKER</p><button onclick=\"fetch('/clicked')\">Go</button><script>console.log('LOGGED')</script>",
    );
    rig.ok("open", json!({ "url": rig.url("app", "/page") }));
    let click = json!({ "method": "click", "params": { "target": "\"Go\"" } });
    let steps = json!([{ "method": "text" }, click, { "method": "wait", "params": { "text": "never" } }, click]);
    let stopped_by = |stop: &dyn Fn(), code| {
        rig.site.forget_hits();
        let batch = rig.agent("test").timeout(120_000).spawn("batch", json!({ "steps": steps }));
        rig.site.wait_for("/clicked");
        stop();
        until("the batch stops", || batch.is_done());
        assert!(!batch.wait().fails(code).raw.contains("MARKER"));
        assert_eq!(rig.site.hits_at("/clicked").len(), 1);
    };
    stopped_by(&|| rig.browser.set_rules(&[("app.localhost", "ask")]), "denied");
    rig.browser.set_rules(&[("app.localhost", "act")]);
    stopped_by(&|| rig.browser.switch("paused", true), "paused");
}

#[test]
fn no_input_is_sent_while_an_earlier_navigation_is_under_way() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    let listen = "<script>onkeydown = () => navigator.sendBeacon('/input')</script>";
    rig.site.page("/page", listen);
    let (release, gate) = mpsc::channel();
    let gate = Mutex::new(gate);
    rig.site.handle("/slow", move |_| {
        let _: Result<(), _> = gate.lock().unwrap().recv();
        Response::html(listen)
    });
    rig.ok("open", json!({ "url": rig.url("app", "/page") }));
    let leave = format!("void setTimeout(() => location = {})", json!(rig.url("closed", "/slow")));
    rig.browser.page(&rig.url("app", "/page")).eval(&leave);
    rig.site.wait_for("/slow");
    rig.rpc("press", json!({ "key": "a" })).fails("tab_busy").has("nothing was done");
    release.send(()).unwrap();
    rig.browser.page(&rig.url("closed", "/slow")).wait_for("onkeydown != null");
    assert!(rig.site.hits_at("/input").is_empty());
}
