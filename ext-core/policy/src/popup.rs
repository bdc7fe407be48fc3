//! What the popup and the service worker say to each other, as JSON text over a port.
//!
//! The popup shows what it is sent and reports what the person pressed. Sites cross as text, so
//! that it needs no URL parser and holds no policy.

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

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
        Self {
            level: Level::Act,
            seconds: None,
            frames: false,
        }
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
    Upload {
        origin: String,
        field: String,
        files: Vec<String>,
    },
    Secret {
        origin: String,
        field: String,
    },
    Handover {
        origin: String,
    },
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
        let wants = if self.agents.len() > 1 {
            "want"
        } else {
            "wants"
        };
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
            Self::Upload { origin, .. }
            | Self::Secret { origin, .. }
            | Self::Handover { origin } => vec![origin],
        }
    }
}
