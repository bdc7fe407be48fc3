//! What Tablatch costs apart from the work: its overheads, its size, and how it shares two cores.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use tablatch_e2e::{Agent, Site, json};

use crate::{
    Options,
    measure::{Timing, expect, fresh_word, ms},
    tablatch::Tablatch,
    work::{COUNTER, HOST, Tool},
};

const AGENTS: usize = 8;
const WINDOW: Duration = Duration::from_secs(4);

pub struct Fact {
    pub name: &'static str,
    pub value: String,
    pub target: &'static str,
    pub is_met: bool,
}

pub fn run(tablatch: &Tablatch, site: &Site, options: &Options) -> Vec<Fact> {
    let mut facts = Vec::new();
    if options.wants("agents") {
        facts.push(throughput(tablatch, site));
    }
    if options.wants("footprint") {
        facts.extend([round_trip(tablatch), injected(tablatch, site), size(tablatch)]);
        facts.extend(at_rest(tablatch).into_iter().flatten());
        facts.push(worker_start(tablatch));
    }
    facts
}

fn timed(name: &'static str, timing: &Timing, target: &'static str, most_ms: f64) -> Fact {
    Fact {
        name,
        value: format!("{} ms (p95 {})", ms(timing.median()), ms(timing.p95())),
        target,
        is_met: timing.median() < most_ms,
    }
}

/// Each agent sets a word in its own tab, clicks, and must see that word.
fn throughput(tablatch: &Tablatch, site: &Site) -> Fact {
    let agents = [(); AGENTS].map(|()| tablatch.relay.agent(&fresh_word()));
    let work = |agent: &Agent| {
        let word = fresh_word();
        agent.ok("eval", json!({ "code": format!("window.word = '{word}'") }));
        expect(&agent.ok("click", json!({ "target": "button" })).text, &word);
        expect(&agent.ok("snapshot", json!({})).text, &word);
    };
    for agent in &agents {
        agent.ok("open", json!({ "url": site.url(HOST, COUNTER) }));
        work(agent);
    }
    let rate = |agents: &[Agent]| {
        let start = Instant::now();
        let rounds = |agent| (0..).take_while(|_| start.elapsed() < WINDOW).map(|_| work(agent)).count();
        let rounds: usize = thread::scope(|scope| {
            let threads: Vec<_> = agents.iter().map(|agent| scope.spawn(|| rounds(agent))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        3.0 * rounds as f64 / start.elapsed().as_secs_f64()
    };
    let (one, all) = (rate(&agents[..1]), rate(&agents));
    for agent in &agents {
        agent.ok("close", json!({}));
    }
    Fact {
        name: "Eight agents on eight tabs",
        value: format!("{all:.0} calls/s against {one:.0} for one: {:.1}×", all / one),
        target: "1.5×",
        is_met: all >= 1.5 * one,
    }
}

fn round_trip(tablatch: &Tablatch) -> Fact {
    let agent = tablatch.relay.agent("bench");
    let timing = Timing::of(1_000, |clock| clock.time(|| agent.ok("status", json!({}))).text);
    timed("Round trip, HTTP to the worker and back", &timing, "under 1 ms", 1.0)
}

/// From a message that wakes the stopped worker to its first answer.
fn worker_start(tablatch: &Tablatch) -> Fact {
    let browser = tablatch.browser();
    // The popup would reconnect by itself and wake the worker too soon. This page is hung up on.
    let waker = browser.pipe().open_extension("manifest.json", true).unwrap();
    let wake = "new Promise((woken) => chrome.runtime.connect({ name: 'popup:' }).onDisconnect.addListener(() => woken(true)))";
    let timing = Timing::of(9, |clock| {
        browser.stop_worker();
        tablatch.relay.wait_for_browsers(0);
        clock.time(|| waker.eval(wake)).unwrap();
        tablatch.relay.wait_for_browsers(1);
        String::new()
    });
    timed("Worker start", &timing, "under 50 ms", 50.0)
}

fn injected(tablatch: &Tablatch, site: &Site) -> Fact {
    let (browser, agent) = (tablatch.browser(), tablatch.relay.agent("bench"));
    let page = browser.open(&site.url("unshared", COUNTER));
    agent.ok("tabs", json!({}));
    let refused = agent.timeout(200).rpc("snapshot", json!({ "tab": "active" }));
    refused.fails("approval_pending");
    let events = browser.events();
    page.cdp("Runtime.enable", json!({}));
    let worlds = events.try_iter().filter(|event| event["method"] == "Runtime.executionContextCreated");
    // The page's own world is the first.
    let count = worlds.count() - 1;
    page.close();
    Fact { name: "Scripts in a page that no agent may read", value: count.to_string(), target: "0", is_met: count == 0 }
}

fn size(tablatch: &Tablatch) -> Fact {
    let wasm = tablatch.relay.extension().join("worker_bg.wasm");
    let bytes = fs::metadata(wasm).unwrap().len();
    Fact {
        name: "Worker Wasm",
        value: format!("{} kB", bytes / 1_000),
        target: "under 1 MB",
        is_met: bytes < 1_000_000,
    }
}

/// The relay after all the work so far, with the browser connected. It needs Linux's `/proc`.
fn at_rest(tablatch: &Tablatch) -> Option<[Fact; 2]> {
    let process = Path::new("/proc").join(tablatch.relay.describe()["pid"].to_string());
    let number = |text: &str| text.split_whitespace().next()?.parse::<f64>().ok();
    let nanoseconds = || {
        let threads = fs::read_dir(process.join("task")).ok()?.flatten();
        let stats = threads.filter_map(|it| fs::read_to_string(it.path().join("schedstat")).ok());
        Some(stats.filter_map(|stat| number(&stat)).sum::<f64>())
    };
    // The time of a thread that ends drops out of the sum, so the last calls' threads go first.
    thread::sleep(WINDOW / 2);
    let before = nanoseconds()?;
    thread::sleep(WINDOW);
    let percent = (nanoseconds()? - before).max(0.0) / WINDOW.as_nanos() as f64 * 100.0;
    let status = fs::read_to_string(process.join("status")).ok()?;
    let megabytes = number(status.split_once("VmRSS:")?.1)? * 1_024.0 / 1e6;
    Some([
        Fact {
            name: "Idle relay, resident memory",
            value: format!("{megabytes:.1} MB"),
            target: "under 10 MB",
            is_met: megabytes < 10.0,
        },
        Fact {
            name: "Idle relay, share of a core",
            value: format!("{percent:.2}%"),
            target: "under 0.5%",
            is_met: percent < 0.5,
        },
    ])
}
