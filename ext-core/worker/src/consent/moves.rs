//! Telling who took a tab to another origin, since a share follows the person and not an agent.
//!
//! A navigation that an agent names, or that is held during its action, passes through `require`.
//! This catches the rest: a page that moves on by itself some time after the action.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use serde::Deserialize;
use tablatch_policy::Site;

use super::state;
use crate::{
    call::Call,
    chrome::{self, navigation::TOP, storage::Area},
    signal::Finally,
    tabs::TabId,
    time,
};

const KEY: &str = "actions";

/// For this long after an action, a link or form that leads elsewhere is put down to it.
const AFTERMATH_MS: u64 = 10_000;

/// An agent's last action in a tab.
#[derive(Clone)]
struct Action {
    call: u64,
    site: Site,
    ended: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    tab_id: TabId,
    frame_id: i32,
    url: String,
    transition_type: String,
    transition_qualifiers: Vec<String>,
}

thread_local! {
    static ACTIONS: RefCell<BTreeMap<TabId, Action>> = RefCell::default();
}

pub async fn start() {
    let stored: Vec<(TabId, Site)> = Area::Session.get(KEY).await.ok().flatten().unwrap_or_default();
    let action = |site| Action { call: 0, site, ended: Some(time::now()) };
    ACTIONS.set(stored.into_iter().map(|(tab, site)| (tab, action(site))).collect());
    chrome::on("webNavigation.onCommitted", |args| {
        if let Some(commit) = args.get::<Commit>(0).filter(|commit| commit.frame_id == TOP) {
            committed(&commit);
        }
    });
}

pub fn acting(call: &Rc<Call>, tab: TabId, site: &Site) {
    let action = Action { call: call.serial, site: site.clone(), ended: None };
    let serial = action.call;
    let last = ACTIONS.with_borrow_mut(|all| all.insert(tab, action));
    if last.is_none_or(|last| !last.site.same_origin(site)) {
        save();
    }
    call.keep(Finally::new(move || {
        ACTIONS.with_borrow_mut(|all| {
            if let Some(action) = all.get_mut(&tab).filter(|action| action.call == serial) {
                action.ended = Some(time::now());
            }
        });
    }));
}

pub fn forget(tab: TabId) {
    if ACTIONS.with_borrow_mut(|all| all.remove(&tab)).is_some() {
        save();
    }
}

/// A page can outwait the worker before it moves on.
fn save() {
    ACTIONS.with_borrow(|all| {
        let sites = Vec::from_iter(all.iter().map(|(tab, action)| (tab, action.site.bare())));
        drop(Area::Session.set(KEY, serde_json::json!(sites)));
    });
}

fn committed(commit: &Commit) {
    let Ok(site) = Site::parse(&commit.url) else {
        return;
    };
    let tab = commit.tab_id;
    let action = ACTIONS.with_borrow(|all| all.get(&tab).cloned());
    let is = |qualifier: &str| commit.transition_qualifiers.iter().any(|q| q == qualifier);
    // The debugger's own navigations count as typed too, so that means nothing during an action.
    let typed = matches!(&*commit.transition_type, "typed" | "generated" | "keyword" | "auto_bookmark")
        && !is("client_redirect")
        && !is("forward_back")
        && action.as_ref().is_none_or(|action| action.ended.is_some());
    if typed || super::is_handed_over(tab) {
        forget(tab);
        state::update(|consent| consent.unsteer(tab, &site));
    } else if let Some(action) = action.filter(|action| !action.site.same_origin(&site))
        && (is("client_redirect") || action.ended.is_none_or(|ended| time::now() < ended + AFTERMATH_MS))
    {
        state::update(|consent| consent.steer(tab, &site));
    }
}
