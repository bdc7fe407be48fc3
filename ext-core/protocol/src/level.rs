//! How far an agent may go on a site.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Each level allows everything that the ones before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Deny,
    Ask,
    Read,
    Act,
    Full,
}

impl Level {
    /// Every level, lowest first.
    pub const ALL: [Self; 5] = [Self::Deny, Self::Ask, Self::Read, Self::Act, Self::Full];

    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Read => "read",
            Self::Act => "act",
            Self::Full => "full",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = String;

    /// Takes a level as a person types it, with capitals or spaces around it.
    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|level| level.name().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("{text:?} is not a level; use deny, ask, read, act or full"))
    }
}
