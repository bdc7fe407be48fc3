//! Tabs as agents know them: handles, who opened them, and whose turn it is.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, sync::Arc};

use futures::lock::{Mutex, OwnedMutexGuard};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tablatch_protocol::{Code, Error};

pub use crate::chrome::tabs::TabId;
use crate::{
    Result,
    call::Call,
    chrome::{self, Failure, storage::Area},
    ids,
};

const KEY: &str = "tabs";

#[derive(Serialize, Deserialize)]
struct Known {
    number: u64,
    /// The agent that opened the tab, by `open` or by an action.
    opener: Option<String>,
    #[serde(skip)]
    turn: Arc<Mutex<()>>,
}

thread_local! {
    static TABS: RefCell<BTreeMap<TabId, Known>> = RefCell::default();
}

pub async fn start() -> Result<(), Failure> {
    let stored: Vec<(TabId, Known)> = Area::Session.get(KEY).await?.unwrap_or_default();
    TABS.set(stored.into_iter().collect());
    chrome::on("tabs.onRemoved", |args| {
        if args.get(0).and_then(|tab| TABS.with_borrow_mut(|all| all.remove(&tab))).is_some() {
            save();
        }
    });
    chrome::tabs::on_replaced(|old, new| {
        if let Some(known) = TABS.with_borrow_mut(|all| all.remove(&old)) {
            TABS.with_borrow_mut(|all| all.insert(new, known));
            save();
        }
    });
    Ok(())
}

fn save() {
    TABS.with_borrow(|all| drop(Area::Session.set(KEY, json!(Vec::from_iter(all)))));
}

fn with<T>(tab: TabId, look: impl FnOnce(&mut Known) -> T) -> T {
    let fresh = || Known { number: ids::next_tab(), opener: None, turn: Arc::default() };
    let (is_new, seen) =
        TABS.with_borrow_mut(|all| (!all.contains_key(&tab), look(all.entry(tab).or_insert_with(fresh))));
    if is_new {
        save();
    }
    seen
}

/// The tab's handle, such as `t3`.
pub fn handle(tab: TabId) -> String {
    format!("t{}", with(tab, |known| known.number))
}

pub fn is_known(tab: TabId) -> bool {
    TABS.with_borrow(|all| all.contains_key(&tab))
}

pub fn opener(tab: TabId) -> Option<String> {
    TABS.with_borrow(|all| all.get(&tab)?.opener.clone())
}

/// The tab as the policy sees it.
pub fn judged(tab: TabId) -> tablatch_policy::Tab {
    tablatch_policy::Tab { id: tab, agents_own: opener(tab).is_some() }
}

pub fn set_opener(tab: TabId, agent: &str) {
    with(tab, |known| known.opener = Some(agent.to_owned()));
    save();
}

/// The tab that a handle, or `active`, stands for.
pub async fn named(name: &str) -> Result<TabId> {
    let name = name.trim().to_ascii_lowercase();
    let tab = if name == "active" {
        chrome::tabs::active().await?.map(|tab| tab.id)
    } else {
        let number = name.strip_prefix('t').unwrap_or(&name).parse().ok();
        TABS.with_borrow(|all| all.iter().find(|(_, known)| Some(known.number) == number).map(|(tab, _)| *tab))
    };
    tab.ok_or_else(|| {
        Error::new(Code::NoTab, format!("there is no tab {}", tablatch_page::quote(&name, 40)))
            .hint("list the open ones with tabs")
    })
}

/// Whether a command is running in the tab.
pub fn is_busy(tab: TabId) -> bool {
    TABS.with_borrow(|all| all.get(&tab).is_some_and(|known| known.turn.try_lock().is_none()))
}

/// Waits until no other command is running in the tab.
pub async fn turn(call: &Rc<Call>, tab: TabId) -> OwnedMutexGuard<()> {
    let busy = Error::new(Code::TabBusy, format!("another command is still running in {}", handle(tab)));
    let _stall = call.stall(busy.hint("try again, or open a tab of your own"));
    with(tab, |known| known.turn.clone()).lock_owned().await
}
