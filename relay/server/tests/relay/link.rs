use std::io::{Read, Write};

use serde_json::{Value, json};
use tablatch_protocol::VERSION;

use crate::{SECRET, click, code, with_relay};

#[test]
fn a_link_needs_the_extensions_origin_and_the_secret() {
    with_relay(|relay, _| {
        assert!(relay.dial("http://page.localhost").is_none());
        assert!(relay.dial("chrome-extension://aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa").is_none());
        assert_eq!(relay.offer("agent", VERSION, &relay.token).frame(), None);
        let (status, envelope) = relay.rpc(json!({ "method": "status", "timeout_ms": 1 }));
        assert_eq!((status, &envelope["data"]["connected"]), (200, &json!(false)));
        assert_eq!(code(&relay.rpc(json!({ "method": "tabs", "timeout_ms": 1 })).1), "no_browser");
    });
}

#[test]
fn a_call_waits_for_a_browser_and_gets_its_own_reply() {
    with_relay(|relay, _| {
        let calls = ["ann", "bob"].map(|agent| relay.spawn(json!({ "method": "tabs", "agent": agent })));
        let mut extension = relay.offer("one", VERSION, SECRET);
        let seen = [extension.next("call"), extension.next("call")];
        for call in seen.iter().rev() {
            extension.reply(call, call["agent"].as_str().unwrap());
        }
        assert_eq!(calls.map(|call| call.join().unwrap()["text"].clone()), ["ann", "bob"]);
    });
}

#[test]
fn after_a_lost_link_a_read_is_sent_again_and_an_action_is_not() {
    with_relay(|relay, _| {
        let mut extension = relay.join("one");
        let (action, _) = (relay.spawn(click()), extension.next("call"));
        let (read, _) = (relay.spawn(json!({ "method": "snapshot" })), extension.next("call"));
        drop(extension);
        assert_eq!(code(&action.join().unwrap()), "outcome_unknown");
        let _other = relay.join("other");
        assert_eq!(relay.offer("one", VERSION, SECRET).answer("again")["method"], "snapshot");
        assert_eq!(read.join().unwrap()["text"], "again");
    });
}

#[test]
fn a_client_that_leaves_cancels_its_call() {
    with_relay(|relay, _| {
        let mut extension = relay.join("one");
        let client = relay.send(&click().to_string());
        let call = extension.next("call");
        drop(client);
        assert_eq!(extension.next("cancel")["seq"], call["seq"]);
    });
}

#[test]
fn waiting_reaches_a_client_that_accepts_events() {
    with_relay(|relay, _| {
        let (mut extension, mut stream, body) = (relay.join("one"), relay.connect(), click().to_string());
        write!(
            stream,
            "{}Accept: text/event-stream\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            relay.head(),
            body.len()
        )
        .unwrap();
        let call = extension.next("call");
        extension.send(json!({ "waiting": { "seq": call["seq"], "message": "for a yes" } }));
        extension.reply(&call, "done");
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let events: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
        assert_eq!(events, [r#"{"waiting":"for a yes"}"#, r#"{"ok":true,"text":"done"}"#]);
    });
}

#[test]
fn a_frozen_browser_blocks_no_one_and_never_sees_what_expired() {
    with_relay(|relay, _| {
        let (mut frozen, mut other) = (relay.join("frozen"), relay.join("other"));
        // More than the sockets hold, so the writer is stuck with the next call queued behind it.
        let large =
            relay.spawn(json!({ "method": "eval", "params": { "code": "a".repeat(20 << 20) }, "browser": "frozen" }));
        let mut arrived = [0; 1024];
        while frozen.0.get_ref().peek(&mut arrived).unwrap() < arrived.len() {
            other.send(json!("pong"));
            frozen.send(json!("pong"));
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let queued = relay
            .spawn(json!({ "method": "click", "params": { "target": "e1" }, "browser": "frozen", "timeout_ms": 1 }));
        let elsewhere = relay.spawn(json!({ "method": "tabs", "browser": "other" }));
        other.answer("other");
        assert_eq!(elsewhere.join().unwrap()["text"], "other");
        assert_eq!(code(&queued.join().unwrap()), "timeout");

        frozen.send(json!("pong"));
        assert_eq!(frozen.next("call")["method"], "eval");
        // From here it is silent, until the relay gives it up.
        assert!(std::iter::from_fn(|| frozen.frame()).all(|frame| frame == "ping"));
        assert_eq!(code(&large.join().unwrap()), "outcome_unknown");
    });
}

#[test]
fn an_agent_stays_with_the_browser_that_it_named() {
    with_relay(|relay, _| {
        let (mut work, _home) = (relay.join("work"), relay.join("home"));
        let tabs = |agent: &str, browser: Value| json!({ "method": "tabs", "agent": agent, "browser": browser, "timeout_ms": 2000 });
        let refusal = relay.rpc(tabs("ann", Value::Null)).1;
        assert_eq!(code(&refusal), "ambiguous_browser");
        assert!(refusal["error"]["hint"].as_str().unwrap().contains("Name of work"));
        for browser in [json!("name of WORK"), Value::Null] {
            let call = relay.spawn(tabs("ann", browser));
            work.answer("work");
            assert_eq!(call.join().unwrap()["text"], "work");
        }
        assert_eq!(code(&relay.rpc(tabs("bob", Value::Null)).1), "ambiguous_browser");
        drop(work);
        assert_eq!(code(&relay.rpc(tabs("ann", Value::Null)).1), "no_browser");
    });
}

#[test]
fn another_version_is_told_the_fix() {
    with_relay(|relay, _| {
        let _old = relay.offer("one", "0.0.1", SECRET);
        let text = relay.rpc(click()).1["text"].to_string();
        assert!(text.contains("0.0.1") && text.contains("tablatch install"), "{text}");
    });
}
