#![allow(clippy::unwrap_used)]

use tablatch_input::{
    Activity, Chord, Pending, Stroke,
    value::{Fit, choose, fit, fit_rich, for_field},
};

fn chord(text: &str) -> Chord {
    text.parse().unwrap()
}

#[test]
fn chords_are_read_as_people_write_them() {
    for (written, meant) in [
        ("enter", "Enter"),
        ("Esc", "Escape"),
        (" ", "Space"),
        ("ctrl+A", "Control+a"),
        ("Cmd - shift - z", "Meta+Shift+Z"),
        ("Control++", "Control+Shift++"),
        ("Control+-", "Control+-"),
        ("Shift+Digit1", "Shift+!"),
        ("Shift", "Shift"),
        ("f12", "F12"),
        ("é", "é"),
    ] {
        assert_eq!(chord(written).to_string(), meant);
    }
    for (written, culprit) in [("", ""), ("hello", "hello"), ("a+b", "a"), ("Control+F25", "F25")] {
        assert_eq!(written.parse::<Chord>(), Err(culprit.to_owned()));
    }
}

#[test]
fn every_spelling_of_a_clipboard_chord_is_known() {
    for held in ["Control", "ctrl", "Meta", "cmd", "Control+Shift", "Alt+Meta", "ControlOrMeta"] {
        for key in ["c", "V", "KeyX", "keyv", "Insert"] {
            assert!(chord(&format!("{held}+{key}")).reaches_clipboard(), "{held}+{key}");
        }
    }
    assert!(chord("Shift+Ins").reaches_clipboard() && chord("Shift+Del").reaches_clipboard());
    assert!(!["v", "V", "Control+a", "Delete"].iter().any(|text| chord(text).reaches_clipboard()));
}

#[test]
fn a_chord_lets_go_of_every_key_that_it_holds() {
    let (down, up) = chord("Control+Shift+k").strokes();
    let seen = down.iter().chain(&up).map(Stroke::params);
    let seen = Vec::from_iter(seen.map(|one| format!("{}{}", one["key"].as_str().unwrap(), one["modifiers"])));
    assert_eq!(seen, ["Control2", "Shift10", "K10", "K10", "Shift2", "Control0"]);
}

#[test]
fn typed_text_never_presses_enter_or_tab() {
    for c in ['\n', '\r', '\t', '😀'] {
        assert_eq!(Stroke::typing(c), [Stroke::Insert(c.to_string())]);
    }
    assert_eq!(for_field("a\r\nb\r\n", false), "a b");
    assert_eq!(for_field("a\r\nb\r", true), "a\nb\n");
}

#[test]
fn a_new_spelling_is_told_from_a_new_value() {
    for (wanted, held) in [
        ("5551234567", "(555) 123-4567"),
        ("ab1 2cd", "AB1 2CD"),
        ("1200", "$1,200.00"),
        ("1.5", "1,50"),
        ("12252024", "12/25/2024"),
    ] {
        assert_eq!(fit(wanted, held), Fit::Reformatted, "{wanted} as {held}");
    }
    for (wanted, held) in [
        ("12", "0.12"),
        ("1.5", "15"),
        ("-3", "3"),
        ("1200", "12.00"),
        ("abcdef", "abcd"),
        ("a@b.c", "ab.c"),
        ("-", ""),
    ] {
        assert_eq!(fit(wanted, held), Fit::Different, "{wanted} as {held}");
    }
    assert_eq!(fit_rich("a b\nc", "a\u{a0}b\n\nc\n"), Fit::Same);
}

#[test]
fn the_closest_kind_of_match_wins() {
    let options = [("Nigeria", Some("ng")), ("South Sudan", None), ("Sudan", None), ("South Korea", Some("Sudan"))];
    assert_eq!(choose("Sudan", &options), [2]);
    assert_eq!(choose("NG", &options), [0]);
    assert_eq!(choose(" korea", &options), [3]);
    assert_eq!(choose("south", &options), [1, 3]);
    assert!(choose("Niger", &options).is_empty() && choose("", &options).is_empty());
}

#[test]
fn a_navigation_is_pending_until_it_commits_or_is_dropped() {
    let mut activity = Activity::default();
    activity.announce(Some("first"));
    activity.stay(0, "pushed meanwhile");
    assert_eq!(activity.pending(), Some(Pending::Departure));
    activity.begin(0, "first");
    activity.begin(0, "second");
    activity.stay(0, "first");
    assert_eq!(activity.pending(), Some(Pending::Navigation));
    activity.redirect("second", "third");
    activity.stay(0, "third");
    assert_eq!((activity.pending(), activity.arrivals()), (None, 0));

    activity.request("of the old page", "Fetch", "http://a.test/api", "http://a.test/", false);
    activity.commit(0);
    assert_eq!((activity.pending(), activity.arrivals()), (None, 1));
}

#[test]
fn requests_are_awaited_until_they_look_like_polling() {
    const PAGE: &str = "http://app.test/page";
    let mut activity = Activity::default();
    activity.request("judged in the page", "Fetch", "http://app.test/api", PAGE, true);
    assert_eq!(activity.pending(), None);

    let mut awaited = |kind, start: &str| {
        activity.commit(0);
        let awaited = (0..100).take_while(|n| {
            activity.request("id", kind, &format!("{start}{n}"), PAGE, true);
            let pending = activity.pending();
            activity.finish("id");
            pending == Some(Pending::Answers)
        });
        awaited.count()
    };
    assert_eq!(awaited("Script", "http://app.test/poll?n="), 4);
    assert_eq!(awaited("Script", "http://ads.test/slot/"), 4);
    assert_eq!(awaited("XHR", "http://app.test/module/"), 16);
    assert_eq!(awaited("Script", "http://app.test/module/"), 100);
    assert_eq!(awaited("Script", "data:text/javascript,"), 100);
}
