//! Keeps track of the tabs that agents have acted in, and keeps the browser's request rules in step.
//!
//! They are session rules, so they hold while the worker is stopped.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use futures::lock::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tablatch_policy::Site;
use tablatch_protocol::{Code, Error};
use wasm_bindgen_futures::spawn_local;

use super::{
    filters,
    rules::{Held, State, rules},
};
use crate::{
    Result, audit,
    chrome::{
        self, Failure,
        navigation::{self, TOP},
        storage::Area,
    },
    consent, debugger,
    tabs::TabId,
};

const KEY: &str = "fence";

/// The rules that the browser has, by their text.
#[derive(Default)]
struct Applied {
    ids: BTreeMap<String, u32>,
    last_id: u32,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static APPLIED: Rc<Mutex<Applied>> = Rc::default();
}

pub async fn start() -> Result<(), Failure> {
    #[derive(Deserialize)]
    struct Rule {
        id: u32,
    }
    let (fenced, tabs, left) = futures::future::try_join3(
        Area::Session.get::<Vec<(TabId, BTreeSet<String>)>>(KEY),
        chrome::tabs::all(),
        chrome::call::<Vec<Rule>>("declarativeNetRequest.getSessionRules", json!([])),
    )
    .await?;
    // What an earlier worker left stays in force until the first sync replaces it.
    let ids: BTreeMap<_, _> = left.iter().map(|rule| (rule.id.to_string(), rule.id)).collect();
    *APPLIED.with(Rc::clone).lock().await = Applied { last_id: ids.values().copied().max().unwrap_or(0), ids };
    STATE.with_borrow_mut(|state| {
        state.settled = tabs.iter().map(|tab| tab.id).collect();
        state.fenced = fenced.into_iter().flatten().filter(|(tab, _)| state.settled.contains(tab)).collect();
    });
    listen();
    spawn_local(async {
        loop {
            let changed = consent::changed();
            let denied = consent::denied();
            STATE.with_borrow_mut(|state| {
                state.denied = [false, true].map(|whole_hosts| filters::matching(&denied, whole_hosts));
                state.whole_hosts = false;
            });
            sync_soon();
            changed.await;
        }
    });
    Ok(())
}

fn listen() {
    chrome::on("tabs.onRemoved", |args| {
        if let Some(tab) = args.get(0) {
            change(|state| state.forget(tab));
        }
    });
    chrome::tabs::on_replaced(|old, new| {
        change(|state| {
            let hosts = state.fenced.get(&old).cloned();
            state.forget(old);
            state.settled.insert(new);
            state.fenced.extend(hosts.map(|hosts| (new, hosts)));
            true
        });
    });
    navigation::on("webNavigation.onCreatedNavigationTarget", |event| {
        change(|state| {
            let hosts = event.source_tab_id.and_then(|source| state.fenced.get(&source).cloned());
            hosts.map(|hosts| state.fenced.insert(event.tab_id, hosts)).is_some()
        });
    });
    debugger::on(|event| {
        let is_opaque = |created: Value| {
            let context = &created["context"];
            context["auxData"]["isDefault"] == true
                && !context["origin"].as_str().is_some_and(|origin| origin.starts_with("http"))
        };
        if event.method == "Runtime.executionContextCreated" && event.params.parse().is_some_and(is_opaque) {
            change(|state| state.opaque.insert(event.tab));
        }
    });
    // A host is listed before its page can run, where the browser tells us in time.
    for name in ["webNavigation.onBeforeNavigate", "webNavigation.onCommitted"] {
        navigation::on(name, |event| note_host(event.tab_id, &event.url));
    }
    navigation::on("webNavigation.onCommitted", |event| {
        change(|state| event.frame_id == TOP && state.opaque.remove(&event.tab_id));
        if !super::hold::is_new_tab(event.tab_id) {
            settle(event.tab_id);
        }
    });
}

fn note_host(tab: TabId, url: &str) {
    change(|state| match (state.fenced.get_mut(&tab), Site::parse(url)) {
        (Some(hosts), Ok(site)) => hosts.insert(site.host().to_owned()),
        _ => false,
    });
}

/// Applies `edit`, which says whether it changed anything.
fn change(edit: impl FnOnce(&mut State) -> bool) {
    if STATE.with_borrow_mut(edit) {
        STATE.with_borrow(|state| drop(Area::Session.set(KEY, json!(Vec::from_iter(&state.fenced)))));
        sync_soon();
    }
}

pub fn is_fenced(tab: TabId) -> bool {
    STATE.with_borrow(|state| state.fenced.contains_key(&tab))
}

/// The person's own browsing goes on in this tab, until an agent next acts in it.
pub fn take_back(tab: TabId) {
    change(|state| state.fenced.remove(&tab).is_some());
    audit::change("tab taken back", None);
}

pub async fn enclose(tab: TabId, site: &Site) -> Result<()> {
    settle(tab);
    if !is_fenced(tab) {
        let frames = navigation::frames(tab).await?;
        let sites = frames.iter().filter_map(|frame| Site::parse(&frame.url).ok());
        let hosts = sites.chain([site.clone()]).map(|site| site.host().to_owned()).collect();
        change(|state| state.fenced.insert(tab, hosts).is_none());
        consent::refresh();
    }
    Ok(())
}

/// Says whether the tab was unknown until now.
pub fn settle(tab: TabId) -> bool {
    let is_new = STATE.with_borrow_mut(|state| state.settled.insert(tab));
    if is_new {
        sync_soon();
    }
    is_new
}

pub fn set_held(tab: TabId, held: Option<Held>) {
    STATE.with_borrow_mut(|state| match held {
        Some(held) => state.held.insert(tab, held),
        None => state.held.remove(&tab),
    });
}

pub fn edit_held<T>(tab: TabId, edit: impl FnOnce(&mut Held) -> T) -> Option<T> {
    STATE.with_borrow_mut(|state| state.held.get_mut(&tab).map(edit))
}

pub fn sync_soon() {
    // An action waits for a sync of its own, and is refused if that fails.
    spawn_local(async { drop(sync().await) });
}

/// Ends when the browser enforces the present state.
pub async fn sync() -> Result<()> {
    let applied = APPLIED.with(Rc::clone);
    // A task of its own, so that a command that is stopped cannot leave `applied` out of step.
    let (done, outcome) = futures::channel::oneshot::channel();
    spawn_local(async move {
        let mut applied = applied.lock().await;
        let mut result = apply(&mut applied).await;
        if result.is_err() {
            STATE.with_borrow_mut(|state| state.whole_hosts = true);
            result = apply(&mut applied).await;
        }
        let _ = done.send(result);
    });
    match outcome.await {
        Ok(Ok(())) => Ok(()),
        _ => Err(Error::new(Code::Internal, "the browser would not take the network fence, so nothing was done")),
    }
}

async fn apply(applied: &mut Applied) -> Result<(), Failure> {
    let (mut ids, mut fresh) = (BTreeMap::new(), Vec::new());
    for mut rule in STATE.with_borrow(rules) {
        let text = rule.to_string();
        let known = applied.ids.get(&text).copied();
        ids.entry(text).or_insert_with(|| {
            known.unwrap_or_else(|| {
                applied.last_id += 1;
                rule["id"] = applied.last_id.into();
                fresh.push(rule);
                applied.last_id
            })
        });
    }
    let stale: Vec<_> = applied.ids.iter().filter(|(text, _)| !ids.contains_key(*text)).map(|(_, id)| id).collect();
    if !fresh.is_empty() || !stale.is_empty() {
        let update = json!([{ "addRules": fresh, "removeRuleIds": stale }]);
        chrome::run("declarativeNetRequest.updateSessionRules", update).await?;
    }
    applied.ids = ids;
    Ok(())
}
