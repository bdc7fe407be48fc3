//! What the worker remembers of each agent: its tab, and what it has been told.

use std::{cell::RefCell, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    chrome::{self, Failure, storage::Area, tabs::TabId},
    time,
};

const KEY: &str = "agents";
const MAX_AGENTS: usize = 200;
const MAX_NAME_CHARS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
struct Agent {
    last_seen: u64,
    /// The tab that it last opened or named.
    tab: Option<TabId>,
    /// The heading of its last reply about a tab.
    #[serde(skip)]
    told: String,
}

thread_local! {
    static AGENTS: RefCell<BTreeMap<String, Agent>> = RefCell::default();
}

pub async fn start() -> Result<(), Failure> {
    AGENTS.set(Area::Session.get(KEY).await?.unwrap_or_default());
    chrome::tabs::on_replaced(|old, new| {
        for (name, _) in all().iter().filter(|(name, _)| tab(name) == Some(old)) {
            set_tab(name, Some(new));
        }
    });
    Ok(())
}

/// Notes that an agent has called, and gives its name in a form that is safe to show.
pub fn seen(name: &str) -> String {
    let shown = |c: char| c.is_alphanumeric() || c.is_ascii_graphic() || c == ' ';
    let name: String = name.chars().take(MAX_NAME_CHARS).map(|c| if shown(c) { c } else { '?' }).collect();
    AGENTS.with_borrow_mut(|all| {
        all.entry(name.clone()).or_default().last_seen = time::now();
        if all.len() > MAX_AGENTS {
            let others = all.iter().filter(|(other, _)| **other != name);
            let idlest = others.min_by_key(|(_, agent)| (agent.tab.is_some(), agent.last_seen));
            idlest.map(|(name, _)| name.clone()).and_then(|name| all.remove(&name));
        }
    });
    name
}

/// Each agent's name and the time of its last call.
pub fn all() -> Vec<(String, u64)> {
    AGENTS.with_borrow(|all| all.iter().map(|(name, agent)| (name.clone(), agent.last_seen)).collect())
}

/// Where a command without `tab` goes. It stays set when the tab closes, so that the agent hears
/// of that and does not silently read the person's tab instead.
pub fn tab(name: &str) -> Option<TabId> {
    AGENTS.with_borrow(|all| all.get(name)?.tab)
}

pub fn set_tab(name: &str, tab: Option<TabId>) {
    AGENTS.with_borrow_mut(|all| {
        if std::mem::replace(&mut all.entry(name.to_owned()).or_default().tab, tab) != tab {
            drop(Area::Session.set(KEY, json!(all)));
        }
    });
}

/// Whether `heading` differs from the last one that the agent was given.
pub fn is_news(name: &str, heading: &str) -> bool {
    AGENTS.with_borrow_mut(|all| {
        std::mem::replace(&mut all.entry(name.to_owned()).or_default().told, heading.to_owned()) != heading
    })
}
