//! Starts a Chromium and speaks to it over its debugging pipe, for `tablatch launch` and the tests.
//!
//! No other program can reach a pipe, and the browser quits when the pipe closes, so it never
//! outlives whoever started it.

mod find;
mod pipe;
mod popup;

pub use find::find_browser;
pub use pipe::{Pipe, Tab, is_root};
