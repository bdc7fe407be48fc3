//! What a share covers, and what it does not.

use tablatch_policy::{
    Place, Tab,
    popup::{Answer, Intent, Terms},
};
use tablatch_protocol::Level::*;

use crate::world::{World, frame, going, site, tab, word};

fn everything(world: &mut World, agent_tabs: bool) {
    world.person(Intent::ShareEverything { agent_tabs, terms: Terms::default() });
}

#[test]
fn a_share_covers_one_tab_on_one_origin() {
    let mut world = World::with(&[]);
    world.share(1, "localhost:3000/a", false, Terms::default());
    assert_eq!(world.level(&tab(1, "localhost:3000/b")), Act);
    assert_eq!(world.level(&frame(1, "localhost:3000", "localhost:3000/f")), Act);
    assert_eq!(world.level(&going(1, "login.com", "localhost:3000")), Act);
    for place in [
        tab(2, "localhost:3000"),
        tab(1, "localhost:4000"),
        frame(1, "localhost:3000", "ads.com"),
        going(1, "localhost:3000", "other.com"),
        Place::anywhere(site("localhost:3000")),
    ] {
        assert_eq!(world.level(&place), Ask, "{place:?}");
    }
    world.consent.tab_replaced(1, 3);
    assert_eq!([1, 3].map(|id| world.level(&tab(id, "localhost:3000"))), [Ask, Act]);
    world.consent.tab_closed(3);
    assert_eq!(world.level(&tab(3, "localhost:3000")), Ask);
}

#[test]
fn ticked_frames_are_covered_where_no_rule_matches_and_while_the_share_is_awake() {
    let mut world = World::with(&[("pay.com", "ask"), ("open.com", "act")]);
    world.share(1, "a.com", false, Terms { frames: true, ..Terms::default() });
    assert_eq!(world.level(&frame(1, "a.com", "maps.com")), Act);
    assert_eq!(world.level(&frame(1, "a.com", "pay.com")), Ask);
    assert_eq!(world.level(&frame(1, "open.com", "maps.com")), Ask);
    assert_eq!(world.level(&frame(1, "open.com", "a.com")), Ask);
}

#[test]
fn a_share_raises_neither_a_final_rule_nor_a_deny() {
    let mut world = World::with(&[("read.com", "read"), ("ask.com", "ask"), ("deny.com", "deny")]);
    for (address, level) in [("read.com", Read), ("ask.com", Act), ("deny.com", Deny)] {
        world.share(1, address, false, Terms::default());
        assert_eq!(world.level(&tab(1, address)), level);
    }
    world.person(Intent::SetDefault(Deny));
    world.share(1, "unlisted.com", false, Terms::default());
    assert_eq!(world.need("unlisted.com", Read), "denied");
}

#[test]
fn sharing_everything_gives_way_to_rules_and_leaves_out_the_agents_tabs() {
    let mut world = World::with(&[("ask.com", "ask")]);
    let own = Place::top(site("a.com"), Tab { id: 2, agents_own: true });
    everything(&mut world, false);
    assert_eq!([world.need("a.com", Act), world.need("ask.com", Act)], ["go", "wait"]);
    assert_eq!(world.level(&own), Ask);
    everything(&mut world, true);
    assert_eq!([world.level(&own), world.at("a.com")], [Act, Ask]);
}

#[test]
fn a_share_follows_the_person_and_not_the_agent() {
    let mut world = World::with(&[]);
    world.share(1, "a.com", true, Terms::default());
    assert_eq!(world.level(&tab(1, "b.com")), Act);
    let trip = going(1, "a.com", "bank.com");
    assert_eq!(word(&world.require(&trip, Act, true)), "wait");
    world.answer(Answer::Once);
    assert_eq!(word(&world.require(&trip, Act, true)), "go");
    world.next_call();
    world.restart_worker();
    assert_eq!(world.level(&tab(1, "bank.com")), Ask);
    world.consent.unsteer(1, &site("bank.com"));
    assert_eq!(world.level(&tab(1, "bank.com")), Act);
}

#[test]
fn expiry_is_checked_at_the_moment_of_use() {
    let mut world = World::with(&[]);
    world.share(1, "a.com", false, Terms { seconds: Some(60), ..Terms::default() });
    assert_eq!(world.consent.next_expiry(), Some(world.now + 60_000));
    world.now += 59_999;
    assert_eq!(world.level(&tab(1, "a.com")), Act);
    world.now += 1;
    assert_eq!(world.level(&tab(1, "a.com")), Ask);
}

#[test]
fn sharing_the_tab_answers_its_request_and_the_shortcut_toggles() {
    let mut world = World::with(&[]);
    assert_eq!(world.need("a.com", Act), "wait");
    world.person(world.consent.toggle_share(1, "https://a.com".into()));
    assert_eq!(world.prompts(), []);
    assert_eq!(world.need("a.com", Act), "go");
    world.person(world.consent.toggle_share(1, "https://a.com".into()));
    assert_eq!(world.need("a.com", Act), "wait");
}
