//! The state that the popup draws, and its wording of levels and requests.

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

use super::Standing;
use crate::{TabId, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub status: Status,
    pub paused: bool,
    pub read_only: bool,
    pub debugger: bool,
    pub default: Level,
    pub rule_count: usize,
    /// Changes whenever the rules do.
    pub rules_revision: u64,
    /// Why the stored rules or settings cannot be read.
    pub damage: Option<String>,
    pub tab: Option<TabView>,
    /// Oldest first, so that a new one moves no other.
    pub prompts: Vec<PromptView>,
    pub handovers: Vec<HandoverView>,
    pub grants: Vec<GrantView>,
    pub limits: Vec<LimitView>,
}

/// What the worker knows beside the policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub connected: bool,
    /// Why the link is down, if that is known.
    pub link_problem: Option<String>,
    pub browser_name: String,
    /// No agent has sent a command yet.
    pub first_run: bool,
    /// The agents heard from lately, and when.
    pub agents: Vec<(String, Time)>,
    /// What could not be written, such as the audit trail on a full disk.
    pub troubles: Vec<String>,
    /// Changes whenever the audit trail grows.
    pub activity_revision: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TabView {
    pub id: TabId,
    pub title: String,
    /// Denied sites are blocked here, since an agent has acted and the person has not taken it back.
    pub held: bool,
    /// None on a page that no agent can reach.
    pub site: Option<SiteView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteView {
    pub standing: Standing,
    /// The pattern that the level control sets, and the level that the rules alone give.
    pub pattern: String,
    pub lasting: Level,
    /// Why a share would change nothing here.
    pub unshareable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PromptView {
    pub id: u64,
    pub agents: Vec<String>,
    /// An agent's name and its own words.
    pub reason: Option<(String, String)>,
    pub asks: Asks,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Asks {
    Access(Vec<WantedView>),
    Upload { origin: String, field: String, files: Vec<String> },
    Secret { origin: String, field: String },
    Handover { origin: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WantedView {
    pub origin: String,
    pub level: Level,
    /// Where the request arose, or why a yes would not be enough.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HandoverView {
    pub tab: TabId,
    pub title: String,
    pub agent: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GrantView {
    pub id: u64,
    pub what: String,
    /// Shorter words for a share, where its own tab is meant.
    pub here: Option<String>,
    pub level: Level,
    pub until: Option<Time>,
    pub once: bool,
    /// The tab that is shared, if it is one.
    pub tab: Option<TabId>,
    pub everything: bool,
    /// Its tab is on another origin for now.
    pub asleep: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LimitView {
    pub site: String,
    pub level: Level,
    pub agent: String,
}

/// What a level means, as a sentence without its full stop.
pub fn plain_words(level: Level) -> String {
    match level {
        Level::Deny => "Agents can do nothing".to_owned(),
        Level::Ask => "Agents must ask you first".to_owned(),
        _ => format!("Agents may {}", powers(level)),
    }
}

fn powers(level: Level) -> &'static str {
    match level {
        Level::Full => "read, click, type and run scripts",
        Level::Act => "read, click and type",
        _ => "read pages",
    }
}

impl PromptView {
    /// As in "claude wants to read pages".
    pub fn headline(&self) -> String {
        let wants = if self.agents.len() > 1 { "want" } else { "wants" };
        format!("{} {wants} {}", self.agents.join(", "), self.asks.wish())
    }
}

impl Asks {
    pub fn wish(&self) -> String {
        match self {
            Self::Access(sites) => {
                let highest = sites.iter().map(|site| site.level).max();
                format!("to {}", powers(highest.unwrap_or(Level::Read)))
            }
            Self::Upload { files, .. } if files.len() == 1 => "to upload a file".to_owned(),
            Self::Upload { .. } => "to upload files".to_owned(),
            Self::Secret { .. } => "to type into a secret field".to_owned(),
            Self::Handover { .. } => "you to take over".to_owned(),
        }
    }

    pub fn origins(&self) -> Vec<&str> {
        match self {
            Self::Access(sites) => sites.iter().map(|site| &*site.origin).collect(),
            Self::Upload { origin, .. } | Self::Secret { origin, .. } | Self::Handover { origin } => vec![origin],
        }
    }
}
