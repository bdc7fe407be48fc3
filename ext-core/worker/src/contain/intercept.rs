//! Pausing a tab's document requests with the debugger.

use std::{cell::RefCell, collections::BTreeSet};

use serde::Deserialize;
use serde_json::json;
use wasm_bindgen_futures::spawn_local;

use super::{fence, hold};
use crate::{
    Result,
    chrome::{self, Failure, storage::Area},
    debugger::{self, DETACHED, Session},
    gate::Permit,
    signal::Finally,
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
    /// Set once the server has answered.
    response_status_code: Option<u16>,
    #[serde(default)]
    response_headers: Vec<Header>,
    response_error_reason: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl RequestPaused {
    /// Where the navigation goes next. A redirect is read off the answer, because the request that
    /// follows it is never seen if a service worker takes it.
    fn destination(&self) -> Option<String> {
        match self.response_status_code {
            None if self.response_error_reason.is_none() => Some(self.request.url.clone()),
            Some(301..=303 | 307 | 308) => {
                let location =
                    self.response_headers.iter().find(|header| header.name.eq_ignore_ascii_case("location"))?;
                Some(url::Url::parse(&self.request.url).ok()?.join(&location.value).ok()?.into())
            }
            _ => None,
        }
    }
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
        Ok(targets.iter().any(|target| target.tab_id == Some(self.tab) && target.id == self.frame))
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
    for (tab, id) in Area::Session.get::<Vec<(TabId, String)>>(KEY).await?.unwrap_or_default() {
        answer(tab, &id, "Fetch.failRequest", Some("Aborted"));
    }
    debugger::on(|event| match event.method.as_str() {
        "Fetch.requestPaused" if event.child.is_none() => {
            let Some(request) = event.params.parse::<RequestPaused>() else {
                return;
            };
            let Some(url) = request.destination() else {
                return answer(event.tab, &request.request_id, "Fetch.continueRequest", None);
            };
            let (tab, id, frame) = (event.tab, request.request_id, request.frame_id);
            WAITING.with_borrow_mut(|all| all.insert((tab, id.clone())));
            match hold::offer(tab, Paused { tab, id, frame, url }) {
                Some(paused) if paused.url == DEAD_END => paused.answer("Fetch.failRequest", Some("BlockedByClient")),
                Some(paused) => paused.resume(),
                None => {}
            }
        }
        DETACHED => {
            let waiting: Vec<_> =
                WAITING.with_borrow(|all| all.iter().filter(|(tab, _)| *tab == event.tab).cloned().collect());
            for (tab, id) in waiting {
                drop(Paused { tab, id, frame: String::new(), url: String::new() });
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
        let patterns = json!({ "patterns": [{ "resourceType": "Document" }, { "resourceType": "Document", "requestStage": "Response" }] });
        drop(session.send::<chrome::Json>("Fetch.enable", patterns));
    }
}

/// A navigation that another site's service worker answers makes no request to pause. So workers
/// are bypassed while the guard lives, unless the page has one of its own that it may depend on.
pub async fn bypass_service_workers(permit: &Permit, session: Option<&Session>) -> Option<Finally> {
    const METHOD: &str = "Network.setBypassServiceWorker";
    let (session, tab) = (session?, permit.tab());
    if permit.probe("hasServiceWorker", json!({})).await.unwrap_or(true) {
        return None;
    }
    drop(session.send::<chrome::Json>(METHOD, json!({ "bypass": true })));
    // In a task of its own, so that the reply goes first.
    let undo = async move { drop(debugger::configure(tab, None, METHOD, json!({ "bypass": false }))) };
    Some(Finally::new(move || spawn_local(undo)))
}
