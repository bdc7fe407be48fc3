//! Pausing a tab's document requests with the debugger.

use std::{cell::RefCell, collections::BTreeSet};

use serde::Deserialize;
use serde_json::json;

use super::{fence, hold};
use crate::{
    Result,
    chrome::{self, Failure, storage::Area},
    debugger::{self, DETACHED, Session},
    tabs::TabId,
};

/// Where the fence diverts a navigation to a denied site. Browsers refuse to connect to port 1, so
/// nothing is sent even if the debugger has gone by then.
pub const DEAD_END: &str = "http://localhost:1/denied-by-tablatch";

const KEY: &str = "paused_requests";

thread_local! {
    static ON: RefCell<BTreeSet<TabId>> = RefCell::default();
    /// The requests that wait for a decision. A detach would let them all through.
    static WAITING: RefCell<BTreeSet<(TabId, String)>> = RefCell::default();
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestPaused {
    request_id: String,
    frame_id: String,
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    url: String,
}

/// A request that has not left yet. Unless it is resumed, dropping it calls it off.
pub struct Paused {
    tab: TabId,
    id: String,
    frame: String,
    pub url: String,
}

impl Paused {
    pub async fn is_top_level(&self) -> Result<bool> {
        // A tab's target has the id of its top frame. Any other target is a frame in another process.
        let targets = debugger::targets().await?;
        Ok(targets
            .iter()
            .any(|target| target.tab_id == Some(self.tab) && target.id == self.frame))
    }

    /// Makes sure that even a worker that is killed now does not let the request go.
    pub fn keep(&self) {
        save();
    }

    pub fn resume(self) {
        self.answer("Fetch.continueRequest", None);
    }

    fn answer(&self, method: &str, failure: Option<&str>) {
        if WAITING.with_borrow_mut(|all| all.remove(&(self.tab, self.id.clone()))) {
            answer(self.tab, &self.id, method, failure);
        }
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        // Of the ways to fail a navigation, this is the one that leaves the page as it was.
        self.answer("Fetch.failRequest", Some("Aborted"));
    }
}

fn answer(tab: TabId, id: &str, method: &str, failure: Option<&str>) {
    let mut params = json!({ "requestId": id });
    if let Some(failure) = failure {
        params["errorReason"] = failure.into();
    }
    drop(debugger::configure(tab, None, method, params));
}

fn save() {
    WAITING.with_borrow(|all| drop(Area::Session.set(KEY, json!(all))));
}

pub async fn start() -> Result<(), Failure> {
    for (tab, id) in Area::Session
        .get::<Vec<(TabId, String)>>(KEY)
        .await?
        .unwrap_or_default()
    {
        answer(tab, &id, "Fetch.failRequest", Some("Aborted"));
    }
    debugger::on(|event| match event.method.as_str() {
        "Fetch.requestPaused" if event.child.is_none() => {
            let Some(RequestPaused {
                request_id: id,
                frame_id: frame,
                request,
            }) = event.params.parse()
            else {
                return;
            };
            WAITING.with_borrow_mut(|all| all.insert((event.tab, id.clone())));
            match hold::offer(
                event.tab,
                Paused {
                    tab: event.tab,
                    id,
                    frame,
                    url: request.url,
                },
            ) {
                Some(paused) if paused.url == DEAD_END => {
                    paused.answer("Fetch.failRequest", Some("BlockedByClient"))
                }
                Some(paused) => paused.resume(),
                None => {}
            }
        }
        DETACHED => {
            let waiting: Vec<_> = WAITING.with_borrow(|all| {
                all.iter()
                    .filter(|(tab, _)| *tab == event.tab)
                    .cloned()
                    .collect()
            });
            for (tab, id) in waiting {
                drop(Paused {
                    tab,
                    id,
                    frame: String::new(),
                    url: String::new(),
                });
            }
            if ON.with_borrow_mut(|all| all.remove(&event.tab)) {
                hold::lost_debugger(event.tab);
                fence::sync_soon();
            }
        }
        _ => {}
    });
    Ok(())
}

pub fn is_on(tab: TabId) -> bool {
    ON.with_borrow(|all| all.contains(&tab))
}

/// It stays on until the debugger detaches, because switching it is slow. Between actions, requests are resumed at once.
pub fn switch_on(session: &Session, tab: TabId) {
    if ON.with_borrow_mut(|all| all.insert(tab)) {
        // The browser process applies this at once; its answer also waits for the page, which may be stuck.
        let patterns = json!({ "patterns": [{ "resourceType": "Document" }] });
        drop(session.send::<chrome::Json>("Fetch.enable", patterns));
    }
}
