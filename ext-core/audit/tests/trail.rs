use tablatch_audit::*;

const DAY: u64 = 24 * 60 * 60 * 1000;
/// 2027-01-04T00:00:00Z.
const START: u64 = 20_822 * DAY;
const FIRST: &str = "2027-01-04.b.jsonl";
const SECOND: &str = "2027-01-05.b.jsonl";

fn entry(time: u64, kind: Kind) -> Entry {
    Entry {
        time,
        kind,
        agent: "ada".into(),
        method: "click".into(),
        site: Some("https://example.com".into()),
        outcome: "ok".into(),
        count: 1,
        ..Entry::default()
    }
}

/// Verifies two days of four lines each, after `tamper` has had the first day's.
fn verify(now: u64, tamper: impl Fn(&mut Vec<String>)) -> Result<Verified, String> {
    let mut head = Head::default();
    let lines: Vec<_> = (0..8).map(|i| head.seal(entry(START + i / 4 * DAY, Kind::Command))).collect();
    let mut first: Vec<_> = lines.iter().map(|line| line.text.clone() + "\n").collect();
    let second = first.split_off(4);
    tamper(&mut first);
    let mut verifier = Verifier::new("b", now);
    let run = || {
        lines.iter().try_for_each(|line| verifier.know(line, true))?;
        if !first.is_empty() {
            verifier.check(FIRST, &first.concat())?;
        }
        verifier.check(SECOND, &second.concat())?;
        verifier.finish(&head)
    };
    run().map_err(|fault| fault.to_string())
}

#[test]
fn the_format_is_fixed() {
    let mut head = Head::default();
    assert_eq!(
        head.seal(entry(START + 5, Kind::Command)).text,
        r#"{"v":1,"n":1,"time":"2027-01-04T00:00:00.005Z","kind":"command","agent":"ada","method":"click","site":"https://example.com","outcome":"ok","ms":0,"prev":""}"#
    );
    let prev = format!(r#""prev":"{}""#, head.hash);
    let change = head.seal(entry(START, Kind::Change));
    assert!(change.text.contains(&prev) && !change.text.contains("example.com"));
    assert!(change.entry.site.is_some());
}

#[test]
fn each_kind_of_tampering_is_named() {
    let fault = |tamper: fn(&mut Vec<String>)| {
        let fault = verify(START + DAY, tamper).unwrap_err();
        fault.strip_prefix(FIRST).unwrap().trim().to_owned()
    };
    assert_eq!(verify(START + DAY, |_| {}), Ok(Verified { lines: 8, files: 2 }));
    assert_eq!(fault(|lines| lines[1] = lines[1].replace("click", "hover")), "line 2 (entry 2) has been edited");
    assert_eq!(fault(|lines| drop(lines.remove(0))), "line 1 (entry 1) has been removed or moved");
    assert_eq!(fault(|lines| lines.swap(1, 2)), "line 2 (entry 2) has been removed or moved");
    assert_eq!(fault(|lines| lines.truncate(2)), "has been truncated: line 3 (entry 3) is missing or cut short");
    assert_eq!(fault(|lines| lines[3].truncate(20)), "has been truncated: line 4 (entry 4) is missing or cut short");
    assert!(fault(|lines| lines.insert(2, "{}\n".into())).starts_with("line 3 has been added"));
    assert!(fault(|lines| lines.push("{}\n".into())).starts_with("line 5 has been added"));
    assert_eq!(fault(Vec::clear), "has been removed; it began with entry 1");
}

#[test]
fn expiry_is_not_tampering() {
    let one_day = Ok(Verified { lines: 4, files: 1 });
    assert!(verify(START + 29 * DAY, Vec::clear).is_err());
    assert_eq!(verify(START + 31 * DAY, Vec::clear), one_day);
    assert_eq!(verify(START + 31 * DAY, |_| {}), one_day);
}

#[test]
fn a_gap_in_the_extensions_copy_is_found() {
    let mut head = Head::default();
    let [first, _, third] = [0; 3].map(|_| head.seal(entry(START, Kind::Command)));
    let mut verifier = Verifier::new("b", START);
    verifier.know(&first, true).unwrap();
    assert_eq!(verifier.know(&third, true), Err(Fault::Damaged { n: 1 }));
}

#[test]
fn a_flood_of_refusals_is_counted_in_few_lines() {
    let mut queue = Queue::default();
    for i in 0..100_000 {
        queue.push(Entry { agent: format!("agent {i}"), ..entry(START + i / 10, Kind::Refusal) });
    }
    queue.push(entry(START + 10_000, Kind::Command));
    queue.unfold();
    assert!(queue.ready().len() < 250);
    assert_eq!(queue.ready().map(|entry| entry.count).sum::<u64>(), 100_001);
    assert!(queue.ready().any(|entry| entry.kind == Kind::Command));
}

#[test]
fn what_did_not_fit_while_storage_failed_is_counted() {
    let mut queue = Queue::default();
    (0..50_007).for_each(|_| queue.push(entry(START, Kind::Command)));
    queue.stored(50_000);
    let rest: Vec<_> = queue.ready().map(|e| (&*e.method, e.count)).collect();
    assert_eq!(rest, [("unrecorded", 7)]);
}

#[test]
fn a_filter_needs_every_word() {
    let admits = |text: &str| {
        let filter = Filter { text: text.into(), ..Filter::default() };
        filter.admits(&entry(START, Kind::Command))
    };
    assert!(admits("") && admits(" ADA example ") && !admits("ada fill"));
}
