//! The queue of questions for the person, kept short however often agents ask.

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

use super::{Caller, Confirmation, MINUTE, drop_where};
use crate::{Place, Site, TabId, Time, one_line};

const MAX_PROMPTS: usize = 10;
const MAX_AGENTS: usize = 4;
/// How long a prompt stays after an agent last asked.
const PROMPT_KEPT: Time = 30 * MINUTE;
/// How long a no holds without the person being asked again.
pub(super) const QUIET: Time = 10 * MINUTE;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Prompts {
    last_id: u64,
    open: Vec<Prompt>,
    declined: Vec<(Topic, Time)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Prompt {
    /// A prompt that comes to ask for more is a new one, so a yes to the old one misses it.
    pub id: u64,
    pub agents: Vec<String>,
    pub reason: Option<(String, String)>,
    pub subject: Subject,
    pub until: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Subject {
    Access(Vec<Wanted>),
    /// Never stored: it holds the digest of a secret.
    #[serde(skip)]
    Confirm {
        call: u64,
        confirmation: Box<Confirmation>,
    },
    Handover {
        tab: TabId,
        site: Site,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Wanted {
    pub place: Place,
    pub level: Level,
}

/// What a no was about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Topic {
    Access { origin: String, level: Level },
    Field { document: String, field: String },
    Handover(TabId),
}

impl Topic {
    /// A no to a level is a no to those above it.
    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Access { origin, level }, Self::Access { origin: asked, level: wanted }) => {
                origin == asked && level <= wanted
            }
            _ => self == other,
        }
    }
}

impl Wanted {
    pub fn topic(&self) -> Topic {
        Topic::Access { origin: self.place.site.origin(), level: self.level }
    }

    fn same_origin(&self, other: &Self) -> bool {
        self.place.site.same_origin(&other.place.site)
    }
}

impl Prompt {
    fn sites(&self) -> &[Wanted] {
        match &self.subject {
            Subject::Access(sites) => sites,
            _ => &[],
        }
    }

    /// Notes that the caller asks this too. The first reason stays, so that a retry changes nothing.
    fn join(&mut self, caller: Caller, reason: Option<&str>) -> bool {
        self.until = caller.now + PROMPT_KEPT;
        let name = caller.name();
        let reason = reason.map(|reason| one_line(reason, 300)).filter(|reason| !reason.is_empty());
        let explains = self.reason.is_none() && reason.is_some();
        if explains {
            self.reason = reason.map(|reason| (name.clone(), reason));
        }
        let is_new = self.agents.len() < MAX_AGENTS && !self.agents.contains(&name);
        if is_new {
            self.agents.push(name);
        }
        explains || is_new
    }
}

/// What came of asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asked {
    Changed,
    Already,
    QueueFull,
}

impl Prompts {
    /// Numbers prompts and grants alike.
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn iter(&self) -> impl Iterator<Item = &Prompt> {
        self.open.iter()
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Prompt) -> bool) -> bool {
        drop_where(&mut self.open, unwanted)
    }

    pub fn add(&mut self, caller: Caller, subject: Subject, reason: Option<&str>) -> Asked {
        if self.open.len() >= MAX_PROMPTS {
            return Asked::QueueFull;
        }
        let mut prompt = Prompt { id: self.next_id(), agents: Vec::new(), reason: None, subject, until: 0 };
        prompt.join(caller, reason);
        self.open.push(prompt);
        Asked::Changed
    }

    /// Joins the caller to the prompts that `same` picks, if there are any.
    pub fn join(&mut self, caller: Caller, reason: Option<&str>, same: impl Fn(&Prompt) -> bool) -> Option<Asked> {
        let prompts = self.open.iter_mut().filter(|prompt| same(prompt));
        let changed = prompts.map(|prompt| prompt.join(caller, reason)).reduce(|a, b| a | b)?;
        Some(if changed { Asked::Changed } else { Asked::Already })
    }

    /// Asks for the sites in one prompt. An origin stands in the queue once, at the highest level
    /// that anyone wants.
    pub fn ask_access(&mut self, caller: Caller, mut sites: Vec<Wanted>, reason: Option<&str>) -> Asked {
        let pending = |wanted: &Wanted| {
            let mut queued = self.open.iter().flat_map(Prompt::sites);
            queued.find(|other| other.same_origin(wanted)).map(|other| other.level)
        };
        let is_asked = |other: &Wanted, sites: &[Wanted]| sites.iter().any(|site| site.same_origin(other));
        if sites.iter().all(|wanted| pending(wanted) >= Some(wanted.level)) {
            let same = |prompt: &Prompt| prompt.sites().iter().any(|other| is_asked(other, &sites));
            return self.join(caller, reason, same).unwrap_or(Asked::Already);
        }
        for wanted in &mut sites {
            wanted.level = wanted.level.max(pending(wanted).unwrap_or(wanted.level));
        }
        let is_replaced =
            |prompt: &Prompt| !prompt.sites().is_empty() && prompt.sites().iter().all(|other| is_asked(other, &sites));
        if self.open.len() >= MAX_PROMPTS && !self.open.iter().any(is_replaced) {
            return Asked::QueueFull;
        }
        self.remove_sites(|other| is_asked(other, &sites));
        self.add(caller, Subject::Access(sites), reason)
    }

    /// Takes sites out of the prompts that ask for them, and drops a prompt that is left empty.
    pub fn remove_sites(&mut self, unwanted: impl Fn(&Wanted) -> bool) -> bool {
        let mut changed = false;
        self.open.retain_mut(|prompt| match &mut prompt.subject {
            Subject::Access(sites) => {
                changed |= drop_where(sites, &unwanted);
                !sites.is_empty()
            }
            _ => true,
        });
        changed
    }

    pub fn decline(&mut self, topic: Topic, now: Time) {
        self.declined.push((topic, now + QUIET));
    }

    pub fn is_declined(&self, topic: &Topic, now: Time) -> bool {
        self.declined.iter().any(|(declined, until)| now < *until && declined.includes(topic))
    }

    pub fn forget_tab(&mut self, closed: TabId) -> bool {
        self.remove_sites(|wanted| wanted.place.tab.is_some_and(|tab| tab.id == closed))
            | self.remove(|prompt| match &prompt.subject {
                Subject::Access(_) => false,
                Subject::Confirm { confirmation, .. } => confirmation.tab == closed,
                Subject::Handover { tab, .. } => *tab == closed,
            })
    }

    pub fn sweep(&mut self, now: Time) -> bool {
        self.declined.retain(|(_, until)| now < *until);
        self.remove(|prompt| now >= prompt.until)
    }

    pub fn without_confirmations(&self) -> Self {
        let mut prompts = self.clone();
        prompts.remove(|prompt| matches!(prompt.subject, Subject::Confirm { .. }));
        prompts
    }
}
