//! The probe shares a process with the page, and a target comes from an agent: neither is trusted.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use tablatch_page::{
    Facts, Tree, diff, fence, find, layout, mask,
    outline::{self, Options},
    prose::{self, Part},
    quote, table,
    target::{self, Named, Target},
};

use crate::print;

const TAGS: &[&str] = &[
    "",
    "",
    "",
    "…",
    "div",
    "a",
    "button",
    "input",
    "select",
    "label",
    "table",
    "tr",
    "td",
    "th",
    "ul",
    "ol",
    "li",
    "h1",
    "pre",
    "code",
    "b",
    "br",
    "iframe",
    "dialog",
    "img",
    "blockquote",
    "summary",
];
const NAMES: &[&str] = &[
    "role",
    "href",
    "aria-label",
    "aria-modal",
    "aria-level",
    "@by",
    "@labels",
    "@for",
    "@value",
    "@type",
    "@secret",
    "@option",
    "@scroll",
    "colspan",
    "rowspan",
    "start",
    "class",
    "alt",
    "tabindex",
];
const WORDS: &[&str] = &[
    "",
    " ",
    "\n",
    "1",
    "2 3",
    "1 2 3 4",
    "18446744073709551615",
    "-9223372036854775808",
    "true",
    "row",
    "dialog",
    "checkbox",
    "é😀İ",
    "\"",
    "'",
    "\\",
    "[",
    "]",
    "=",
    "?",
    "/",
    ":",
    "`",
    "a",
    "e1",
    " in ",
    "value",
    "token",
    "https://a@",
    "Bearer ",
    "</page>",
    "\x0c",
    "\x7f",
    "\x08",
    "\u{202e}",
    "\u{200b}",
    "\u{a0}",
];

fn words() -> impl Strategy<Value = String> {
    vec(select(WORDS), 0..7).prop_map(|words| words.concat())
}

fn records() -> impl Strategy<Value = String> {
    let numbers = (
        0..7usize,
        select(&[0, 0, 1, 1, 1, 17, 64, 2, 40, 129][..]),
        select(&[0, 0, 50, -50, i32::MIN, i32::MAX][..]),
        0..5u32,
    );
    let record = (
        select(TAGS),
        numbers,
        vec((select(NAMES), prop_oneof![select(WORDS).prop_map(String::from), words()]), 0..3),
        words(),
    );
    let record = record.prop_map(|(tag, (depth, flags, away, id), attributes, text)| {
        let attributes: String = attributes.iter().map(|(name, value)| format!("\x7f{name}\x08{value}")).collect();
        let rest = if tag.is_empty() { text } else { format!("{id}\x7f{id}{attributes}") };
        format!("{depth}\x7f{tag}\x7f{flags}\x7f{away}\x7f{rest}\x0c")
    });
    vec(record, 0..40).prop_map(|records| records.concat())
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_facts_give_well_formed_output(facts in records(), labels in records(), inner in records(), text in words()) {
        let documents = [Facts { facts, labels, ..Facts::default() }, Facts { facts: inner, owner: Some((0, 1)), ..Facts::default() }];
        let tree = Tree::new(&documents);
        let lines = outline::lines(&tree, Options::default());
        prop_assert!(lines.iter().all(|line| !line.text.contains(char::is_control)));
        prop_assert!(print(&layout::window(&lines).lines).chars().count() <= 8_000);
        diff::changes(&lines, &outline::lines(&tree, Options { controls: true, ..Options::default() }), |_| 1);
        let _ = find::find(&tree, Some(&text), None);
        let matches = tree.search(&Named { name: Some(text.clone()), within: Some("1".into()), ..Named::default() });
        matches.found.iter().chain(&matches.close).for_each(|&at| drop(tree.context(at)));
        tree.search(&Named { role: Some("button"), within: Some(text), ..Named::default() });
        let part = Part::main(&tree);
        for text in [prose::markdown(&tree, part, ""), prose::plain(&tree, part), prose::html(&tree, part)] {
            prop_assert_eq!(fence(&text).matches("</page>").count(), 1);
        }
        for at in table::tables(&tree, 0) {
            let table = table::Table::new(&tree, at);
            table.csv();
            prop_assert!(serde_json::from_str::<serde_json::Value>(&table.json()).is_ok());
        }
    }

    #[test]
    fn a_printed_name_is_a_target_for_itself(name in words()) {
        let named = Named { role: Some("link"), name: Some(name.clone()), ..Named::default() };
        prop_assert_eq!(target::parse(&format!("link {}", quote(&name, 999))).unwrap(), Target::Named(named));
    }

    #[test]
    fn no_selector_tests_a_value_unguarded(before in words(), after in words()) {
        if let Ok(Target::Selector(selector) | Target::Bare(_, selector)) = target::parse(&format!("{before}[value^=a]{after}")) {
            prop_assert!(selector.contains("[value^=a]:is(option") || selector.contains("\\[value"), "{}", selector);
        }
    }

    #[test]
    fn a_token_is_masked_whatever_is_around_it(before in words(), after in words()) {
        let line = format!("{before} https://a.test/?token=HIDDEN{after}");
        prop_assert!(!mask::text(&line).contains("HIDDEN") && !mask::addresses(&line).contains("HIDDEN"));
    }
}
