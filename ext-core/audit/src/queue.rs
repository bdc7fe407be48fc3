//! Entries on their way to storage. A flood of refusals is folded here into counts.

use std::collections::VecDeque;

use crate::{Entry, Kind};

const WINDOW_MS: u64 = 60_000;
/// Refusals that get a line each in one window.
const SINGLE_REFUSALS: u32 = 200;
/// Different refusals that are counted apart after that.
const FOLDS: usize = 20;
/// Entries held while storage fails.
const CAPACITY: usize = 50_000;

#[derive(Default)]
pub struct Queue {
    ready: VecDeque<Entry>,
    folds: Vec<Entry>,
    window: u64,
    refusals: u32,
    /// Stands for the entries that did not fit.
    lost: Option<Entry>,
}

impl Queue {
    pub fn push(&mut self, entry: Entry) {
        if entry.kind == Kind::Refusal {
            if entry.time.abs_diff(self.window) >= WINDOW_MS {
                self.unfold();
                (self.window, self.refusals) = (entry.time, 0);
            }
            self.refusals = self.refusals.saturating_add(1);
            if self.refusals > SINGLE_REFUSALS {
                return self.fold(entry);
            }
        }
        self.add(entry);
    }

    fn add(&mut self, entry: Entry) {
        // Refusals may take only half of the room.
        let shares = if entry.kind == Kind::Refusal { 2 } else { 1 };
        if self.ready.len() < CAPACITY / shares {
            return self.ready.push_back(entry);
        }
        let lost = self.lost.get_or_insert_with(|| Entry {
            time: entry.time,
            method: "unrecorded".to_owned(),
            outcome: "storage_failed".to_owned(),
            ..Entry::default()
        });
        lost.count += entry.count;
    }

    fn fold(&mut self, mut entry: Entry) {
        if self.folds.len() >= FOLDS && !self.folds.iter().any(|fold| fold.repeats(&entry)) {
            entry = Entry {
                time: entry.time,
                kind: Kind::Refusal,
                method: "various".to_owned(),
                outcome: entry.outcome,
                count: entry.count,
                ..Entry::default()
            };
        }
        match self.folds.iter_mut().find(|fold| fold.repeats(&entry)) {
            Some(fold) => fold.count += entry.count,
            None => self.folds.push(entry),
        }
    }

    pub fn is_folding(&self) -> bool {
        !self.folds.is_empty()
    }

    /// Makes the refusals counted so far ready to store.
    pub fn unfold(&mut self) {
        for fold in std::mem::take(&mut self.folds) {
            self.add(fold);
        }
    }

    /// The entries to store, oldest first. They stay until [`stored`](Self::stored).
    pub fn ready(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.ready.iter()
    }

    /// Forgets the first `count` entries.
    pub fn stored(&mut self, count: usize) {
        self.ready.drain(..count);
        self.ready.extend(self.lost.take());
    }
}
