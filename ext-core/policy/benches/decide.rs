//! Times `decide` against 10,000 rules, with every limit slot taken and 50 tabs shared.
//!
//! `cargo bench -p tablatch-policy` prints the figures, and fails if one is 10 µs or more.

use std::{error::Error, hint::black_box, time::Instant};

use serde_json::json;
use tablatch_policy::{
    Caller, Consent, MAX_LIMITS, Moment, Place, Role, Site, Stored, Tab,
    popup::{Intent, Terms},
};
use tablatch_protocol::Level;

const RULES: usize = 10_000;
const BUDGET_MICROS: f64 = 10.0;

type Spelling = fn(usize) -> String;

fn main() -> Result<(), Box<dyn Error>> {
    let mixed: Spelling = |n| match n % 4 {
        0 => format!("site{n}.com"),
        1 => format!("*.site{n}.com"),
        2 => format!("site{n}.com:443"),
        _ => format!("https://site{n}.com/app"),
    };
    let cases: [(&str, Spelling, Spelling, bool); 5] = [
        ("a rule matches", mixed, |n| format!("site{n}.com/app/x"), false),
        ("no rule matches", mixed, |n| format!("a.b.c.other{n}.com/app/x"), false),
        ("a frame", mixed, |n| format!("site{n}.com/app/x"), true),
        (
            "all rules on one host's paths",
            |n| format!("https://one.com/team/{n}"),
            |n| format!("one.com/team/{n}/x"),
            false,
        ),
        (
            "all rules on one host's ports",
            |n| format!("localhost:{}", n + 1),
            |n| format!("localhost:{}", n + 1),
            false,
        ),
    ];
    let mut slowest = 0.0_f64;
    for (name, rule, address, framed) in cases {
        let consent = filled(rule)?;
        let role = if framed { Role::Frame { top: Site::typed("site2.com")? } } else { Role::Top };
        let tab = Some(Tab { id: 1, agents_own: false });
        let place = |n| Ok(Place { site: Site::typed(&address(n))?, tab, role: role.clone() });
        let places = (0..RULES).map(place).collect::<Result<Vec<_>, Box<dyn Error>>>()?;
        let micros = median_micros(&consent, &places);
        println!("{name:<32}{micros:>8.2} µs");
        slowest = slowest.max(micros);
    }
    if slowest >= BUDGET_MICROS {
        return Err(format!("decide took {slowest:.2} µs").into());
    }
    Ok(())
}

fn filled(rule: Spelling) -> Result<Consent, Box<dyn Error>> {
    let rules: Vec<_> = (0..RULES).map(|n| json!({ "site": rule(n), "level": Level::ALL[n % 5] })).collect();
    let mut consent = Consent::restore(Stored::default(), |_| Some(false));
    consent.apply(Intent::Import(json!({ "rules": rules }).to_string()), 0)?;
    for n in 0..MAX_LIMITS {
        consent.limit(Caller { call: 1, agent: "bench", now: 0 }, format!("limited{n}.com").parse()?, Level::Read)?;
    }
    for tab in 0..50 {
        let address = format!("shared{tab}.com");
        consent.apply(Intent::ShareTab { tab, address, follow: false, terms: Terms::default() }, 0)?;
    }
    Ok(consent)
}

/// The time of one decision, in the median of 21 passes over the places.
fn median_micros(consent: &Consent, places: &[Place]) -> f64 {
    let mut passes: Vec<_> = (0..21)
        .map(|_| {
            let start = Instant::now();
            for place in places {
                black_box(consent.decide(black_box(place), Moment::at(0)));
            }
            start.elapsed()
        })
        .collect();
    passes.sort();
    passes[passes.len() / 2].as_secs_f64() * 1e6 / places.len() as f64
}
