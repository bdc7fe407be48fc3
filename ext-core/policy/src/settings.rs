//! The switches and limits, which outlast the browser run.

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

use crate::Pattern;

pub const MAX_LIMITS: usize = 100;
const VERSION: u32 = 1;

/// A ceiling that an agent set. It binds every agent until the person removes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    pub site: Pattern,
    pub level: Level,
    pub agent: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    version: u32,
    pub paused: bool,
    pub read_only: bool,
    /// Whether `chrome.debugger` may attach.
    pub debugger: bool,
    pub limits: Vec<Limit>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { version: VERSION, paused: false, read_only: false, debugger: true, limits: Vec::new() }
    }
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self, String> {
        let settings: Self = serde_json::from_str(text).map_err(|error| format!("{error}."))?;
        if settings.version != VERSION {
            return Err(format!("They have version {}; this Tablatch reads version {VERSION}.", settings.version));
        }
        Ok(settings)
    }
}
