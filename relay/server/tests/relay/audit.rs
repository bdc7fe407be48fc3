use std::{fs, io::Write, ops::RangeInclusive};

use serde_json::{Value, json};

use crate::{Extension, Relay, with_relay};

fn store(extension: &mut Extension, day: &str, numbers: RangeInclusive<u64>) -> Value {
    let lines: Vec<_> = numbers.map(|n| json!({ "n": n, "day": day, "text": format!(r#"{{"n":{n}}}"#) })).collect();
    extension.send(json!({ "audit": { "lines": lines } }));
    extension.next("audit_stored")
}

#[test]
fn each_line_is_stored_once_even_across_a_crash() {
    with_relay(|relay, home| {
        let path = home.join("audit/2999-01-01.one.jsonl");
        let mut extension = relay.join("one");
        assert_eq!(store(&mut extension, "2999-01-01", 1..=2), json!({ "through": 2, "error": null }));
        assert_eq!(store(&mut extension, "2999-01-01", 2..=3)["through"], 3);
        fs::OpenOptions::new().append(true).open(&path).unwrap().write_all(br#"{"n":4"#).unwrap();

        let mut extension = Relay::start(home).join("one");
        assert_eq!(store(&mut extension, "2999-01-01", 1..=4)["through"], 4);
        assert_eq!(fs::read_to_string(&path).unwrap(), "{\"n\":1}\n{\"n\":2}\n{\"n\":3}\n{\"n\":4}\n");
    });
}

#[test]
fn a_browser_reads_back_only_its_own_files_and_old_ones_go() {
    with_relay(|relay, home| {
        let (mut one, mut two) = (relay.join("one"), relay.join("two"));
        store(&mut one, "2001-01-01", 1..=1);
        store(&mut one, "2999-01-01", 2..=2);
        store(&mut two, "2999-01-02", 1..=1);
        let mut read = |after: &str| {
            one.send(json!({ "audit_read": { "after": after } }));
            one.next("audit_file")["file"].clone()
        };
        assert_eq!(read(""), json!({ "name": "2999-01-01.one.jsonl", "text": "{\"n\":2}\n" }));
        assert_eq!(read("2999-01-01.one.jsonl"), Value::Null);
        assert!(!home.join("audit/2001-01-01.one.jsonl").exists());
    });
}

#[test]
fn a_line_that_cannot_be_stored_is_not_acknowledged() {
    with_relay(|relay, home| {
        fs::create_dir_all(home.join("audit/2999-01-01.blocked.jsonl")).unwrap();
        for (id, day) in [("../up", "2999-01-01"), ("one", "../../abcd"), ("blocked", "2999-01-01")] {
            let stored = store(&mut relay.join(id), day, 1..=1);
            assert!(stored["through"] == 0 && stored["error"].is_string(), "{id} {day}: {stored}");
        }
        assert_eq!(fs::read_dir(home.join("audit")).unwrap().count(), 1);
    });
}
