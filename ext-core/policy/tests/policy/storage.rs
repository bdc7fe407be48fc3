//! What outlasts a restart, and what happens when it cannot be read.

use tablatch_policy::{
    Effects, Stored,
    popup::{Intent, Outcome, Query, Switch, Terms},
};
use tablatch_protocol::Level::*;

use crate::world::{World, tab};

#[test]
fn version_1_of_the_stored_state_opens_whole() {
    let rules = r#"{"version":1,"default":"deny","rules":[{"site":"https://a.com","level":"read","may_ask":true},{"site":"b.com","level":"full"}]}"#;
    let settings = r#"{"version":1,"paused":false,"read_only":false,"debugger":false,"limits":[{"site":"b.com","level":"act","agent":"ada"}]}"#;
    let mut world = World::restored(Stored { rules: Some(rules.into()), settings: Some(settings.into()), run: None });
    assert_eq!([world.at("a.com"), world.at("b.com"), world.at("c.com")], [Read, Act, Deny]);
    assert_eq!(world.need("a.com", Act), "wait");
    assert!(!world.consent.policy().settings.debugger);
}

#[test]
fn pause_and_limits_outlast_the_browser_and_shares_do_not() {
    let mut world = World::with(&[("b.com", "act")]);
    world.share(1, "a.com", false, Terms::default());
    world.limit("b.com", Read);
    world.consent.pause();
    world.restart_worker();
    assert_eq!(world.need("a.com", Read), "paused");
    world.person(Intent::Switch(Switch::Pause, false));
    assert_eq!(world.level(&tab(1, "a.com")), Act);
    world.consent.pause();
    world.restart_browser();
    assert_eq!(world.need("b.com", Read), "paused");
    world.person(Intent::Switch(Switch::Pause, false));
    assert_eq!([world.level(&tab(1, "a.com")), world.at("b.com")], [Ask, Read]);
}

#[test]
fn damage_refuses_everything_and_is_kept_until_the_person_gives_it_up() {
    let good = r#"{"version":1,"default":"act","rules":[]}"#;
    let bad = r#"{"version":1,"default":"act","rules":[{"site":"a.com","level":"dny"}]}"#;
    for (rules, settings) in [(bad, None), ("", None), (r#"{"version":2,"rules":[]}"#, None), (good, Some("{"))] {
        let stored = Stored { rules: Some(rules.into()), settings: settings.map(Into::into), run: None };
        let mut world = World::restored(stored);
        assert_eq!(world.need("b.com", Read), "denied");
        assert!(world.consent.apply(Intent::Import(good.into()), 0).is_err());
        let written = world.consent.stored(&Effects { rules: true, settings: true, ..Effects::default() });
        assert_eq!(if settings.is_some() { written.settings } else { written.rules }, None);
        assert_eq!(world.consent.query(Query::Damaged, 0), Ok(Outcome::Text(settings.unwrap_or(rules).into())));

        world.person(Intent::DiscardDamaged);
        world.restart_browser();
        assert_eq!(world.need("b.com", Read), "paused");
    }
}
