//! Checks the relay's files against the chain that the extension holds.
//!
//! Whoever can edit a file can also recompute the hashes after the edit. So each line is compared
//! with the extension's own, which names the very line that was touched.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    Head, Line,
    chain::{DAY_MS, day_of, hash, is_expired},
};

/// `at` counts a file's lines from 1; `n` is a line's number in the chain.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{file} line {at} (entry {n}) has been edited")]
    Edited { file: String, at: usize, n: u64 },
    #[error("{file} line {at} (entry {n}) has been removed or moved")]
    Removed { file: String, at: usize, n: u64 },
    #[error("{file} has been truncated: line {at} (entry {n}) is missing or cut short")]
    Truncated { file: String, at: usize, n: u64 },
    #[error("{file} line {at} has been added: the extension did not write it there")]
    Added { file: String, at: usize },
    #[error("{file} has been removed; it began with entry {n}")]
    Missing { file: String, n: u64 },
    #[error("the extension's own copy is damaged at entry {n}")]
    Damaged { n: u64 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    pub lines: usize,
    pub files: usize,
}

#[derive(Deserialize)]
struct Link {
    n: u64,
    prev: String,
}

/// Takes the extension's lines with [`know`](Self::know), then each file with [`check`](Self::check).
pub struct Verifier {
    browser: String,
    now: u64,
    /// The number and hash of each line, by day.
    days: BTreeMap<String, Vec<(u64, [u8; 32])>>,
    last: Option<Head>,
    verified: Verified,
}

impl Verifier {
    pub fn new(browser: &str, now: u64) -> Self {
        Self { browser: browser.to_owned(), now, days: BTreeMap::new(), last: None, verified: Verified::default() }
    }

    /// Takes the extension's next line. The files must hold it if it was `delivered`.
    pub fn know(&mut self, line: &Line, delivered: bool) -> Result<(), Fault> {
        let (n, hash) = (line.entry.n, hash(&line.text));
        let link = serde_json::from_str::<Link>(&line.text).map_err(|_| Fault::Damaged { n })?;
        let head = Head { n, hash: hex::encode(hash) };
        if let Some(last) = self.last.replace(head)
            && (last.n + 1, &last.hash) != (link.n, &link.prev)
        {
            return Err(Fault::Damaged { n: last.n });
        }
        if delivered && !is_expired(line.entry.time, self.now) {
            let day = self.days.entry(day_of(line.entry.time)).or_default();
            day.push((n, hash));
        }
        Ok(())
    }

    pub fn check(&mut self, name: &str, text: &str) -> Result<(), Fault> {
        let day = name.get(..10).unwrap_or(name);
        if is_past(day, self.now) {
            return Ok(());
        }
        let known = self.days.remove(day).unwrap_or_default();
        let mut lines = text.split_inclusive('\n').peekable();
        for (index, &(n, expected)) in known.iter().enumerate() {
            let is_expected = |line: &&str| hash(line.trim_end_matches('\n')) == expected;
            let line = lines.next().filter(|line| line.ends_with('\n'));
            if line.as_ref().is_some_and(is_expected) {
                continue;
            }
            let (file, at) = (name.to_owned(), index + 1);
            let is_later = |line: &str| {
                let line = hash(line.trim_end_matches('\n'));
                known[at..].iter().any(|(_, later)| *later == line)
            };
            return Err(match line {
                None => Fault::Truncated { file, at, n },
                Some(line) if is_later(line) => Fault::Removed { file, at, n },
                Some(_) if lines.peek().is_some_and(is_expected) => Fault::Added { file, at },
                Some(_) => Fault::Edited { file, at, n },
            });
        }
        if lines.next().is_some() {
            return Err(Fault::Added { file: name.to_owned(), at: known.len() + 1 });
        }
        self.verified.lines += known.len();
        self.verified.files += 1;
        Ok(())
    }

    /// Fails if a file was never shown, or the lines known do not end at `head`.
    pub fn finish(self, head: &Head) -> Result<Verified, Fault> {
        if self.last.as_ref().is_some_and(|last| last != head) {
            return Err(Fault::Damaged { n: head.n });
        }
        // The oldest file may have expired since the check began.
        let mut unseen = self.days.iter();
        match unseen.find(|(day, _)| !is_past(day, self.now + DAY_MS)) {
            Some((day, lines)) => Err(Fault::Missing { file: format!("{day}.{}.jsonl", self.browser), n: lines[0].0 }),
            None => Ok(self.verified),
        }
    }
}

fn is_past(day: &str, now: u64) -> bool {
    humantime::parse_rfc3339(&format!("{day}T00:00:00Z"))
        .ok()
        .and_then(|start| start.duration_since(std::time::UNIX_EPOCH).ok())
        .is_some_and(|start| is_expired(start.as_millis() as u64, now))
}
