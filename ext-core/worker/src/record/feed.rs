//! Feeds each tab's record from the debugger, its frames and workers in other processes included.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::json;
use tablatch_policy::{Role, Site};
use tablatch_protocol::Level;
use tablatch_record::{Params, Session, cdp};
use wasm_bindgen_futures::spawn_local;

use super::{RECORDS, keeping, place, with};
use crate::{
    chrome::{self, Json, navigation},
    consent,
    debugger::{self, ATTACHED, DETACHED, Event, configure},
    tabs::TabId,
    time,
};

/// How many events are held for a session whose frames are not yet known.
const MAX_HELD: usize = 5_000;
/// How long a command waits for a busy page's events before it answers with what it has.
const DRAIN_MS: u64 = 1_000;

/// A session's events so far, while its frames are not yet known.
type Held = Option<Vec<Event>>;

thread_local! {
    static SESSIONS: RefCell<BTreeMap<(TabId, Session), Held>> = RefCell::default();
    /// Every level has been as it is now since this time.
    static SETTLED: Cell<u64> = const { Cell::new(0) };
    /// The frames that were below `read` at their last address.
    static UNREADABLE: RefCell<BTreeSet<(TabId, i32)>> = RefCell::default();
}

impl Params for Json {
    fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        Self::parse(self)
    }
}

pub fn start() {
    SETTLED.set(time::now());
    std::mem::forget(debugger::listen(hear));
    chrome::on("tabs.onRemoved", |args| {
        if let Some(tab) = args.get(0) {
            RECORDS.with_borrow_mut(|all| all.remove(&tab));
            UNREADABLE.with_borrow_mut(|all| all.retain(|(other, _)| *other != tab));
        }
    });
    chrome::on("webNavigation.onCommitted", |args| {
        args.get(0).map(|event| was_unreadable(&event));
    });
    // The history API can take a document from a path below `read` to one above, with its old messages.
    chrome::on("webNavigation.onHistoryStateUpdated", |args| {
        if let Some(event) = args.get(0).filter(was_unreadable) {
            with(event.tab_id, |it| it.recorder.console.ignore_before(time::now()));
        }
    });
    spawn_local(async {
        loop {
            consent::changed().await;
            SETTLED.set(time::now());
            for tab in RECORDS.with_borrow(|all| Vec::from_iter(all.keys().copied())) {
                keeping(tab, |recorder, judge| {
                    recorder.console.ignore_before(SETTLED.get());
                    recorder.purge(judge);
                });
            }
        }
    });
}

/// Notes the frame's new address, and says whether its last one was below `read`.
fn was_unreadable(event: &navigation::Event) -> bool {
    let level = |site| consent::standing_level(&place(event.tab_id, &site, Role::Top));
    let frame = (event.tab_id, event.frame_id);
    UNREADABLE.with_borrow_mut(|all| match Site::parse(&event.url).map(level) {
        Ok(level) if level < Level::Read => !all.insert(frame),
        _ => all.remove(&frame),
    })
}

fn hear(event: Event) {
    let tab = event.tab;
    match &*event.method {
        ATTACHED => {
            with(tab, |record| {
                record.began = time::now();
                record.recorder.console.resume(record.began);
                // What the level was before it last changed is not known.
                record.recorder.console.ignore_before(SETTLED.get());
            });
            follow_frames(tab, None);
        }
        DETACHED => {
            SESSIONS.with_borrow_mut(|all| all.retain(|(other, _), _| *other != tab));
            RECORDS.with_borrow_mut(|all| all.get_mut(&tab).map(|it| it.recorder.detach()));
        }
        "Target.attachedToTarget" => {
            if let Some(target) = event.params.parse() {
                adopt(tab, target);
            }
        }
        "Target.detachedFromTarget" => {
            let session = event.params.parse().map(|it: cdp::TargetChanged| it.session_id);
            if session.is_some() && SESSIONS.with_borrow_mut(|all| all.remove(&(tab, session.clone())).is_some()) {
                with(tab, |record| record.recorder.end_session(&session));
            }
        }
        _ => {
            let ready = SESSIONS.with_borrow_mut(|all| {
                match all.get_mut(&(tab, event.child.clone()))? {
                    Some(held) => held.extend((held.len() < MAX_HELD).then_some(event)),
                    None => return Some(event),
                }
                None
            });
            ready.into_iter().for_each(record);
        }
    }
}

fn record(event: Event) {
    keeping(event.tab, |recorder, judge| recorder.hear(&event.child, &event.method, &event.params, judge));
}

/// Learns a session's frames, and has the browser hand over those that run in other processes.
fn follow_frames(tab: TabId, session: Session) {
    let send = |method, params| configure(tab, session.as_deref(), method, params);
    let tree = send("Page.getFrameTree", json!({}));
    drop(send("Log.enable", json!({})));
    // Each waits for us before it runs, so that its first requests are not missed.
    let filter = json!([{ "type": "iframe" }, { "type": "worker" }]);
    drop(send(
        "Target.setAutoAttach",
        json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter }),
    ));
    let key = (tab, session);
    SESSIONS.with_borrow_mut(|all| all.insert(key.clone(), Some(Vec::new())));
    spawn_local(async move {
        let tree = tree.await.ok().and_then(|answer| answer.parse());
        let Some(held) = SESSIONS.with_borrow_mut(|all| all.get_mut(&key)?.take()) else {
            return;
        };
        if let Some(cdp::FrameTreeAnswer { frame_tree }) = tree {
            with(tab, |record| record.recorder.plant(&key.1, frame_tree));
        }
        held.into_iter().for_each(record);
    });
}

fn adopt(tab: TabId, target: cdp::TargetChanged) {
    let session = Some(target.session_id);
    let send = |method| drop(configure(tab, session.as_deref(), method, json!({})));
    // An attachment that an earlier worker left has no record, but its frames must still run.
    if debugger::is_attached(tab) {
        if target.target_info.r#type == "iframe" {
            follow_frames(tab, session.clone());
            send("Page.enable");
        } else {
            SESSIONS.with_borrow_mut(|all| all.insert((tab, session.clone()), None));
            with(tab, |it| it.recorder.add_worker(&session, target.target_info));
        }
        send("Network.enable");
        send("Runtime.enable");
    }
    send("Runtime.runIfWaitingForDebugger");
}

/// Ends when each session has sent the events that it had.
pub async fn drain(tab: TabId) {
    let all_drained = async {
        let mut drained = BTreeSet::new();
        loop {
            let sessions = SESSIONS.with_borrow(|all| Vec::from_iter(all.keys().cloned()));
            // A session answers in order, so any answer comes after its earlier events.
            let answers: Vec<_> = sessions
                .into_iter()
                .filter(|key| key.0 == tab && drained.insert(key.1.clone()))
                .map(|(_, it)| configure(tab, it.as_deref(), "Runtime.getIsolateId", json!({})))
                .collect();
            if join_all(answers).await.is_empty() {
                break;
            }
        }
    };
    time::within(DRAIN_MS, all_drained).await;
}
