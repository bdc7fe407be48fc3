//! The whole path, from an agent's request to a real tab and back.

mod setup;

use std::process::Command;

use tablatch_e2e::{Output, Response, Rig, Value, json};

#[test]
fn an_agent_works_an_allowed_site_in_a_background_tab_under_a_strict_policy() {
    let rig = Rig::with_rules(&[("shop.localhost", "act"), ("bank.localhost", "deny")]);
    let shop = rig.site.shop("shop");
    rig.site.route(
        "/spine/shop.html",
        Response::fixture("spine/shop.html").header("Content-Security-Policy", "script-src 'self'"),
    );
    let front = rig.browser.open(&rig.url("news", "/"));

    let page = rig.ok("open", json!({ "url": shop }));
    page.has("Tea is 4 coins").lacks("swordfish");
    rig.ok("fill", json!({ "target": page.ref_of(r#"textbox "Your name""#), "value": "Ada" }));
    rig.ok("click", json!({ "target": page.ref_of("Order tea") })).has("Thank you, Ada");
    assert_eq!(rig.site.orders(), ["Ada"]);
    rig.ok("text", json!({})).has("on its way").lacks("swordfish");
    assert!(rig.ok("screenshot", json!({})).bytes().len() > 1000);
    assert_eq!(front.eval("document.visibilityState"), "visible");

    for method in ["open", "navigate"] {
        rig.rpc(method, json!({ "url": rig.url("bank", "/") })).fails("denied");
    }
    rig.agent("test").timeout(500).rpc("open", json!({ "url": rig.url("unknown", "/") })).fails("approval_pending");
    assert!(rig.site.hits_on("bank").is_empty() && rig.site.hits_on("unknown").is_empty());
}

#[test]
fn curl_alone_searches_the_rust_documentation_and_reads_a_result() {
    let rig = Rig::with_rules(&[("docs.localhost", "act")]);
    let curl = |method: &str, params: Value| {
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--noproxy",
            "*",
            "--fail-with-body",
            &format!("http://127.0.0.1:{}/rpc", rig.relay.port),
        ]);
        curl.args(["-H", &format!("Authorization: Bearer {}", rig.relay.token())]);
        curl.args(["-d", &json!({ "method": method, "params": params }).to_string()]);
        serde_json::from_str::<Value>(&Output::of(&mut curl, "").ok()).unwrap()["text"].as_str().unwrap().to_owned()
    };
    curl("open", json!({ "url": rig.url("docs", "/rust/std/index.html") }));
    curl("click", json!({ "target": r#"link "Search""# }));
    curl("type", json!({ "target": "searchbox", "text": "BinaryHeap" }));
    curl("wait", json!({ "text": "priority queue" }));
    let results = curl("find", json!({ "text": "BinaryHeap", "role": "link" }));
    let result = results.lines().find(|line| line.contains("struct") && line.contains("priority queue"));
    let link = result.and_then(|line| line.split_whitespace().next()).unwrap_or_else(|| panic!("{results}"));
    curl("click", json!({ "target": link }));
    let article = curl("text", json!({}));
    assert!(article.contains("This will be a max-heap"), "{article}");
}

#[test]
fn a_page_cannot_call_the_relay_even_with_the_token() {
    let rig = Rig::with_rules(&[("shop.localhost", "act")]);
    let page = rig.browser.open(&rig.url("evil", "/"));
    let (port, token) = (rig.relay.port, rig.relay.token());
    let body = json!({ "method": "open", "params": { "url": rig.site.shop("shop") } }).to_string();
    let outcomes = page.eval(&format!(
        "Promise.all([
            fetch('http://127.0.0.1:{port}/rpc', {{ method: 'POST', headers: {{ Authorization: 'Bearer {token}' }}, body: {} }})
                .then(() => 'answered', () => 'refused'),
            new Promise(done => Object.assign(new WebSocket('ws://127.0.0.1:{port}/link'), {{ onopen: () => done('open'), onerror: () => done('refused') }})),
        ])",
        json!(body)
    ));
    assert_eq!(outcomes, json!(["refused", "refused"]));
    assert!(rig.site.hits_on("shop").is_empty());
}

#[test]
fn the_demo_runs() {
    let shown = Output::of(&mut Command::new(env!("CARGO_BIN_EXE_demo")), "").ok();
    assert!(shown.contains("Thank you, Ada") && shown.contains("denied") && !shown.contains("swordfish"), "{shown}");
}
