//! Importing and exporting rules.

use tablatch_policy::{
    RulesFile,
    popup::{Answer, Intent, Outcome, Query},
};
use tablatch_protocol::Level::*;

use crate::world::World;

const CLEAN: &str =
    "{\"version\": 1, \"default\": \"ask\",\n\"rules\": [{\"site\": \"example.com\", \"level\": \"act\"}]}\n";

fn export(world: &World) -> String {
    match world.consent.query(Query::Export, 0) {
        Ok(Outcome::Text(text)) => text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    for variant in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace("example.com", " Example.COM ").replace("act", "Act "),
        CLEAN.replace(": 1", ": \"1\""),
        CLEAN.replace(": 1", ": 1.0"),
    ] {
        assert_eq!(RulesFile::parse(&variant), RulesFile::parse(CLEAN), "{variant}");
    }
    assert_eq!(RulesFile::parse(CLEAN).unwrap().rules.len(), 1);
}

#[test]
fn a_bad_file_names_the_entry_and_the_cause_and_changes_nothing() {
    let second = |entry: &str| format!(r#"{{"default":"full","rules":[{{"site":"ok.com","level":"act"}},{entry}]}}"#);
    let mut world = World::with(&[("a.com", "read")]);
    let before = export(&world);
    for (text, cause) in [
        (second(r#"{"site":"b.com","level":"write"}"#), r#"Rule 2 (b.com): "write" is not a level"#),
        (second(r#"{"site":"ftp://b.com","level":"act"}"#), "Rule 2 (ftp://b.com): only http and https"),
        (second(r#"{"site":"b.com"}"#), r#"Rule 2 ({"site":"b.com"}): missing field `level`."#),
        (second(r#"{"site":"b.com","level":"deny","level":"full"}"#), "duplicate field `level`"),
        (second(r#""b.com""#), "expected an object with a site and a level"),
        (second(""), "line 1 column"),
        (r#"{"defualt":"deny","rules":[]}"#.into(), "unknown field `defualt`"),
        (r#"{"default":"yes","rules":[]}"#.into(), "The default: \"yes\" is not a level"),
        (r#"{"version":2,"sites":{}}"#.into(), "has version 2"),
        ("example.com,act".into(), "not a rules file: it begins with “example.com,act”"),
        (" ".repeat(9 << 20), "larger than 8 MB"),
    ] {
        let error = world.consent.apply(Intent::Import(text), 0).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert_eq!(export(&world), before);
    }
}

#[test]
fn an_import_merges_as_its_preview_said() {
    let mut world = World::with(&[("kept.com", "read"), ("same.com", "act"), ("changed.com", "deny")]);
    let file = r#"{"default":"deny","rules":[{"site":"same.com","level":"act"},{"site":"Changed.com","level":"read"},
        {"site":"new.com","level":"act"},{"site":"new.com","level":"full"}]}"#;
    let Ok(Outcome::Preview(preview)) = world.consent.query(Query::Preview(file.into()), 0) else { panic!() };
    assert_eq!((preview.added, preview.changed, preview.unchanged, preview.repeats), (1, 1, 1, 1));
    assert_eq!((preview.default, world.at("new.com")), (Some((Ask, Deny)), Ask));
    world.person(Intent::Import(file.into()));
    assert_eq!(["kept.com", "changed.com", "new.com", "other.com"].map(|site| world.at(site)), [Read, Read, Act, Deny]);
}

#[test]
fn an_imported_rule_is_final() {
    let mut world = World::with(&[]);
    world.need("a.com", Read);
    world.answer(Answer::Always);
    for text in [export(&world), world.consent.policy().rules.stored()] {
        let mut other = World::with(&[]);
        other.person(Intent::Import(text));
        assert_eq!([other.need("a.com", Read), other.need("a.com", Act)], ["go", "denied"]);
    }
}
