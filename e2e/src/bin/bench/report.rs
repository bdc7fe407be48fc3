//! The results as Markdown tables.

use std::{process::Command, thread};

use tablatch_e2e::{Output, json, repo};

use crate::{
    footprint::Fact,
    measure::{Timing, ms},
    methods::ROUTES,
    tablatch::NAME,
    work::Cell,
};

/// Each row's title, how many times faster than the best peer it should be, and the most tokens
/// that it should take, as a share of the best peer's.
const TARGETS: [(&str, &str, f64, Option<f64>); 6] = [
    ("snapshot", "Default snapshot", 5.0, None),
    ("whole", "Whole-page snapshot", 2.0, Some(0.6)),
    ("click", "Click and see the result", 2.0, None),
    ("todo", "Open, add three, tick one", 2.0, Some(0.5)),
    ("screenshot", "Screenshot", 1.5, None),
    ("shell", "One shell command", 1.0, None),
];
const SNAPSHOT_TOKENS: usize = 2_500;
/// From this many elements a default snapshot should be [`LARGE_SPEEDUP`] times faster.
const LARGE_PAGE: u64 = 15_000;
const LARGE_SPEEDUP: f64 = 20.0;

#[derive(Default)]
pub struct Results {
    pub browser: String,
    pub compared: Vec<Cell>,
    pub methods: Vec<(&'static str, [Timing; 3])>,
    pub facts: Vec<Fact>,
}

/// One piece of work, as each tool did it.
pub struct Row<'a> {
    pub title: String,
    pub ours: &'a Cell,
    pub peers: Vec<&'a Cell>,
    speedup_target: f64,
    token_target: Option<f64>,
}

impl Row<'_> {
    fn best(&self, by: impl Fn(&Timing) -> f64) -> Option<f64> {
        let right = self.peers.iter().filter(|peer| !peer.timing.failed);
        right.map(|peer| by(&peer.timing)).min_by(f64::total_cmp)
    }

    pub fn fastest_peer(&self) -> Option<f64> {
        self.best(Timing::median).filter(|_| !self.ours.timing.failed)
    }

    fn verdicts(&self) -> [String; 2] {
        let ours = &self.ours.timing;
        let speed = self.fastest_peer().map(|best| {
            let (ratio, target) = (best / ours.median(), self.speedup_target);
            format!("{ratio:.1}× ({target}×{})", missed(ratio >= target))
        });
        let fewest = self.best(|timing| timing.tokens as f64);
        let tokens = fewest.filter(|_| ours.tokens > 0).map(|fewest| {
            let share = ours.tokens as f64 / fewest;
            let target = match self.token_target {
                Some(most) => format!(" ({:.0}%{})", most * 100.0, missed(share <= most)),
                None if self.ours.row != "snapshot" => String::new(),
                None => format!(" ({SNAPSHOT_TOKENS} tokens{})", missed(ours.tokens <= SNAPSHOT_TOKENS)),
            };
            format!("{:.*}%{target}", usize::from(share < 0.1), share * 100.0)
        });
        [speed, tokens].map(Option::unwrap_or_default)
    }
}

fn missed(is_met: bool) -> &'static str {
    if is_met { "" } else { ", **missed**" }
}

fn summary(timing: &Timing) -> String {
    let times = format!("{} / {}", ms(timing.median()), ms(timing.p95()));
    match timing.tokens {
        _ if timing.failed => "**wrong**".to_owned(),
        0 => times,
        tokens => format!("{times} / {tokens}"),
    }
}

fn table(legend: &str, head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() {
        return rows;
    }
    let rule = "|---".repeat(head.len());
    format!("\n{legend}\n\n| {} |\n{rule}|\n{rows}", head.join(" | "))
}

impl Results {
    pub fn count_tokens(&mut self) {
        let compared = self.compared.iter_mut().map(|cell| &mut cell.timing);
        let methods = self.methods.iter_mut().map(|(_, timings)| &mut timings[0]);
        let mut timings: Vec<_> = compared.chain(methods).collect();
        let texts = json!(Vec::from_iter(timings.iter().map(|timing| &timing.answer)));
        let mut counter = Command::new("node");
        counter.arg(repo("e2e/fixtures/bench/tokens.js"));
        let counts = Output::of(&mut counter, &texts.to_string()).ok();
        let counts: Vec<usize> = serde_json::from_str(&counts).unwrap();
        timings.iter_mut().zip(counts).for_each(|(timing, count)| timing.tokens = count);
    }

    pub fn we_failed(&self) -> bool {
        let ours = self.compared.iter().filter(|cell| cell.tool == NAME);
        let methods = self.methods.iter().flat_map(|(_, timings)| timings);
        ours.map(|cell| &cell.timing).chain(methods).any(|timing| timing.failed)
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let rows = TARGETS.into_iter().flat_map(|(row, title, speedup, token_target)| {
            let cells = self.compared.iter().filter(move |cell| cell.row == row);
            let (ours, peers): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.tool == NAME);
            ours.into_iter().map(move |ours| Row {
                title: format!("{title}: {}", ours.page),
                ours,
                peers: peers.iter().copied().filter(|peer| peer.page == ours.page).collect(),
                speedup_target: match (row, ours.elements) {
                    ("snapshot", LARGE_PAGE..) => LARGE_SPEEDUP,
                    _ => speedup,
                },
                token_target,
            })
        });
        rows.collect()
    }

    pub fn tables(&self) -> String {
        let cores = thread::available_parallelism().unwrap();
        let mut tools: Vec<_> = self.compared.iter().map(|cell| cell.tool).collect();
        tools.dedup();
        let rows = self.rows();
        let compared = rows.iter().map(|row| {
            let cell = |tool: &&str| {
                let mut cells = row.peers.iter().chain([&row.ours]);
                cells.find(|cell| cell.tool == *tool).map_or(String::new(), |cell| summary(&cell.timing))
            };
            let lead = [row.title.clone(), row.ours.elements.to_string()];
            lead.into_iter().chain(tools.iter().map(cell)).chain(row.verdicts()).collect()
        });
        let facts = self.facts.iter().map(|fact| {
            let target = format!("{}{}", fact.target, missed(fact.is_met));
            vec![fact.name.to_owned(), fact.value.clone(), target]
        });
        let methods = self.methods.iter().map(|(method, timings)| {
            let times = timings.iter().map(|timing| match timing.failed {
                true => summary(timing),
                false => [timing.first, timing.median(), timing.p95()].map(ms).join(" / "),
            });
            let tokens = timings[0].tokens.to_string();
            [format!("`{method}`")].into_iter().chain(times).chain([tokens]).collect()
        });
        [
            format!("{} on {cores} cores.\n", self.browser),
            table(
                "Median ms / p95 ms / o200k tokens. Each ratio is against the best peer on its row, with the target in brackets.",
                &[&["Work", "Elements"], &tools[..], &["Faster by", "Tokens"]].concat(),
                compared,
            ),
            table("Tablatch alone.", &["Measure", "Result", "Target"], facts),
            table(
                "Each method, in ms: the first call on a page / the median of repeated calls / their p95.",
                &[&["Method"], &ROUTES[..], &["Tokens"]].concat(),
                methods,
            ),
        ]
        .concat()
    }
}
