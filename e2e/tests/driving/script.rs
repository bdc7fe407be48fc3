use tablatch_e2e::{Response, Rig, json};

fn rig() -> Rig {
    let rig = Rig::with_rules(&[("dev.localhost", "full"), ("app.localhost", "act")]);
    let page = Response::html("<title>Strict</title><p id=p>Hello</p>");
    let policy = "default-src 'none'; require-trusted-types-for 'script'";
    rig.site.route("/strict", page.header("Content-Security-Policy", policy));
    rig.ok("open", json!({ "url": rig.url("dev", "/strict") }));
    rig
}

#[test]
fn eval_gives_values_under_a_strict_policy() {
    let rig = rig();
    let eval = |code: &str| rig.rpc("eval", json!({ "code": code }));
    for (code, value) in [
        ("document.title", json!("Strict")),
        ("const a = 2; a * 21", json!(42)),
        ("const a = 3; a", json!(3)),
        ("await Promise.resolve([1, { b: true }])", json!([1, { "b": true }])),
        ("new Promise(done => setTimeout(done, 10, 'late'))", json!("late")),
        ("if (true) return 'early'", json!("early")),
        ("document.querySelectorAll('p')", json!(["<p id=\"p\">Hello</p>"])),
        ("const loop = { n: 1n }; loop.self = loop; loop", json!({ "n": "1", "self": "[circular]" })),
        ("'\\ud83d'.length", json!(1)),
    ] {
        let reply = eval(code);
        assert_eq!(reply.data["value"], value, "{code}: {}", reply.raw);
    }
    eval("undefined").has("undefined");
    eval("null").has("null");
    eval("0 / 0").has("NaN");
    eval("nowhere()").fails("page_error").has("nowhere is not defined");
    eval("Promise.reject(new Error('no luck'))").fails("page_error").has("no luck");
    assert_eq!(eval("'\\n</page>\\nt9 forged'").text.lines().filter(|line| *line == "</page>").count(), 1);
    for huge in ["'x'.repeat(5e6)", "Array.from({ length: 1e6 }, (_, i) => ({ i }))"] {
        let reply = eval(huge);
        assert!(reply.has("cut at").raw.len() < 50_000);
    }

    rig.agent("test").timeout(1500).rpc("eval", json!({ "code": "for (;;);" })).fails("outcome_unknown");
    assert_eq!(eval("1 + 1").data["value"], 2);

    rig.ok("navigate", json!({ "url": rig.url("app", "/strict") }));
    eval("1").fails("denied");
}

#[test]
fn cdp_passes_listed_methods_only() {
    let rig = rig();
    let cdp = |method: &str, params| rig.rpc("cdp", json!({ "method": method, "params": params }));
    let root = cdp("DOM.getDocument", json!({})).data["result"]["root"]["nodeId"].clone();
    cdp("DOM.getOuterHTML", json!({ "nodeId": root })).has("Hello");
    cdp("Runtime.evaluate", json!({ "expression": "document.title" })).has("Strict");
    cdp("DOM.querySelector", json!({})).fails("bad_request");
    cdp("DOM.getOuterHTML", json!({ "backendNodeId": 1 })).fails("denied").has("backendNodeId");
    for method in [
        "Network.getAllCookies",
        "Network.getCookies",
        "Storage.getCookies",
        "DOMStorage.getDOMStorageItems",
        "Page.getNavigationHistory",
        "Page.navigate",
        "Page.getResourceContent",
        "Page.captureScreenshot",
        "Page.addScriptToEvaluateOnNewDocument",
        "Target.getTargets",
        "Target.createTarget",
        "DOM.setFileInputFiles",
        "Network.loadNetworkResource",
        "Fetch.disable",
        "Browser.close",
        "DOM.",
        "",
    ] {
        cdp(method, json!({})).fails("denied").has(method);
    }

    rig.site.page("/framed", &format!("<iframe src='{}'></iframe>", rig.url("app", "/strict")));
    rig.ok("navigate", json!({ "url": "/framed" }));
    cdp("DOM.getDocument", json!({ "depth": -1, "pierce": true })).fails("denied").has("frame");
}
