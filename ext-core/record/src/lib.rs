//! What a tab logs and requests.
//!
//! The debugger reports on a whole tab, so each event is first traced to the frame that made it.
//! That [`Source`] is judged twice: to keep the entry, and again to show it.

pub mod cdp;
pub mod console;
mod frames;
pub mod network;
mod recorder;
mod source;

pub use recorder::{Mark, Params, Recorder};
pub use source::{Judge, Source};

/// How much of a list one reply holds, in bytes.
const REPLY_BUDGET: usize = 8_000;
/// Longer addresses are cut when they are kept.
const MAX_URL_CHARS: usize = 2_000;
/// The debugger's session for a frame or worker in another process; `None` for the tab's own.
pub type Session = Option<String>;
