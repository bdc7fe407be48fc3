use tablatch_e2e::{Rig, Value, json};

fn rig() -> Rig {
    let rig = Rig::with_rules(&[("app.localhost", "act"), ("docs.localhost", "read")]);
    rig.site.page("/count", "<button onclick=\"out.textContent = 'Count ' + ++n; fetch('/clicked')\">Add</button><p id=out></p><script>n = 0</script>");
    rig
}

fn add(expect: Value) -> Value {
    json!({ "method": "click", "params": { "target": "button \"Add\"" }, "expect": expect })
}

#[test]
fn a_batch_stops_at_the_first_failure_and_says_what_ran() {
    let rig = rig();
    let batch = |steps| rig.rpc("batch", json!({ "steps": steps }));
    let open = json!({ "method": "open", "params": { "url": rig.url("app", "/count") } });
    let reply =
        batch(json!([open, add(json!({ "text": "Count 1" })), add(json!({ "url": "/count", "text": "Count 2" }))]));
    assert_eq!((reply.ok, &reply.data["ran"]), (true, &json!(3)), "{}", reply.raw);

    let reply = batch(json!([add(json!({ "text": "Count 99" })), add(json!(null))]));
    reply.fails("expectation_failed").has("step 1 of 2").has("Count 3").has("1 of 2 steps ran");

    // Each step meets the gate by itself.
    let reply =
        batch(json!([add(json!(null)), { "method": "eval", "params": { "code": "n = 50" } }, add(json!(null))]));
    reply.fails("denied").has("step 2 of 3 (eval)").has("Count 4");

    batch(json!([add(json!(null)), { "method": "click", "params": { "targt": "e1" } }]))
        .fails("bad_request")
        .has("step 2")
        .has("targt");
    batch(json!([add(json!(null)), { "method": "batch", "params": { "steps": [] } }])).fails("bad_request");
    batch(json!(vec![add(json!(null)); 101])).fails("too_large");
    assert_eq!(rig.browser.page(&rig.url("app", "/count")).eval("n"), 4);
}

#[test]
fn a_cancelled_batch_runs_no_further_step() {
    let rig = rig();
    rig.ok("open", json!({ "url": rig.url("app", "/count") }));
    let steps = json!([add(json!(null)), { "method": "wait", "params": { "text": "never" } }, add(json!(null))]);
    let batch = rig.agent("test").with("id", "job").spawn("batch", json!({ "steps": steps }));
    rig.site.wait_for("/clicked");
    rig.agent("bob").rpc("cancel", json!({ "id": "job" })).fails("not_found");
    rig.ok("cancel", json!({ "id": "job" }));
    assert!(!batch.wait().ok);
    assert_eq!(rig.browser.page(&rig.url("app", "/count")).eval("n"), 1);
}
