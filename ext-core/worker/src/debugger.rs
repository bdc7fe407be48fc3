//! `chrome.debugger`: attached for a command that needs it, and let go when the tab is idle.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::Future,
    rc::Rc,
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tablatch_protocol::{Code, Error, Level};
use wasm_bindgen_futures::spawn_local;

use crate::{
    Result,
    chrome::{self, Failure, Json, Listener},
    consent,
    gate::{self, Permit},
    record,
    tabs::{self, TabId},
    time,
};

const IDLE_MS: u64 = 60_000;

/// One DevTools Protocol event. Nothing in it has been judged: it can come from any frame.
#[derive(Clone)]
pub struct Event {
    pub tab: TabId,
    /// Set when it comes from a frame or worker in another process.
    pub child: Option<String>,
    pub method: String,
    pub params: Json,
}

/// The method of the event that stands for our own attaching, before any domain is enabled.
pub const ATTACHED: &str = "Tablatch.attached";
/// The method of the event that stands for the end of an attachment, whoever ended it.
pub const DETACHED: &str = "Tablatch.detached";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    tab_id: TabId,
    session_id: Option<String>,
}

struct Attachment {
    ready: Shared<LocalBoxFuture<'static, Result<(), Failure>>>,
    /// Sessions in use.
    users: Cell<usize>,
    keep_until: Cell<u64>,
}

thread_local! {
    static ATTACHMENTS: RefCell<BTreeMap<TabId, Rc<Attachment>>> = RefCell::default();
}

pub fn start(targets: &[Target]) {
    chrome::on("debugger.onDetach", |args| {
        if let Some(Source { tab_id, .. }) = args.get(0) {
            forget(tab_id);
        }
        // Cancel on the debugging bar would not stop us from attaching again, so it pauses.
        if args.get::<String>(1).as_deref() == Some("canceled_by_user") {
            consent::pause();
        }
    });
    spawn_local(async {
        loop {
            consent::changed().await;
            let off = consent::unpaused().is_err() || !consent::debugger_allowed();
            for tab in attached() {
                if off || consent::is_handed_over(tab) {
                    detach(tab);
                } else {
                    spawn_local(detach_if_closed(tab));
                }
            }
        }
    });
    // An earlier worker may have left tabs attached. Detaching from another debugger's tab just fails.
    for target in targets {
        if let (true, Some(tab)) = (target.attached, target.tab_id) {
            chrome::fire("debugger.detach", json!([{ "tabId": tab }]));
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub id: String,
    pub tab_id: Option<TabId>,
    attached: bool,
}

pub async fn targets() -> Result<Vec<Target>, Failure> {
    chrome::call("debugger.getTargets", json!([])).await
}

/// Hears the events of every attached tab for the life of the worker.
pub fn on(handler: impl Fn(Event) + 'static) {
    std::mem::forget(listen(handler));
}

pub fn attached() -> Vec<TabId> {
    ATTACHMENTS.with_borrow(|all| all.keys().copied().collect())
}

pub fn is_attached(tab: TabId) -> bool {
    ATTACHMENTS.with_borrow(|all| all.contains_key(&tab))
}

/// Keeps an attachment, if there is one, for at least `ms` more.
pub fn linger(tab: TabId, ms: u64) {
    if let Some(attachment) = ATTACHMENTS.with_borrow(|all| all.get(&tab).cloned()) {
        attachment.keep_until.set(attachment.keep_until.get().max(time::now() + ms));
    }
}

/// Notes that the tab is in use.
pub fn touch(tab: TabId) {
    linger(tab, IDLE_MS);
}

pub fn detach(tab: TabId) {
    // Listeners hear of it first, while their last commands can still be sent.
    if forget(tab) {
        chrome::fire("debugger.detach", json!([{ "tabId": tab }]));
    }
}

fn forget(tab: TabId) -> bool {
    let was_attached = ATTACHMENTS.with_borrow_mut(|all| all.remove(&tab)).is_some();
    if was_attached {
        announce(tab, DETACHED);
    }
    was_attached
}

fn announce(tab: TabId, method: &str) {
    chrome::announce("debugger.onEvent", &json!([{ "tabId": tab }, method, {}]));
}

/// Hears the events of every attached tab, until the listener is dropped.
pub fn listen(handler: impl Fn(Event) + 'static) -> Listener {
    chrome::listen("debugger.onEvent", move |args| {
        if let (Some(Source { tab_id, session_id }), Some(method)) = (args.get(0), args.get(1)) {
            handler(Event { tab: tab_id, child: session_id, method, params: args.json(2) });
        }
    })
}

/// Sends a command with no permit. It is for switching domains on and off, and for undoing what a
/// stopped command left; its answer never goes to an agent.
pub fn configure(
    tab: TabId,
    child: Option<&str>,
    method: &str,
    params: Value,
) -> impl Future<Output = Result<Json, Failure>> + use<> {
    let mut args = json!([{ "tabId": tab }, method, null]);
    args[2] = params;
    if let Some(child) = child {
        args[0]["sessionId"] = child.into();
    }
    chrome::call("debugger.sendCommand", args)
}

async fn attach(tab: TabId) -> Result<(), Failure> {
    let target = json!({ "tabId": tab });
    chrome::run("debugger.attach", json!([target, "1.3"])).await?;
    if !is_attached(tab) {
        // The person paused while the browser was attaching.
        return chrome::run("debugger.detach", json!([target])).await;
    }
    announce(tab, ATTACHED);
    // Commands run in order, so these need no waiting for; a page with a dialog open would not answer.
    // Without focus emulation, a background tab loses clicks and runs no animation frames.
    drop(configure(tab, None, "Emulation.setFocusEmulationEnabled", json!({ "enabled": true })));
    for domain in ["Page.enable", "Network.enable", "Runtime.enable"] {
        drop(configure(tab, None, domain, json!({})));
    }
    Ok(())
}

/// The debugging bar should not stay up for a tab that the person has just closed to agents.
async fn detach_if_closed(tab: TabId) {
    let is_closed = gate::place(tab).await.is_ok_and(|place| consent::standing_level(&place) < Level::Read);
    if is_closed && !tabs::is_busy(tab) {
        detach(tab);
    }
}

async fn detach_when_idle(tab: TabId, attachment: Rc<Attachment>) {
    let is_current = || ATTACHMENTS.with_borrow(|all| all.get(&tab).is_some_and(|now| Rc::ptr_eq(now, &attachment)));
    while is_current() {
        match attachment.keep_until.get().saturating_sub(time::now()) {
            0 if attachment.users.get() == 0 => detach(tab),
            0 => time::sleep(IDLE_MS).await,
            left => time::sleep(left).await,
        }
    }
}

/// The debugger of a permit's tab. Every command checks the permit before and after.
pub struct Session {
    permit: Permit,
    attachment: Rc<Attachment>,
}

impl Session {
    pub async fn open(permit: Permit) -> Result<Self> {
        if !consent::debugger_allowed() {
            return Err(Error::new(Code::Denied, "this needs the debugger, and the person has switched it off")
                .hint("ask them to turn on the Debugger switch in Tablatch's popup"));
        }
        let tab = permit.tab();
        record::serve(permit.call(), tab);
        let attachment = ATTACHMENTS.with_borrow_mut(|all| {
            let fresh = || {
                let ready = attach(tab).boxed_local().shared();
                let attachment =
                    Rc::new(Attachment { ready: ready.clone(), users: Cell::new(0), keep_until: Cell::new(0) });
                let watched = attachment.clone();
                spawn_local(async move {
                    match ready.await {
                        Ok(()) => detach_when_idle(tab, watched).await,
                        Err(_) => drop(ATTACHMENTS.with_borrow_mut(|all| all.remove(&tab))),
                    }
                });
                attachment
            };
            all.entry(tab).or_insert_with(fresh).clone()
        });
        attachment.users.set(attachment.users.get() + 1);
        let session = Self { permit, attachment };
        session.attachment.ready.clone().await.map_err(unavailable)?;
        Ok(session)
    }

    /// Sends a command at once, so several can be in flight together.
    pub fn send<R: DeserializeOwned>(&self, method: &str, params: Value) -> impl Future<Output = Result<R>> + use<R> {
        self.send_to(None, method, params)
    }

    /// Like [`send`](Self::send), to a frame in another process. The caller has judged that frame.
    pub fn send_to<R: DeserializeOwned>(
        &self,
        child: Option<&str>,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<R>> + use<R> {
        let permit = self.permit.clone();
        let sent = permit.check().map(|()| configure(permit.tab(), child, method, params));
        async move {
            let answer = sent?.await;
            permit.check()?;
            let answer = answer.map_err(unavailable)?;
            answer.parse().ok_or_else(|| Error::new(Code::Internal, "the debugger's answer has an unknown shape"))
        }
    }

    /// Whether `error` says that the debugger is not to be had in this tab just now.
    pub fn is_unavailable(error: &Error) -> bool {
        error.message.starts_with("the debugger cannot") || error.message.starts_with("this needs the debugger")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.attachment.users.set(self.attachment.users.get() - 1);
        touch(self.permit.tab());
    }
}

fn unavailable(failure: Failure) -> Error {
    let cause = if failure.says("chrome-extension://") {
        "another extension has a frame in it"
    } else if failure.says("not attached") || failure.says("Detached") {
        "the browser detached it"
    } else if failure.says("annot attach") || failure.says("annot access") || failure.says("policy") {
        "the browser does not allow it"
    } else {
        return failure.into();
    };
    Error::new(Code::PageError, format!("the debugger cannot be used in this tab: {cause}"))
}
