use std::{io::Write, process::Stdio};

use tablatch_e2e::{Output, Process, Relay, Rig, Value, json, until};

use crate::node;

#[test]
fn the_official_client_works_on_both_transports_in_both_eras() {
    let rig = Rig::with_rules(&[("shop.localhost", "act"), ("bank.localhost", "deny"), ("files.localhost", "full")]);
    rig.site.shop("shop");
    rig.site.page(
        "/upload",
        r#"<input type="file" onchange="fetch('/uploaded', { method: 'POST', body: this.files[0] })">"#,
    );
    rig.site.page("/uploaded", "");
    let runs = ["stdio legacy", "stdio current", "http legacy", "http current"];
    for run in runs {
        let (transport, era) = run.split_once(' ').unwrap();
        node(&rig.relay, &["mcp.js", transport, era, &rig.site.port.to_string()]);
    }
    assert_eq!(rig.site.orders(), runs);
    let uploads: Vec<_> = rig.site.hits_at("/uploaded").into_iter().map(|hit| hit.body).collect();
    assert_eq!(uploads, ["inside"; 6]);

    // Each run cancelled a call that was waiting for this.
    rig.browser.set_default("act");
    rig.ok("open", json!({ "url": rig.url("later", "/") }));
    assert!(rig.site.hits_on("unknown").is_empty() && rig.site.hits_on("bank").is_empty());
}

#[test]
fn the_conformance_suite_passes() {
    node(&Relay::start(), &["conformance.js"]);
}

#[test]
fn bad_lines_get_errors_and_every_method_is_on_offer() {
    let relay = Relay::stopped();
    let lines = [
        "{not json",
        "",
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":7}}"#,
        r#"[{"jsonrpc":"2.0","id":2,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"}]"#,
        r#"{"jsonrpc":"2.0","id":3,"method":"tools/list"}"#,
    ];
    let output = Output::of(&mut relay.command(&["mcp"]), &lines.join("\r\n")).ok();
    let answers: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&answers[0]["error"]["code"], &answers[1]["error"]["code"], &answers[1]["id"]], [-32700, -32602, 1]);
    assert_eq!(answers[2], json!([{ "jsonrpc": "2.0", "id": 2, "result": {} }]));
    let list = answers[3].to_string();
    for name in tablatch_protocol::TABLE.iter().map(|spec| spec.name) {
        assert!(list.contains(&format!(r#""name":"{name}""#)) || list.contains(&format!(r"\n{name}(")), "{name}");
    }
}

#[test]
fn a_client_that_leaves_takes_its_waiting_call_along() {
    let rig = Rig::start();
    let mut server = Process::spawn(rig.relay.command(&["mcp"]).stdin(Stdio::piped()));
    let params =
        json!({ "name": "open", "arguments": { "url": rig.url("unknown", "/") }, "_meta": { "progressToken": 1 } });
    let mut input = server.child.stdin.take().unwrap();
    writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })).unwrap();
    assert!(server.line().unwrap().contains("notifications/progress"));
    drop(input);
    assert_eq!(server.line(), None);
    until("the extension has dropped the call", || rig.ok("audit", json!({})).text.contains("cancelled"));
}
