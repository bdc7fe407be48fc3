//! Seeded properties. The names are drawn from a small pool, so that rules and places collide.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::json;
use tablatch_policy::{
    Moment, Need, Pattern, Place, Rules, RulesFile, Site,
    popup::{Answer, Intent, Switch, Terms},
};
use tablatch_protocol::Level;
use url::Url;

use crate::world::{World, frame, going, site, suffixes, tab, word};

const HOSTS: &[&str] = &["a.com", "x.a.com", "y.x.a.com", "xa.com", "com", "me.github.io", "github.io"];
const PORTS: &[&str] = &["", "", ":443", ":8080"];
const PATHS: &[&str] = &["", "", "/app", "/app/x", "/apple", "/APP", "/app/..%2Fapple"];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7717), failure_persistence: None, ..Config::default() }
}

fn joined(parts: &[&'static [&'static str]]) -> impl Strategy<Value = String> + use<> {
    parts.iter().map(|choices| select(*choices)).collect::<Vec<_>>().prop_map(|parts| parts.concat())
}

fn pattern() -> impl Strategy<Value = String> {
    joined(&[&["", "", "*.", "https://", "http://"], HOSTS, PORTS, PATHS])
}

fn address() -> impl Strategy<Value = String> {
    joined(&[&["https://", "https://", "http://"], HOSTS, PORTS, PATHS])
}

fn level() -> impl Strategy<Value = Level> {
    select(&Level::ALL[..])
}

fn place() -> impl Strategy<Value = Place> {
    (0..4, 1..3, address(), address()).prop_map(|(kind, id, here, other)| match kind {
        0 => tab(id, &here),
        1 => frame(id, &other, &here),
        2 => going(id, &other, &here),
        _ => Place::anywhere(site(&here)),
    })
}

fn intent() -> impl Strategy<Value = Intent> {
    let terms = || {
        (level(), proptest::option::of(1..100u32), any::<bool>()).prop_map(|(level, seconds, frames)| Terms {
            level,
            seconds,
            frames,
        })
    };
    prop_oneof![
        8 => (pattern(), level()).prop_map(|(site, level)| Intent::SetRule { site, level }),
        2 => level().prop_map(Intent::SetDefault),
        4 => (1..3, address(), any::<bool>(), terms()).prop_map(|(tab, address, follow, terms)| Intent::ShareTab { tab, address, follow, terms }),
        2 => (any::<bool>(), terms()).prop_map(|(agent_tabs, terms)| Intent::ShareEverything { agent_tabs, terms }),
        1 => select(&[Switch::Pause, Switch::ReadOnly][..]).prop_map(|switch| Intent::Switch(switch, true)),
    ]
}

fn world() -> impl Strategy<Value = World> {
    vec(intent(), 0..10).prop_map(|intents| {
        let mut world = World::with(&[]);
        intents.into_iter().for_each(|intent| world.person(intent));
        world
    })
}

/// All that can happen without the person.
#[derive(Clone, Debug)]
enum Step {
    Require(Box<Place>, Level, bool),
    Request(Vec<Place>, Level),
    Limit(String, Level),
    Handover(i32),
    Wait(u64),
    NextCall,
    RestartWorker,
    RestartBrowser,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        (place(), level(), any::<bool>()).prop_map(|(place, level, named)| Step::Require(
            Box::new(place),
            level,
            named
        )),
        (vec(place(), 0..3), level()).prop_map(|(places, level)| Step::Request(places, level)),
        (pattern(), level()).prop_map(|(site, level)| Step::Limit(site, level)),
        level().prop_map(|level| Step::Limit("a.com".to_owned(), level)),
        (1..3).prop_map(Step::Handover),
        (0..100_000u64).prop_map(Step::Wait),
        select(vec![Step::NextCall, Step::RestartWorker, Step::RestartBrowser]),
    ]
}

fn take(world: &mut World, step: Step) {
    let caller = world.caller();
    match step {
        Step::Require(place, level, named) => drop(world.require(&place, level, named)),
        Step::Request(places, level) => {
            let needs: Vec<_> = places.into_iter().map(|place| Need { place, level, named: true }).collect();
            world.consent.request(caller, &needs, Some("please"));
        }
        Step::Limit(site, level) => world.limit(&site, level),
        Step::Handover(tab) => drop(world.consent.handover(caller, tab, &site("a.com"), "please")),
        Step::Wait(ms) => {
            world.now += ms;
            world.consent.sweep(world.now);
        }
        Step::NextCall => world.next_call(),
        Step::RestartWorker => world.restart_worker(),
        Step::RestartBrowser => world.restart_browser(),
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn rule_order_never_matters(
        (rules, shuffled) in vec((pattern(), level()), 0..14).prop_flat_map(|rules| (Just(rules.clone()), Just(rules).prop_shuffle())),
        places in vec(place(), 12),
    ) {
        let [first, second] = [rules, shuffled].map(|rules| {
            World::with(&rules.iter().map(|(site, level)| (&**site, level.name())).collect::<Vec<_>>())
        });
        for place in &places {
            prop_assert_eq!(first.consent.decide(place, Moment::at(0)), second.consent.decide(place, Moment::at(0)));
        }
    }

    #[test]
    fn a_limit_never_raises_a_level_and_caps_what_it_covers(
        before in world(), limit in pattern(), cap in level(), places in vec(place(), 12),
    ) {
        let mut after = before.clone();
        after.limit(&limit, cap);
        let limit: Pattern = limit.parse().unwrap();
        for place in &places {
            prop_assert!(after.level(place) <= before.level(place));
            prop_assert!(after.level(place) <= cap || !limit.covers(&place.site));
        }
    }

    #[test]
    fn no_sequence_of_agent_calls_raises_a_level(mut world in world(), steps in vec(step(), 1..16), places in vec(place(), 10)) {
        for step in steps {
            let before: Vec<_> = places.iter().map(|place| world.level(place)).collect();
            take(&mut world, step);
            for (place, before) in places.iter().zip(before) {
                prop_assert!(world.level(place) <= before, "{place:?}");
            }
        }
    }

    /// A request is raised only where a yes helps, and a frame takes at most two.
    #[test]
    fn a_yes_lets_the_command_go_on(
        mut world in world(), place in place(), level in select(&Level::ALL[2..]),
        answer in select(&[Answer::Once, Answer::Hour, Answer::Run, Answer::Always][..]),
    ) {
        let mut answers = 0;
        while word(&world.require(&place, level, true)) == "wait" {
            world.answer(answer);
            answers += 1;
            prop_assert!(answers <= 2);
        }
        prop_assert_eq!(word(&world.require(&place, level, true)) == "go", world.level(&place) >= level);
        prop_assert!(answers == 0 || world.level(&place) >= level);
    }

    #[test]
    fn the_index_finds_every_deny(rules in vec((pattern(), level()), 0..14), address in address()) {
        let world = World::with(&rules.iter().map(|(site, level)| (&**site, level.name())).collect::<Vec<_>>());
        let denied = world.consent.policy().denied().any(|pattern| pattern.covers(&site(&address)));
        prop_assert_eq!(world.at(&address) == Level::Deny, denied);
    }
}

/// Text made of the pieces that parsers of addresses trip over.
fn scraps() -> impl Strategy<Value = String> {
    const SCRAPS: &[&str] = &[
        "a.com", "A.COM", "evil.com", "x", "app", "ü", "。", "＊", "*", "*.", ".", "..", "/", "//", "\\", "@", ":",
        ":80", ":443", "?", "#", "%2e", "%2f", "%2A", "%", "[::1]", "0x7f", "1", "http://", "https://", " ", "\t",
        "\u{feff}", "\0", ";", "xn--", "\"",
    ];
    vec(select(SCRAPS), 0..7).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(config(6000))]

    #[test]
    fn site_matching_agrees_with_url_parsing(before in scraps(), after in scraps()) {
        let address = format!("https://{before}a.com{after}");
        let (Ok(url), Ok(site)) = (Url::parse(&address), Site::parse(&address)) else { return Ok(()) };
        let host = url.host_str().unwrap().trim_end_matches('.');
        let matches = |pattern: &str| pattern.parse::<Pattern>().unwrap().matches(&site);
        prop_assert_eq!(matches("a.com"), host == "a.com");
        prop_assert_eq!(matches("*.a.com"), host == "a.com" || host.ends_with(".a.com"));
        prop_assert_eq!(matches("a.com:443"), host == "a.com" && url.port().is_none());
        if matches("https://a.com/app") {
            prop_assert_eq!((host, url.path_segments().unwrap().next()), ("a.com", Some("app")));
        }
    }

    /// A rule that read back as another, or not at all, would change or lock the stored rules.
    #[test]
    fn a_pattern_reads_back_as_itself(text in prop_oneof![scraps(), scraps().prop_map(|path| format!("a.com/{path}")), any::<String>()]) {
        if let Ok(pattern) = text.parse::<Pattern>() {
            prop_assert_eq!(pattern.to_string().parse(), Ok(pattern));
        }
        if let Ok(site) = Site::typed(&text) {
            prop_assert_eq!(Site::parse(site.as_str()), Ok(site.clone()));
            prop_assert!(Pattern::origin(&site).map_or(true, |origin| origin.matches(&site) && !origin.is_wildcard()));
        }
    }

    #[test]
    fn a_mangled_file_is_refused_or_survives_an_export(
        rules in vec((pattern(), level()), 0..4), at in any::<prop::sample::Index>(), cut in 0..4usize, scrap in scraps(),
    ) {
        let rules: Vec<_> = rules.iter().map(|(site, level)| json!({ "site": site, "level": level })).collect();
        let mut text = json!({ "version": 1, "default": "ask", "rules": rules }).to_string();
        let at = at.index(text.len());
        text.replace_range(at..text.len().min(at + cut), &scrap);
        if let Ok(file) = RulesFile::parse(&text) {
            let mut rules = Rules::new(suffixes);
            rules.merge(file.clone());
            prop_assert_eq!(RulesFile::parse(&rules.export()).unwrap().rules, file.rules);
        }
    }
}
