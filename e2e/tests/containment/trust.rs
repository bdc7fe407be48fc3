//! The worker trusts neither pages, nor the probe, nor whatever answers on the relay's port.

use std::{fs, net::TcpListener};

use tablatch_e2e::{Browser, Page, Relay, Rig, Site, Value, json, until};
use tablatch_protocol::EXTENSION_ID;

/// Runs code in the probe's isolated world, as a subverted renderer could.
fn as_probe(rig: &Rig, page: &Page, code: &str) -> Value {
    let events = rig.browser.events();
    page.cdp("Runtime.disable", json!({}));
    page.cdp("Runtime.enable", json!({}));
    let is_probe = |event: &Value| event["params"]["context"]["origin"] == format!("chrome-extension://{EXTENSION_ID}");
    let context = until("the probe's world is there", || events.try_iter().find(is_probe));
    let params = json!({ "expression": code, "contextId": context["params"]["context"]["id"], "awaitPromise": true, "returnByValue": true });
    page.cdp("Runtime.evaluate", params)["result"]["value"].clone()
}

#[test]
fn the_manifest_opens_nothing_to_pages_or_other_extensions() {
    let rig = Rig::start();
    let manifest: Value =
        serde_json::from_slice(&fs::read(rig.relay.extension().join("manifest.json")).unwrap()).unwrap();
    for key in ["web_accessible_resources", "content_scripts", "update_url", "sandbox"] {
        assert!(manifest[key].is_null(), "{key}");
    }
    assert_eq!(manifest["externally_connectable"], json!({ "ids": [] }));

    rig.site.page("/page", "<p>Hello");
    let page = rig.browser.open(&rig.url("app", "/page"));
    let loads = |page: &Page, url: &str| {
        page.eval(&format!("fetch({}, {{ mode: 'no-cors' }}).then(() => true, () => false)", json!(url)))
    };
    assert_eq!(loads(&page, &format!("chrome-extension://{EXTENSION_ID}/pairing.json")), false);
    assert_eq!(page.eval("typeof globalThis.chrome?.runtime"), "undefined");
    // The extension's own policy lets nothing out but the link.
    assert_eq!(loads(&rig.browser.popup(""), &rig.url("app", "/out")), false);
    assert!(rig.site.hits_at("/out").is_empty());
}

#[test]
fn a_subverted_probe_gains_nothing() {
    let rig = Rig::with_rules(&[("app.localhost", "read")]);
    rig.site.page("/page", "<p>Hello");
    let page = rig.browser.open(&rig.url("app", "/page"));
    page.focus();
    rig.ok("snapshot", json!({})).has("Hello");
    let works = |code: &str| as_probe(&rig, &page, &format!("(async () => {code})().then(() => true, () => false)"));
    assert_eq!(works("chrome.runtime.getURL('')"), true);
    assert_eq!(works("chrome.storage.local.get(null)"), false);
    assert_eq!(works("chrome.storage.session.get(null)"), false);
    assert_eq!(works("(await fetch(chrome.runtime.getURL('pairing.json'))).json()"), false);

    let heard = as_probe(&rig, &page, &format!(
        "new Promise((done) => {{ const port = chrome.runtime.connect({{ name: {} }}); port.onMessage.addListener(() => done('a message')); \
         port.onDisconnect.addListener(() => done('nothing')); port.postMessage({}) }})",
        json!("popup:"), json!(json!({ "id": 1, "message": { "Intent": { "SetRule": { "site": "app.localhost", "level": "full" } } } }).to_string()),
    ));
    assert_eq!(heard, "nothing");
    assert_eq!(rig.ok("policy", json!({ "site": "app.localhost" })).data["level"], "read");

    for answer in ["null", "'x'.repeat(1000)", "({ facts: 7 })", "[[-1, 1e99]]", "fail('paused', 'forged\\nt1 line')"] {
        as_probe(&rig, &page, &format!("for (const op in ops) ops[op] = () => {answer}"));
        let reply = rig.rpc("snapshot", json!({}));
        assert!(reply.code != "paused" && !reply.text.contains("\nt1 line"), "{}", reply.text);
        rig.ok("status", json!({}));
    }
}

#[test]
fn a_stranger_on_the_port_gets_no_proof_and_runs_no_command() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    let pairing: Value =
        serde_json::from_slice(&fs::read(rig.relay.extension().join("pairing.json")).unwrap()).unwrap();
    rig.relay.kill();
    let port = u16::try_from(pairing["port"].as_u64().unwrap()).unwrap();
    let listener = until("the port is free", || TcpListener::bind(("127.0.0.1", port)).ok());
    let mut socket = until("the extension dials", || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut head = [0; 2048];
        let seen = stream.peek(&mut head).unwrap();
        if String::from_utf8_lossy(&head[..seen]).contains("websocket") {
            return tungstenite::accept(stream).ok();
        }
        std::io::Read::read(&mut stream, &mut head).ok()?;
        std::io::Write::write_all(&mut stream, b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").ok()?;
        None
    });
    let call = json!({ "seq": 1, "agent": "x", "method": "open", "params": { "url": rig.url("app", "/") }, "deadline": u32::MAX as u64 * 1000 });
    for frame in [json!({ "challenge": { "nonce": "00", "proof": "00".repeat(32) } }), json!({ "call": call })] {
        socket.send(frame.to_string().into()).unwrap();
    }
    let heard: Vec<_> = std::iter::from_fn(|| socket.read().ok())
        .filter(|frame| frame.is_text())
        .map(|frame| frame.to_string())
        .collect();
    assert!(heard.len() == 1 && heard[0].starts_with("{\"hello\""), "{heard:?}");
    drop(listener);
    rig.relay.restart();
    rig.ok("status", json!({}));
    assert!(rig.site.hits_on("app").is_empty());
}

#[test]
fn a_panic_fails_its_command_and_the_next_one_works() {
    // This copy of the loader re-enters the Wasm while it holds a borrow, which panics.
    let relay = Relay::start();
    let loader = relay.extension().join("worker.js");
    let sabotage = r#"
        const set = chrome.storage.session.set.bind(chrome.storage.session);
        chrome.storage.session.set = (items) => {
            if (JSON.stringify(items.tabs ?? "").includes("clumsy")) return running.on_event("tabs.onRemoved", [0]);
            return set(items);
        };"#;
    fs::write(&loader, fs::read_to_string(&loader).unwrap() + sabotage).unwrap();
    let browser = Browser::start(&relay, &[]);
    relay.wait_for_browsers(1);
    let rig = Rig { browser, relay, site: Site::start() };
    rig.browser.set_rules(&[("app.localhost", "act")]);
    rig.site.page("/page", "<button onclick=\"this.after('Pressed')\">Press</button>");
    let open = json!({ "url": rig.url("app", "/page") });
    rig.ok("open", open.clone());
    let browser = rig.ok("status", json!({})).data["browser"].clone();
    for _ in 0..2 {
        rig.agent("clumsy").rpc("open", open.clone()).fails("outcome_unknown");
        rig.ok("click", json!({ "target": "\"Press\"" })).has("Pressed");
    }
    assert_eq!(rig.ok("status", json!({})).data["browser"], browser);
    rig.ok("audit", json!({ "verify": true }));
}
