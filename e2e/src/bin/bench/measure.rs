//! Timing one piece of work.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// Slow work stops after this long, once it has run [`LEAST_RUNS`] times.
const BUDGET: Duration = Duration::from_secs(5);
const LEAST_RUNS: usize = 3;

/// A word that no earlier run has used. A right answer holds it, so a cached one cannot pass.
pub fn fresh_word() -> String {
    static USED: AtomicU32 = AtomicU32::new(1_000);
    format!("zq{}", USED.fetch_add(1, Relaxed))
}

#[derive(Clone, Default)]
pub struct Timing {
    /// In milliseconds, like the rest.
    pub first: f64,
    /// The runs after the first, fastest first.
    repeated: Vec<f64>,
    /// All that the agent read in the last run.
    pub answer: String,
    pub tokens: usize,
    /// An answer was wrong, or the tool failed.
    pub failed: bool,
}

/// Times the part of a run that is the tool's.
#[derive(Default)]
pub struct Clock(Duration);

impl Clock {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0 += start.elapsed();
        result
    }
}

impl Timing {
    /// `run` returns what the agent read, and panics if that is wrong.
    pub fn of(runs: usize, mut run: impl FnMut(&mut Clock) -> String) -> Self {
        let (start, mut timing, mut times) = (Instant::now(), Self::default(), Vec::new());
        while times.len() <= runs && (times.len() <= LEAST_RUNS || start.elapsed() < BUDGET) {
            let mut clock = Clock::default();
            let Ok(answer) = catch_unwind(AssertUnwindSafe(|| run(&mut clock))) else {
                timing.failed = true;
                return timing;
            };
            timing.answer = answer;
            times.push(clock.0.as_secs_f64() * 1e3);
        }
        timing.first = times.remove(0);
        times.sort_by(f64::total_cmp);
        timing.repeated = times;
        timing
    }

    /// Takes in another round of the same work.
    pub fn add(&mut self, other: Self) {
        self.repeated.extend(other.repeated);
        self.repeated.sort_by(f64::total_cmp);
        self.failed |= other.failed;
    }

    /// By nearest rank.
    fn percentile(&self, percent: usize) -> f64 {
        let rank = (self.repeated.len() * percent).div_ceil(100);
        self.repeated.get(rank.saturating_sub(1)).map_or(f64::NAN, |ms| *ms)
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    pub fn p95(&self) -> f64 {
        self.percentile(95)
    }
}

/// Milliseconds, with a decimal while it matters.
pub fn ms(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 10.0))
}

#[track_caller]
pub fn expect(answer: &str, wanted: &str) {
    assert!(answer.contains(wanted), "{wanted:?} is not in:\n{answer:.1500}");
}
