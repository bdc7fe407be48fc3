//! What the popup and the service worker say to each other, as JSON text over a port.
//!
//! The popup shows what it is sent and reports what the person pressed. Sites cross as text, so
//! that it needs no URL parser and holds no policy.

mod view;

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

pub use self::view::{
    Asks, GrantView, HandoverView, LimitView, PromptView, SiteView, Status, TabView, View, WantedView, plain_words,
};
use crate::{TabId, Time};

/// The port's name is this, then the number of the tab that the popup speaks of, if any.
pub const PORT_PREFIX: &str = "popup:";
/// How many rules one [`Query::Rules`] returns.
pub const RULES_PER_PAGE: usize = 50;

#[derive(Debug, Serialize, Deserialize)]
pub struct ToWorker {
    /// The reply repeats it.
    pub id: u32,
    pub message: Message,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Intent(Intent),
    Query(Query),
    Activity(ActivityFilter),
    Rename(String),
    /// Ends the agents' hold on a tab.
    TakeBack(TabId),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPopup {
    /// Sent on connecting and after each change.
    View(Box<View>),
    Reply {
        id: u32,
        result: Result<Outcome, String>,
    },
}

/// A change that the person asks for. Nothing else loosens the policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Intent {
    Answer {
        prompt: u64,
        answer: Answer,
    },
    SetRule {
        site: String,
        level: Level,
    },
    /// The first screen's control: sets the rule and ends the tab's grants that would outdo it.
    SetSite {
        tab: TabId,
        address: String,
        level: Level,
    },
    RemoveRule {
        site: String,
    },
    SetDefault(Level),
    Import(String),
    /// `address` is what the person saw when they pressed, should the tab have moved since.
    ShareTab {
        tab: TabId,
        address: String,
        follow: bool,
        terms: Terms,
    },
    ShareEverything {
        agent_tabs: bool,
        terms: Terms,
    },
    Revoke {
        grant: u64,
    },
    RemoveLimit {
        site: String,
    },
    Switch(Switch, bool),
    HandBack {
        tab: TabId,
    },
    /// Gives up stored rules or settings that cannot be read.
    DiscardDamaged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// Also the yes to a confirmation or a handover.
    Once,
    Hour,
    Run,
    Always,
    Decline,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Switch {
    Pause,
    ReadOnly,
    Debugger,
}

/// What a share allows, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub level: Level,
    /// None until the browser closes.
    pub seconds: Option<u32>,
    /// Take in the frames of other origins.
    pub frames: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self { level: Level::Act, seconds: None, frames: false }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    Rules {
        search: String,
        page: usize,
    },
    /// What a new tab at this address would get, and why.
    Test(String),
    Preview(String),
    Export,
    /// The stored text that cannot be read.
    Damaged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Done,
    /// A pattern as it was stored, a file, or a sentence.
    Text(String),
    Rules(RulePage),
    Test(Standing),
    Preview(Preview),
    Activity(Vec<Activity>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RulePage {
    pub rows: Vec<RuleRow>,
    /// How many rules the search finds.
    pub found: usize,
    /// The page asked for, or the last if there are fewer.
    pub page: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleRow {
    pub site: String,
    pub level: Level,
    pub may_ask: bool,
    pub warning: Option<String>,
}

/// What an import would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub added: usize,
    pub changed: usize,
    pub unchanged: usize,
    pub repeats: usize,
    /// The default before and after, if it changes.
    pub default: Option<(Level, Level)>,
    /// The first changes, highest level first, each with the level that it replaces.
    pub rows: Vec<(RuleRow, Option<Level>)>,
}

/// A site's level and what decided it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// Without its query and fragment.
    pub address: String,
    pub origin: String,
    pub level: Level,
    pub why: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActivityFilter {
    /// Matches the agent, the method and the site.
    pub search: String,
    pub kind: ActivityKind,
    pub last: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActivityKind {
    #[default]
    All,
    Commands,
    Refusals,
    Changes,
}

/// One line of the audit trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub time: Time,
    pub agent: String,
    pub method: String,
    pub site: String,
    pub outcome: String,
    pub refused: bool,
    pub decided: String,
    pub ms: Option<u64>,
}
