//! The audit trail: what a line says, how lines are chained, and how files are checked against them.

mod chain;
mod entry;
mod queue;
mod verify;

pub use chain::{Head, Line, day_of, is_expired, timestamp};
pub use entry::{Entry, Filter, Kind};
pub use queue::Queue;
pub use verify::{Fault, Verified, Verifier};
