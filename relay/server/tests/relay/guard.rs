use std::{
    io::{Read, Write},
    sync::Mutex,
};

use proptest::{collection::vec, prelude::*, test_runner::TestRunner};
use serde_json::json;
use tablatch_protocol::{EXTENSION_ID, MAX_BODY_BYTES};
use tablatch_server::{limits, lock};

use crate::{click, code, response, with_relay};

/// Together, the tests that fill the relay would need more than the usual 1,024 descriptors.
static CROWD: Mutex<()> = Mutex::new(());

#[test]
fn only_a_local_program_with_the_token_gets_in() {
    with_relay(|relay, _| {
        let (head, host) = (relay.head(), format!("127.0.0.1:{}", relay.port));
        for (head, status) in [
            (head.replace(&host, &format!("evil.example:{}", relay.port)), 403),
            (head.replace(&host, "127.0.0.1"), 403),
            (head.replace("Host:", "X:"), 403),
            (format!("{head}Host: evil.example\r\n"), 403),
            (format!("{head}Origin: http://{host}\r\n"), 403),
            (format!("{head}Origin: null\r\n"), 403),
            (format!("{head}Origin: chrome-extension://{EXTENSION_ID}\r\n"), 403),
            (head.replace("Authorization:", "X:"), 401),
            (head.replace(&relay.token, &relay.token[1..]), 401),
            (head.replace(&relay.token, ""), 401),
            (head.replace(&relay.token, crate::SECRET), 401),
            // These get as far as their empty body.
            (head.replace("127.0.0.1", "LocalHost").replace("Bearer", "bearer"), 400),
            (head.replace("POST", "GET"), 405),
        ] {
            assert_eq!(relay.raw(&format!("{head}Connection: close\r\n\r\n")).0, status, "{head}");
        }
    });
}

#[test]
fn a_bad_request_is_told_its_fault_without_a_browser() {
    with_relay(|relay, _| {
        let deep = format!(r#"{{"method":"cdp","params":{}}}"#, "[".repeat(100_000));
        for (body, status, named) in [
            (r#"{"method":"tabs""#, 400, "EOF"),
            (r#"["tabs"]"#, 400, "object"),
            (r#"{"method":"clik"}"#, 400, "clik"),
            (r#"{"method":"tabs","parms":{}}"#, 400, "parms"),
            (r#"{"method":"click","params":{"targte":"e1"}}"#, 400, "targte"),
            (r#"{"method":"tabs","timeout_ms":0}"#, 400, "timeout_ms"),
            (&json!({ "method": "tabs", "agent": "a".repeat(201) }).to_string(), 400, "agent"),
            (&deep, 413, "nest"),
        ] {
            let (got, envelope) = response(relay.send(body));
            assert!(
                got == status && envelope["text"].as_str().unwrap().contains(named),
                "{body:.80}: {got} {envelope}"
            );
        }
    });
}

#[test]
fn sizes_past_the_limits_are_refused_before_they_arrive() {
    with_relay(|relay, _| {
        for (rest, status) in [
            (format!("X: {}", "a".repeat(limits::HEAD_BYTES)), 413),
            ("X: a\r\n".repeat(limits::HEADERS), 413),
            (format!("Content-Length: {}\r\n\r\n", MAX_BODY_BYTES + 1), 413),
            ("Transfer-Encoding: chunked\r\n\r\nffffffffffffffff\r\n".to_owned(), 413),
            ("Content-Length: 2\r\nContent-Length: 3\r\n\r\n{}".to_owned(), 400),
            ("Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n{}".to_owned(), 400),
        ] {
            assert_eq!(relay.raw(&(relay.head() + &rest)).0, status, "{rest:.60}");
        }
    });
}

#[test]
fn chunks_a_byte_order_mark_and_pipelining_all_work() {
    with_relay(|relay, _| {
        let mut extension = relay.join("one");
        let mut stream = relay.connect();
        let (head, body) = (relay.head(), "\u{feff}{\"method\":\"status\"}");
        write!(stream, "{head}Transfer-Encoding: chunked\r\n\r\n5\r\n{{\"met\r\nc\r\nhod\":\"tabs\"}}\r\n0\r\n\r\n")
            .unwrap();
        write!(stream, "{head}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        assert_eq!(extension.answer("first")["method"], "tabs");
        assert_eq!(extension.answer("second")["method"], "status");
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        assert!(text.find("first").unwrap() < text.find("second").unwrap());
    });
}

#[test]
fn stalled_clients_lock_out_neither_agents_nor_the_browser() {
    let _alone = lock(&CROWD);
    with_relay(|relay, _| {
        let mut extension = relay.join("one");
        let stall = |_| {
            let mut stream = relay.connect();
            stream.write_all(b"POST /rpc HTTP/1.1\r\nHo").map(|()| stream).unwrap()
        };
        let _stalled: Vec<_> = (0..limits::CONNECTIONS + 20).map(stall).collect();
        let call = relay.spawn(click());
        extension.answer("served");
        assert_eq!(call.join().unwrap()["text"], "served");
    });
}

#[test]
fn calls_past_the_limit_are_refused_until_others_end() {
    let _alone = lock(&CROWD);
    with_relay(|relay, _| {
        let mut extension = relay.join("one");
        let mut waiting: Vec<_> =
            (0..limits::CALLS).map(|_| (relay.send(&click().to_string()), extension.next("call"))).collect();
        assert_eq!(code(&relay.rpc(click()).1), "too_large");
        let (stream, call) = waiting.pop().unwrap();
        extension.reply(&call, "done");
        response(stream);
        let next = relay.spawn(click());
        extension.answer("room");
        assert_eq!(next.join().unwrap()["text"], "room");
    });
}

#[test]
fn no_bytes_from_a_client_or_a_link_hurt_the_relay() {
    with_relay(|relay, _| {
        let words = [
            "\r\n",
            "Content-Length: ",
            "Transfer-Encoding: chunked",
            "Expect: 100-continue",
            "0",
            "7",
            "-1",
            ":",
            " ",
            "\0",
            "é",
            "{",
            "}",
            "\"",
            "\\",
            "[",
            r#"{"reply":"#,
            r#"{"audit":{"lines":"#,
            r#"{"seq":1,"status":9,"body":1}"#,
            r#"{"waiting":"#,
        ];
        let mut runner = TestRunner::deterministic();
        let noise = vec(proptest::sample::select(words.to_vec()), 0..12).prop_map(|words| words.concat());
        let outcome = runner.run(&noise, |noise| {
            let mut stream = relay.connect();
            write!(stream, "{}{noise}\r\n\r\n{noise}", relay.head()).unwrap();
            stream.shutdown(std::net::Shutdown::Write).unwrap();
            let mut text = String::new();
            stream.read_to_string(&mut text).unwrap();
            prop_assert!(text.contains("bad_request"), "{text}");
            relay.join("noisy").0.send(noise.into()).unwrap();
            Ok(())
        });
        outcome.unwrap();
        let mut extension = relay.join("noisy");
        let call = relay.spawn(click());
        extension.answer("alive");
        assert_eq!(call.join().unwrap()["text"], "alive");
    });
}
