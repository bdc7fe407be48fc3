//! Prompts, answers, confirmations and handovers.

use tablatch_policy::{
    Confirmation, Need, Place, Sensitive, Verdict,
    popup::{Answer, Asks, Intent},
};
use tablatch_protocol::{Level, Level::*, Reply};

use crate::world::{MINUTE, World, error, frame, site, tab, word};

fn answered(answer: Answer, level: Level) -> World {
    let mut world = World::with(&[]);
    assert_eq!(world.need("a.com", level), "wait");
    world.answer(answer);
    assert_eq!(world.prompts(), []);
    world
}

fn request(world: &mut World, sites: &[&str], reason: &str) -> Verdict<Reply> {
    let need = |address: &&str| Need { place: Place::anywhere(site(address)), level: Act, named: true };
    world.consent.request(world.caller(), &sites.iter().map(need).collect::<Vec<_>>(), Some(reason))
}

#[test]
fn once_belongs_to_one_call_of_an_agent_that_asked() {
    let mut world = answered(Answer::Once, Act);
    assert_eq!(world.at("a.com"), Ask);
    world.agent = "eve";
    assert_eq!(world.need("a.com", Act), "wait");
    world.agent = "ada";
    assert_eq!([world.need("a.com", Act), world.need("a.com", Act)], ["go", "go"]);
    world.call += 1;
    assert_eq!(world.need("a.com", Act), "wait");
}

#[test]
fn a_used_once_does_not_pass_to_the_call_with_its_number_after_a_restart() {
    let mut world = answered(Answer::Once, Act);
    assert_eq!(world.need("a.com", Act), "go");
    world.restart_worker();
    assert_eq!(world.need("a.com", Act), "wait");
}

#[test]
fn an_hour_and_a_run_end_when_they_say() {
    let mut world = answered(Answer::Hour, Read);
    world.now += 60 * MINUTE - 1;
    assert_eq!([world.at("a.com"), world.at("http://a.com"), world.at("www.a.com")], [Read, Ask, Ask]);
    world.now += 1;
    assert_eq!(world.at("a.com"), Ask);

    let mut world = answered(Answer::Run, Read);
    world.restart_worker();
    assert_eq!(world.at("a.com"), Read);
    world.restart_browser();
    assert_eq!(world.at("a.com"), Ask);
}

#[test]
fn always_leaves_room_to_ask_for_more_until_never() {
    let mut world = answered(Answer::Always, Read);
    world.restart_browser();
    assert_eq!([world.need("a.com", Read), world.need("a.com", Act)], ["go", "wait"]);
    world.answer(Answer::Never);
    assert_eq!([world.need("a.com", Read), world.need("a.com", Act)], ["go", "denied"]);
    assert_eq!(answered(Answer::Never, Act).at("a.com"), Deny);
}

#[test]
fn always_takes_hold_under_any_rule_that_says_ask() {
    for rule in ["a.com", "*.a.com", "a.com:443", "https://a.com", "a.com/app", "https://a.com/app"] {
        let mut world = World::with(&[(rule, "ask")]);
        assert_eq!(world.need("a.com/app/x", Act), "wait");
        world.answer(Answer::Always);
        assert_eq!(world.need("a.com/app/x", Act), "go", "{rule}");
    }
}

#[test]
fn a_decline_quiets_the_site_for_a_while() {
    let mut world = answered(Answer::Decline, Act);
    world.restart_worker();
    world.agent = "another name";
    assert_eq!([world.need("a.com/other", Act), world.need("a.com", Full)], ["declined"; 2]);
    assert_eq!(world.prompts(), []);
    world.now += 10 * MINUTE;
    assert_eq!(world.need("a.com", Act), "wait");
}

#[test]
fn retries_make_one_entry_and_a_flood_pushes_none_out() {
    let mut world = World::with(&[]);
    request(&mut world, &["a.com"], "first");
    let first = world.prompts();
    for n in 0..100 {
        request(&mut world, &["a.com"], &format!("reason {n}"));
        world.need(&format!("a.com/{n}"), Read);
        assert_eq!(world.need(&format!("s{n}.com"), Read), "wait");
    }
    assert_eq!(world.prompts().len(), 10);
    assert_eq!(world.prompts()[0], first[0]);
    world.consent.sweep(world.now + 30 * MINUTE);
    assert_eq!(world.prompts(), []);
}

#[test]
fn a_yes_misses_a_prompt_that_has_come_to_ask_for_more() {
    let mut world = World::with(&[]);
    world.need("a.com", Read);
    let seen = world.prompts()[0].id;
    world.need("a.com", Full);
    assert!(world.consent.apply(Intent::Answer { prompt: seen, answer: Answer::Always }, world.now).is_err());
    assert_eq!((world.prompts().len(), world.at("a.com")), (1, Ask));
}

#[test]
fn several_sites_share_one_prompt_and_a_denied_one_is_reported() {
    let mut world = World::with(&[("no.com", "deny"), ("yes.com", "act")]);
    let sites = ["a.com", "b.com", "a.com/again", "no.com", "yes.com"];
    world.need("b.com", Read);
    assert_eq!(word(&request(&mut world, &sites, "to\n\u{202e}compare")), "wait");
    let [prompt] = &world.prompts()[..] else { panic!("{:?}", world.prompts()) };
    assert_eq!(prompt.asks.origins(), ["https://a.com", "https://b.com"]);
    assert_eq!(prompt.reason, Some(("ada".into(), "to compare".into())));
    world.answer(Answer::Hour);
    let message = error(request(&mut world, &sites, "")).message;
    assert!(
        message.contains("not allowed on https://no.com") && message.contains("allowed: https://b.com: act"),
        "{message}"
    );
    assert_eq!(word(&request(&mut world, &sites[..3], "")), "go");
}

#[test]
fn a_frames_page_is_asked_for_before_the_frame() {
    let mut world = World::with(&[]);
    for origin in ["https://page.com", "https://widget.com"] {
        assert_eq!(word(&world.require(&frame(1, "page.com", "widget.com"), Act, false)), "wait");
        assert_eq!(world.prompts()[0].asks.origins(), [origin]);
        world.answer(Answer::Once);
    }
    assert_eq!(word(&world.require(&frame(1, "page.com", "widget.com"), Act, false)), "go");
}

fn confirm(world: &mut World, document: &str, field: &str, digest: &str) -> &'static str {
    let confirmation = Confirmation {
        kind: Sensitive::Secret,
        tab: 1,
        site: site("a.com"),
        document: document.into(),
        field: field.into(),
        label: "Password".into(),
        digest: digest.into(),
    };
    word(&world.consent.confirm(world.caller(), &tab(1, "a.com"), &confirmation))
}

#[test]
fn a_confirmation_fits_one_document_field_and_payload_once() {
    let mut world = World::with(&[("a.com", "act")]);
    assert_eq!(confirm(&mut world, "d", "f", "digest"), "wait");
    let always = Intent::Answer { prompt: world.prompts()[0].id, answer: Answer::Always };
    assert!(world.consent.apply(always, world.now).is_err());
    world.answer(Answer::Once);
    for (document, field, digest) in [("d2", "f", "digest"), ("d", "f2", "digest"), ("d", "f", "other")] {
        assert_eq!(confirm(&mut world, document, field, digest), "wait");
    }
    assert_eq!(confirm(&mut world, "d", "f", "digest"), "go");
    assert_eq!(confirm(&mut world, "d", "f", "digest"), "wait");
    assert_eq!(world.prompts().len(), 3, "a field has one prompt");
    world.answer(Answer::Decline);
    assert_eq!(confirm(&mut world, "d2", "f", "another try"), "declined");
    world.restart_worker();
    assert!(!world.stored.run.unwrap().contains("digest"));
    assert_eq!(confirm(&mut World::with(&[("a.com", "full")]), "d", "f", "digest"), "go");
}

#[test]
fn a_handover_closes_the_tab_to_agents_from_the_yes_until_it_is_handed_back() {
    let hand_over = |world: &mut World| word(&world.consent.handover(world.caller(), 1, &site("a.com"), "Sign in"));
    let mut world = World::with(&[("a.com", "act")]);
    assert_eq!(hand_over(&mut world), "wait");
    assert!(matches!(world.prompts()[0].asks, Asks::Handover { .. }));
    assert_eq!(world.need("a.com", Read), "go");
    world.answer(Answer::Once);
    world.restart_worker();
    world.now += 600 * MINUTE;
    world.consent.sweep(world.now);
    assert_eq!(
        [hand_over(&mut world), world.need("a.com", Read), world.need("login.com", Read)],
        ["wait", "tab_busy", "tab_busy"]
    );
    assert_eq!((world.prompts(), world.level(&tab(2, "a.com"))), (vec![], Act));
    world.person(Intent::HandBack { tab: 1 });
    assert_eq!([hand_over(&mut world), hand_over(&mut world)], ["go", "wait"]);
    world.answer(Answer::Decline);
    assert_eq!(hand_over(&mut world), "declined");
}
