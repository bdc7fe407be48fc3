//! Rules, switches and limits.

use tablatch_policy::{
    Consent, MAX_LIMITS, Moment, Place, Stored,
    popup::{Intent, Outcome, Query, Switch, Terms},
};
use tablatch_protocol::{Code, Level, Level::*};

use crate::world::{World, error, frame, site, tab};

fn warnings(world: &World) -> Vec<(String, String)> {
    let Ok(Outcome::Rules(page)) = world.consent.query(Query::Rules { search: String::new(), page: 0 }, 0) else {
        panic!("no rules");
    };
    page.rows.into_iter().filter_map(|row| Some((row.site, row.warning?))).collect()
}

#[test]
fn the_most_specific_rule_decides() {
    let world = World::with(&[
        ("*.a.com", "read"),
        ("a.com", "act"),
        ("*.docs.a.com", "full"),
        ("a.com:8443", "ask"),
        ("https://a.com:8443/app", "read"),
        ("https://a.com:8443/app/edit", "act"),
        ("b.com:443", "read"),
        ("https://b.com", "full"),
        ("https://c.com", "act"),
        ("c.com/admin", "read"),
    ]);
    for (address, level) in [
        ("other.com", Ask),
        ("www.a.com", Read),
        ("a.com", Act),
        ("x.docs.a.com", Full),
        ("a.com:8443", Ask),
        ("a.com:8443/app/x", Read),
        ("a.com:8443/app/edit/1", Act),
        ("b.com", Read),
        ("c.com/admin", Read),
    ] {
        assert_eq!(world.at(address), level, "{address}");
    }
}

#[test]
fn a_deny_beats_a_more_specific_rule_and_the_editor_says_so() {
    let world = World::with(&[("example.com", "deny"), ("docs.example.com", "act")]);
    assert_eq!(world.at("docs.example.com"), Deny);
    assert_eq!(warnings(&world), [("docs.example.com".into(), "No effect: example.com is denied.".into())]);
}

#[test]
fn a_wildcard_on_a_public_suffix_only_lowers() {
    let mut world = World::with(&[("*.github.io", "act"), ("*.co.uk", "read"), ("*.localhost", "act")]);
    assert_eq!([world.at("me.github.io"), world.at("a.co.uk"), world.at("a.localhost")], [Ask, Ask, Act]);
    assert_eq!(warnings(&world).len(), 2);
    world.person(Intent::SetDefault(Full));
    assert_eq!([world.at("me.github.io"), world.at("a.co.uk")], [Act, Read]);
}

#[test]
fn without_a_suffix_list_no_wildcard_raises() {
    let rules = r#"{"rules":[{"site":"*.a.com","level":"act"},{"site":"b.com","level":"act"}]}"#;
    let consent = Consent::restore(Stored { rules: Some(rules.into()), ..Stored::default() }, |_| None);
    let at = |address| consent.decide(&Place::anywhere(site(address)), Moment::at(0)).level;
    assert_eq!([at("x.a.com"), at("b.com")], [Ask, Act]);
}

#[test]
fn scripts_are_ruled_out_where_a_path_matters() {
    let mut world = World::with(&[
        ("https://a.com/app", "full"),
        ("b.com", "full"),
        ("https://b.com/admin", "deny"),
        ("c.com", "full"),
    ]);
    assert_eq!([world.at("a.com/app"), world.at("b.com"), world.at("b.com:8443")], [Act, Act, Full]);
    assert_eq!(world.need("b.com", Full), "denied");
    world.limit("https://c.com/billing", Read);
    assert_eq!([world.at("c.com"), world.at("c.com/billing")], [Act, Read]);
}

#[test]
fn a_frame_has_the_lower_of_its_own_level_and_its_pages() {
    let world = World::with(&[("read.com", "read"), ("full.com", "full")]);
    assert_eq!(world.level(&frame(1, "read.com", "full.com")), Read);
    assert_eq!(world.level(&frame(1, "full.com", "read.com")), Read);
    assert_eq!(world.level(&frame(1, "full.com", "other.com")), Ask);
}

#[test]
fn switches_only_lower() {
    let mut world = World::with(&[("a.com", "full")]);
    world.person(Intent::Switch(Switch::ReadOnly, true));
    assert_eq!([world.at("a.com"), world.at("b.com")], [Read, Ask]);
    assert_eq!([world.need("b.com", Act), world.need("b.com", Read)], ["denied", "wait"]);
    world.consent.pause();
    assert_eq!(world.need("a.com", Read), "paused");
    assert_eq!(world.prompts(), []);
}

#[test]
fn a_limit_holds_against_grants_and_later_limits_until_it_is_removed() {
    let mut world = World::with(&[]);
    world.share(1, "www.a.com", false, Terms::default());
    world.limit("a.com", Read);
    world.limit("a.com", Full);
    world.limit("www.a.com", Act);
    assert_eq!(world.need("www.a.com", Act), "denied");
    world.person(Intent::RemoveLimit { site: "a.com".into() });
    assert_eq!(world.need("www.a.com", Act), "go");
}

#[test]
fn limits_are_capped_and_none_is_pushed_out() {
    let mut world = World::with(&[]);
    (0..MAX_LIMITS).for_each(|n| world.limit(&format!("s{n}.com"), Read));
    let refused = world.consent.limit(world.caller(), "more.com".parse().unwrap(), Deny);
    assert_eq!(refused.unwrap_err().code, Code::TooLarge);
    world.limit("s0.com", Deny);
    assert_eq!(world.at("s0.com"), Deny);
}

#[test]
fn a_refusal_names_a_hidden_tabs_site_and_rule_only_if_the_agent_did() {
    let mut world = World::with(&[("secret.com", "deny"), ("shy.com", "ask")]);
    for address in ["secret.com", "shy.com", "other.com"] {
        let hidden = error(world.require(&tab(1, address), Read, false)).to_string();
        assert!(!hidden.contains(".com") && hidden.contains("this tab"), "{hidden}");
        assert!(error(world.require(&tab(1, address), Read, true)).message.contains(address));
    }
}

#[test]
fn a_limit_does_not_change_what_an_agent_hears_of_a_hidden_tab() {
    let mut world = World::with(&[]);
    let before = world.require(&tab(1, "bank.com"), Read, false);
    world.limit("bank.com", Deny);
    assert_eq!(world.require(&tab(1, "bank.com"), Read, false), before);
    world.answer(tablatch_policy::popup::Answer::Run);
    assert_eq!(world.need("bank.com", Read), "denied");
}

#[test]
fn the_first_screens_control_gives_the_level_that_was_pressed() {
    let set = |world: &mut World, address: &str, level: Level| {
        world.consent.apply(Intent::SetSite { tab: 1, address: address.into(), level }, world.now)
    };
    let mut world = World::with(&[("a.com", "read"), ("*.b.com", "act"), ("c.com", "deny")]);
    world.person(Intent::ShareEverything { agent_tabs: false, terms: Terms::default() });
    for address in ["a.com", "www.b.com", "new.com"] {
        for level in [Full, Deny, Act, Ask, Read] {
            world.share(1, address, false, Terms::default());
            set(&mut world, address, level).unwrap();
            assert_eq!(world.level(&tab(1, address)), level, "{address}");
        }
    }
    assert_eq!(world.at("other.b.com"), Act);
    assert!(set(&mut world, "www.c.com", Act).unwrap_err().contains("The rule for c.com"));
}
