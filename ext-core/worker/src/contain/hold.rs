//! Judging the navigations that an action starts, from its start to its reply.
//!
//! The debugger pauses those of the tab itself. It never sees a new tab, so the fence blocks that
//! one's first request, and we load it again once it is allowed.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    future::Future,
};

use futures::{FutureExt, StreamExt, channel::mpsc};
use serde_json::{Value, json};
use tablatch_protocol::Reply;
use wasm_bindgen_futures::spawn_local;

use super::{
    fence,
    intercept::{self, Paused},
    judge::{Attempt, judge},
    rules::Held,
    underway,
};
use crate::{
    Result,
    chrome::{
        self,
        navigation::{self, TOP},
    },
    commands::heading::Heading,
    consent,
    debugger::Session,
    gate::Permit,
    group,
    signal::{Finally, Signal},
    tabs::{self, TabId},
    time,
};

/// How long a reply waits for a new tab's first page.
const NEW_TAB_MS: u64 = 3_000;

struct Hold {
    agent: String,
    attempts: mpsc::UnboundedSender<Attempt>,
    /// The tabs that the action has opened.
    opened: Vec<TabId>,
    /// Those of them whose first page is still to come.
    loading: BTreeSet<TabId>,
    /// How many attempts wait for their verdict.
    unjudged: usize,
}

thread_local! {
    static HOLDS: RefCell<BTreeMap<TabId, Hold>> = RefCell::default();
    static PROGRESS: Signal = Signal::default();
}

/// Finds the hold that a tab is under, as the acting tab or as one that it opened.
fn with_hold<T>(tab: TabId, edit: impl FnOnce(&mut Hold) -> T) -> Option<T> {
    HOLDS.with_borrow_mut(|all| {
        all.iter_mut().find(|(held, hold)| **held == tab || hold.opened.contains(&tab)).map(|(_, hold)| edit(hold))
    })
}

pub fn is_new_tab(tab: TabId) -> bool {
    with_hold(tab, |hold| hold.opened.contains(&tab)) == Some(true)
}

/// Whether the action under way in the tab has opened another.
pub fn has_opened_tabs(tab: TabId) -> bool {
    with_hold(tab, |hold| !hold.opened.is_empty()) == Some(true)
}

/// Queues an attempt for the action that the tab is under, and says whether there is one.
fn submit(tab: TabId, attempt: Attempt) -> bool {
    let queue = |hold: &mut Hold| {
        hold.unjudged += 1;
        hold.attempts.unbounded_send(attempt).is_ok()
    };
    with_hold(tab, queue) == Some(true)
}

/// Makes the action's reply wait for the tab's next page.
pub fn await_page(tab: TabId) {
    with_hold(tab, |hold| hold.loading.insert(tab));
}

fn loaded(tab: TabId) {
    if with_hold(tab, |hold| hold.loading.remove(&tab)) == Some(true) {
        PROGRESS.with(Signal::raise);
    }
}

pub fn start() {
    navigation::on("webNavigation.onCreatedNavigationTarget", |event| {
        let Some(source) = event.source_tab_id else {
            return;
        };
        let agent = with_hold(source, |hold| {
            hold.opened.push(event.tab_id);
            hold.loading.insert(event.tab_id);
            hold.agent.clone()
        });
        // A page in an agent's tab that opens a tab later does not make it one of the person's.
        if let Some(agent) = agent.or_else(|| tabs::opener(source)) {
            tabs::set_opener(event.tab_id, &agent);
        }
    });
    // A script may open a blank tab first, and give it an address a moment later.
    navigation::on("webNavigation.onCommitted", |event| {
        let (tab, url) = (event.tab_id, event.url);
        if event.frame_id == TOP && url != chrome::tabs::BLANK {
            if url.starts_with("http") {
                submit(tab, Attempt::Arrived { tab, url });
            }
            loaded(tab);
        }
    });
    chrome::on("tabs.onRemoved", |args| args.get(0).into_iter().for_each(loaded));
    navigation::on("webNavigation.onErrorOccurred", |event| {
        let tab = event.tab_id;
        if event.frame_id != TOP {
        } else if event.error.as_deref() != Some("net::ERR_BLOCKED_BY_CLIENT") {
            // A service worker whose own request was blocked fails in this way.
            if is_new_tab(tab) && event.error.as_deref() == Some("net::ERR_FAILED") {
                submit(tab, Attempt::Arrived { tab, url: event.url });
            }
            loaded(tab);
        } else if !submit(tab, Attempt::Blocked { tab, url: event.url }) {
            release_bystander(tab);
        }
    });
}

/// The person opened a tab from the same site while an action was under way.
fn release_bystander(tab: TabId) {
    if fence::settle(tab) {
        spawn_local(async move {
            if fence::sync().await.is_ok() {
                chrome::fire("tabs.reload", json!([tab]));
            }
        });
    }
}

/// Gives a paused request to the tab's action, or back if there is none.
pub fn offer(tab: TabId, paused: Paused) -> Option<Paused> {
    if !HOLDS.with_borrow(|all| all.contains_key(&tab)) {
        return Some(paused);
    }
    submit(tab, Attempt::Paused(paused));
    None
}

pub fn lost_debugger(tab: TabId) {
    fence::edit_held(tab, |held| held.intercepted = false);
}

/// Runs an action inside the fence, with its navigations held. One that is refused stops the action.
pub async fn during(permit: &Permit, action: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let (call, tab) = (permit.call(), permit.tab());
    let was_fenced = fence::is_fenced(tab);
    let (session, enclosed) = futures::future::join(permit.debugger(), fence::enclose(tab, &permit.place().site)).await;
    enclosed?;
    let session: Option<Session> = session.ok();
    session.iter().for_each(|session| intercept::switch_on(session, tab));

    let (sender, mut attempts) = mpsc::unbounded();
    let hold = Hold {
        agent: call.agent().to_owned(),
        attempts: sender,
        opened: Vec::new(),
        loading: BTreeSet::new(),
        unjudged: 0,
    };
    HOLDS.with_borrow_mut(|all| all.insert(tab, hold));
    let _release = Finally::new(move || release(tab));
    let here = &permit.place().site;
    let open = consent::is_whole_origin(here).then(|| format!("{}/", here.origin()));
    fence::set_held(tab, Some(Held { intercepted: session.is_some(), open: BTreeSet::from_iter(open) }));
    // These send no input, and are the way out of a navigation that hangs or a dialog that blocks.
    let sends_input = !["open", "navigate", "dialog"].contains(&call.method);
    let secure = async {
        let bypass = intercept::bypass_service_workers(permit, session.as_ref().filter(|_| sends_input));
        let (synced, bypass) = futures::future::join(fence::sync(), bypass).await;
        synced?;
        if sends_input {
            underway::over(permit).await?;
        }
        call.bar(false);
        Ok(bypass)
    };
    call.bar(true);
    // Finding the target can go on meanwhile. The others may reach the page without verifying it first.
    let looks_first = was_fenced && ["click", "fill", "type", "press", "select", "hover"].contains(&call.method);
    let action = async {
        if !looks_first {
            call.unbarred().await;
        }
        action.await
    };

    let judge_all = async {
        while let Some(attempt) = attempts.next().await {
            // A page that arrives before any input has gone out is not the action's doing.
            if call.has_acted() || !matches!(attempt, Attempt::Arrived { .. }) {
                judge(permit, attempt).await?;
            }
            with_hold(tab, |hold| hold.unjudged -= 1);
            PROGRESS.with(Signal::raise);
        }
        std::future::pending().await
    };
    let act = async {
        let (_bypass, reply) = futures::future::try_join(secure, action).await?;
        let arrived = async {
            while with_hold(tab, |hold| hold.unjudged > 0 || !hold.loading.is_empty()) == Some(true) {
                PROGRESS.with(Signal::next).await;
            }
        };
        time::race(arrived, call.sleep(NEW_TAB_MS)).await;
        Ok(name_new_tabs(permit, reply).await)
    };
    time::race(judge_all, act.boxed_local()).await
}

fn release(tab: TabId) {
    let opened = HOLDS.with_borrow_mut(|all| all.remove(&tab)).map(|hold| hold.opened);
    for opened in opened.unwrap_or_default() {
        fence::settle(opened);
    }
    fence::set_held(tab, None);
    fence::sync_soon();
}

async fn name_new_tabs(permit: &Permit, mut reply: Reply) -> Reply {
    let mut rows = Vec::new();
    for opened in with_hold(permit.tab(), |hold| hold.opened.clone()).unwrap_or_default() {
        if let Ok(tab) = chrome::tabs::get(opened).await {
            group::add(opened, permit.call().agent());
            let heading = Heading::of(permit.call(), &tab);
            reply.text += &format!("\nnew tab {}", heading.line());
            rows.push(heading.data());
        }
    }
    let rows = (!rows.is_empty()).then_some(Value::Array(rows));
    reply.with("new_tabs", rows)
}
