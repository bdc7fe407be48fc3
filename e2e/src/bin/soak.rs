//! `./dev soak [--commands N] [--agents N] [--seed N] [--fault-every N]`: agents at work while the
//! relay, the worker and tabs are killed. The fixture site's record is the judge.

use std::{
    collections::{BTreeMap, HashMap},
    env,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use tablatch_e2e::{Reply, Rig, Value, json, memory_kb, until};

const TIMEOUT_MS: u64 = 20_000;
/// The relay's second of grace, and time for a busy machine to schedule us.
const LATE: Duration = Duration::from_millis(TIMEOUT_MS + 3_000);

/// Each press reports which agent's page it was on, and what the field held.
const PAGE: &str = r#"<title>Soak</title><label>Note <input></label>
<button onclick="navigator.sendBeacon('/pressed' + location.search, document.querySelector('input').value); this.nextSibling.textContent++">Send</button><output>0</output>"#;

fn option(name: &str, default: u64) -> u64 {
    env::args().skip_while(|arg| arg != name).nth(1).map_or(default, |value| value.parse().expect("a number"))
}

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, sides: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z ^ (z >> 31)) % sides
    }
}

struct Soak {
    rig: Rig,
    commands: u64,
    sent: AtomicU64,
    outcomes: Mutex<BTreeMap<String, u64>>,
    /// Each click's note, and its outcome.
    clicks: Mutex<Vec<(String, String)>>,
}

impl Soak {
    fn running(&self) -> bool {
        self.sent.load(Relaxed) < self.commands
    }

    fn wait_for(&self, sent: u64) {
        while self.sent.load(Relaxed) < sent.min(self.commands) {
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// A call that finds the relay down, or loses it, has the outcome `relay_down`.
    fn call(&self, agent: &tablatch_e2e::Agent, method: &str, params: Value) -> (String, Option<Reply>) {
        let started = Instant::now();
        let reply = agent.try_rpc(method, params).ok();
        assert!(started.elapsed() < LATE, "{method} was answered after {:?}", started.elapsed());
        let outcome = reply.as_ref().map_or("relay_down", |reply| if reply.ok { "ok" } else { &reply.code }).to_owned();
        assert!(!["internal", "denied", "approval_pending"].contains(&outcome.as_str()), "{method}: {reply:?}");
        *self.outcomes.lock().unwrap().entry(outcome.clone()).or_default() += 1;
        self.sent.fetch_add(1, Relaxed);
        if ["relay_down", "unauthorized"].contains(&outcome.as_str()) {
            until("the relay is back", || agent.try_rpc("status", json!({})).is_ok_and(|reply| reply.ok));
        }
        (outcome, reply)
    }

    fn work(&self, name: &str, mut dice: Dice) {
        let agent = self.rig.agent(name).timeout(TIMEOUT_MS);
        let url = self.rig.url("soak", &format!("/soak?{name}"));
        let (mut has_tab, mut notes) = (false, 0);
        while self.running() {
            let outcome = match dice.below(10) {
                _ if !has_tab => {
                    has_tab = self.call(&agent, "open", json!({ "url": url })).0 == "ok";
                    continue;
                }
                0..4 => {
                    notes += 1;
                    let note = format!("{name}/{notes}");
                    let (filled, _) = self.call(&agent, "fill", json!({ "target": "input", "value": note }));
                    if filled != "ok" {
                        filled
                    } else {
                        let (clicked, _) = self.call(&agent, "click", json!({ "target": "button" }));
                        self.clicks.lock().unwrap().push((note, clicked.clone()));
                        clicked
                    }
                }
                roll => {
                    let (outcome, reply) =
                        self.call(&agent, ["snapshot", "text", "tabs"][roll as usize % 3], json!({}));
                    // A note on an agent's page is always its own.
                    let shown = reply
                        .iter()
                        .flat_map(|reply| reply.text.split(['"', ' ']))
                        .find(|word| word.starts_with("agent") && word.contains('/'));
                    assert!(
                        shown.is_none_or(|note| note.starts_with(&format!("{name}/"))),
                        "{name} read another's tab: {reply:?}"
                    );
                    outcome
                }
            };
            has_tab = outcome != "no_tab";
        }
    }

    /// Breaks something every so many commands until `end`, and counts what it broke.
    fn break_things(&self, every: u64, mut dice: Dice, end: u64) -> BTreeMap<&'static str, u64> {
        let mut faults = BTreeMap::new();
        for turn in 0.. {
            let next = self.sent.load(Relaxed) + every / 2 + dice.below(every);
            if next > end && turn >= 3 {
                break;
            }
            self.wait_for(next);
            // The first three turns make sure that a short run has every kind.
            let fault = ["relay", "worker", "tab"][if turn < 3 { turn } else { dice.below(3) as usize }];
            match fault {
                "relay" => self.rig.relay.restart(),
                "worker" => self.rig.browser.stop_worker(),
                _ => {
                    let tabs: Vec<_> = self
                        .rig
                        .browser
                        .tabs()
                        .into_iter()
                        .filter(|tab| tab["url"].to_string().contains("/soak"))
                        .collect();
                    let victim = tabs.get(dice.below(tabs.len().max(1) as u64) as usize);
                    victim.map(|tab| {
                        self.rig.browser.pipe().call("Target.closeTarget", json!({ "targetId": tab["targetId"] }))
                    });
                }
            }
            *faults.entry(fault).or_default() += 1;
        }
        faults
    }

    /// The memory, in kB, of the relay and of the extension's process.
    fn memory(&self) -> [u64; 2] {
        let resident = |pid| memory_kb(pid, "VmRSS");
        [
            resident(self.rig.relay.describe()["pid"].as_u64().unwrap()),
            self.rig.browser.extension_pids().into_iter().map(resident).sum(),
        ]
    }

    fn crowd(&self, agents: u64, seed: u64, meanwhile: impl FnOnce()) {
        thread::scope(|scope| {
            for n in 0..agents {
                scope.spawn(move || self.work(&format!("agent{n}"), Dice(seed << 16 | n)));
            }
            meanwhile();
        });
    }
}

fn main() {
    let (commands, agents, seed) = (option("--commands", 20_000), option("--agents", 16), option("--seed", 1));
    // A failed check in one thread must end the others.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1)
    }));

    let rig = Rig::with_rules(&[("soak.localhost", "act"), ("closed.localhost", "deny")]);
    rig.site.page("/soak", PAGE);
    rig.site.page("/pressed", "");
    let soak = Soak { rig, commands, sent: 0.into(), outcomes: Mutex::default(), clicks: Mutex::default() };
    let (rig, started) = (&soak.rig, Instant::now());

    // A restart hides a leak, so the last half runs undisturbed and memory is read across it.
    let mut memory = Vec::new();
    soak.crowd(agents, seed, || {
        println!("killed: {:?}", soak.break_things(option("--fault-every", 250), Dice(seed), commands / 2));
        for eighths in [5, 8] {
            soak.wait_for(commands * eighths / 8);
            memory.push(soak.memory());
        }
    });
    println!(
        "{commands} commands from {agents} agents in {:.0?}, seed {seed}: {:?}",
        started.elapsed(),
        soak.outcomes.lock().unwrap()
    );

    let mut presses = HashMap::<String, u64>::new();
    for hit in rig.site.hits_at("/pressed") {
        assert!(
            hit.body.starts_with(&format!("{}/", hit.query)),
            "the note {:?} was sent from the tab of {}",
            hit.body,
            hit.query
        );
        *presses.entry(hit.body).or_default() += 1;
    }
    let clicks = soak.clicks.lock().unwrap();
    for (note, outcome) in clicks.iter() {
        let allowed = match outcome.as_str() {
            "ok" => 1..=1,
            "outcome_unknown" | "relay_down" => 0..=1,
            _ => 0..=0,
        };
        let count = presses.remove(note).unwrap_or(0);
        assert!(allowed.contains(&count), "the click for {note} was answered {outcome} and happened {count} times");
    }
    assert!(presses.is_empty(), "presses that no one asked for: {presses:?}");
    let done = clicks.iter().filter(|click| click.1 == "ok").count();
    assert!(done * 2 > clicks.len(), "only {done} of {} clicks worked", clicks.len());
    println!("{} clicks: none twice, none in another agent's tab, none against its reply", clicks.len());

    println!("{}", rig.ok("audit", json!({ "verify": true })).text);
    rig.ok("policy", json!({ "site": "soak.localhost" })).has("act");
    rig.rpc("open", json!({ "url": rig.url("closed", "/") })).fails("denied");

    for (part, name, slack_kb) in [(0, "relay", 4_000), (1, "extension", 60_000)] {
        let (before, after) = (memory[0][part], memory[1][part]);
        println!("{name}: {before} kB, then {after} kB");
        assert!(after < before + slack_kb, "the {name}'s memory grew");
    }
}
