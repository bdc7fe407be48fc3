//! One thing that happened, and picking some out of many.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Command,
    /// A command that the person or their rules stopped.
    Refusal,
    /// A change of permission.
    Change,
}

/// It has no room for typed text, code, a file, a query string or anything from a page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Its place in the chain, from 1.
    pub n: u64,
    /// Unix milliseconds.
    pub time: u64,
    pub kind: Kind,
    pub agent: String,
    /// The command, or what changed.
    pub method: String,
    /// An origin, or the pattern that a change is about.
    pub site: Option<String>,
    /// The agent named the site itself, so hearing it again tells it nothing.
    pub supplied: bool,
    /// `ok` or an error code.
    pub outcome: String,
    pub decided_by: Option<String>,
    pub ms: u64,
    /// How many like events the entry stands for.
    pub count: u64,
}

impl Entry {
    /// Whether both are the same agent's refusal for the same thing.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.kind == Kind::Refusal
            && (other.kind, &other.agent, &other.method) == (self.kind, &self.agent, &self.method)
            && (&other.site, &other.outcome) == (&self.site, &self.outcome)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// Words that must all occur in the agent, method, site, outcome or reason, in any case.
    pub text: String,
    pub kind: Option<Kind>,
    /// Only entries with a lower number.
    pub before: Option<u64>,
    pub limit: usize,
}

impl Filter {
    pub fn admits(&self, entry: &Entry) -> bool {
        let fields =
            [&entry.agent, &entry.method, &entry.outcome].into_iter().chain(&entry.site).chain(&entry.decided_by);
        self.kind.is_none_or(|kind| kind == entry.kind)
            && self.before.is_none_or(|before| entry.n < before)
            && self.text.split_whitespace().all(|word| {
                let word = word.to_lowercase();
                fields.clone().any(|field| field.to_lowercase().contains(&word))
            })
    }
}
