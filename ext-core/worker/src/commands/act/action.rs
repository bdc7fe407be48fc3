//! One action, from the look before its input to the reply that tells its effects.

use std::cell::{Cell, OnceCell, RefCell};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, try_join3},
};
use serde_json::json;
use tablatch_protocol::{Code, Error, Reply};

use super::{dialog, watch::Watch};
use crate::{
    Result, chrome, debugger,
    gate::{self, Permit},
    record,
    signal::Finally,
    tabs::TabId,
    time,
    view::Look,
};

/// A page that is hung must not keep the agent from navigating away.
const LOOK_BEFORE_LEAVING_MS: u64 = 250;

/// A tab behind another draws a frame a second at best, unless it is being filmed.
pub fn keep_drawing(tab: TabId) -> Finally {
    let tiny = json!({ "format": "jpeg", "maxWidth": 1, "maxHeight": 1, "everyNthFrame": 1_000 });
    drop(debugger::configure(tab, None, "Page.startScreencast", tiny));
    Finally::new(move || drop(debugger::configure(tab, None, "Page.stopScreencast", json!({}))))
}

pub struct Action {
    /// The top document when the action began.
    pub(super) permit: Permit,
    pub(super) watch: Watch,
    pub(super) mark: record::Mark,
    pub(super) before: RefCell<Option<Look>>,
    /// The documents in which the probe follows what the action starts.
    pub(super) followed: RefCell<Vec<Permit>>,
    /// What is being tried, for a reply that a dialog cuts short.
    attempt: RefCell<String>,
    pub(super) notes: RefCell<Vec<&'static str>>,
    /// Nothing has been sent since the page last settled.
    pub(super) settled: Cell<bool>,
    pub(super) chooser: Cell<bool>,
    /// A line for each field that the browser's validation objected to.
    pub(super) invalid: RefCell<Vec<String>>,
    pub(super) drawing: OnceCell<Finally>,
    /// An action that only navigates fails if the page does.
    pub(super) navigates: Cell<bool>,
}

impl Action {
    pub(super) fn new(permit: &Permit) -> Self {
        Self {
            permit: permit.clone(),
            watch: Watch::start(permit.tab()),
            mark: record::mark(permit.tab()),
            before: RefCell::default(),
            followed: RefCell::default(),
            attempt: RefCell::new(permit.call().method.to_owned()),
            notes: RefCell::default(),
            settled: Cell::new(false),
            chooser: Cell::new(false),
            invalid: RefCell::default(),
            drawing: OnceCell::new(),
            navigates: Cell::new(false),
        }
    }

    /// Runs `work`, which says what it did, and adds the effects. A dialog blocks the page, and with
    /// it whatever was waiting for the page, so it ends the action.
    pub(super) async fn run(&self, work: LocalBoxFuture<'_, Result<String>>) -> Result<Reply> {
        let whole = async {
            let done = work.await?;
            self.attempt.replace(done.clone());
            self.settle().await?;
            self.report(done).await.map(Some)
        };
        let interrupted = self.watch.dialog().map(|()| Ok(None));
        match time::race(interrupted, whole).await? {
            Some(reply) => Ok(reply),
            None => dialog::report(self, self.attempt.take()).await,
        }
    }

    pub(super) fn attempts(&self, what: String) {
        self.attempt.replace(what);
    }

    pub(super) fn note(&self, note: &'static str) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Has the tab draw at its full rate from now on. That costs time, so it is only for an action that waits.
    pub(super) fn draw(&self) {
        self.drawing.get_or_init(|| keep_drawing(self.permit.tab()));
    }

    /// Waits until `document` has been drawn as it is now.
    pub(super) async fn drawn(&self, document: &Permit) -> Result<()> {
        self.draw();
        document.probe::<chrome::Json>("drawn", json!({})).await.map(drop)
    }

    /// The last step before input goes to `document`.
    pub(super) async fn ready(&self, document: &Permit) -> Result<()> {
        self.prepare(document).await?;
        self.commit()
    }

    pub(super) async fn prepare(&self, document: &Permit) -> Result<()> {
        try_join3(self.look(), self.follow(document), document.verify()).await.map(drop)
    }

    pub(super) fn commit(&self) -> Result<()> {
        self.permit.check()?;
        self.settled.set(false);
        self.watch.open();
        self.permit.call().acting();
        Ok(())
    }

    async fn look(&self) -> Result<()> {
        if self.before.borrow().is_none() {
            self.before.replace(Some(Look::take(&self.permit).await?));
        }
        Ok(())
    }

    /// Everything that the probe sets up in a followed document is undone when the action ends.
    pub(super) async fn follow(&self, permit: &Permit) -> Result<()> {
        self.follow_as(permit, false).await
    }

    /// In a document that has `arrived` through the action, all that the page starts counts.
    pub(super) async fn follow_as(&self, permit: &Permit, arrived: bool) -> Result<()> {
        if self.followed.borrow().iter().any(|other| other.document() == permit.document()) {
            return Ok(());
        }
        self.followed.borrow_mut().push(permit.clone());
        self.watch.update(|seen| seen.in_frame |= permit.parent().is_some());
        let args = json!({ "ms": permit.call().remaining_ms(), "arrived": arrived });
        if !permit.probe::<bool>("follow", args).await? {
            let target = json!({ "tabId": permit.tab(), "documentIds": [permit.document()] });
            let script =
                json!([{ "target": target, "files": ["page/work.js"], "world": "MAIN", "injectImmediately": true }]);
            // Where the page's scripts may not run, there are no timers to follow either.
            let _ = chrome::run("scripting.executeScript", script).await;
        }
        Ok(())
    }

    /// An error for input that was sent and of which the page gave no sign.
    pub(super) fn unconfirmed(what: &str) -> Error {
        Error::new(Code::OutcomeUnknown, format!("{what} was sent, and the page gave no sign that it arrived"))
            .hint("look at the page before repeating it; if the window is minimised, use focus")
    }
}

impl Drop for Action {
    fn drop(&mut self) {
        let (tab, followed) = (self.permit.tab(), self.followed.take());
        // The page's handler goes on when the dialog is answered, and that answer reports its effects.
        if dialog::suspend(&self.permit, &followed, self.before.take()) {
            return;
        }
        followed.iter().for_each(|permit| gate::undo(tab, Some(permit.document()), "follow"));
    }
}

/// Runs `work`, which may change the page in any way, and replies with its words and its effects.
pub async fn with_effects(permit: &Permit, work: impl Future<Output = Result<String>>) -> Result<Reply> {
    let action = Action::new(permit);
    let work = async {
        action.ready(permit).await?;
        work.await
    };
    action.run(work.boxed_local()).await
}

/// Runs `go`, which starts a navigation, and replies with the page that arrives. If the document
/// `may_stay` while only its address moves, the reply is then what changed.
pub async fn with_navigation(
    permit: &Permit,
    may_stay: bool,
    go: impl Future<Output = Result<String>>,
) -> Result<Reply> {
    let action = Action::new(permit);
    action.navigates.set(true);
    let work = async {
        if may_stay && permit.url().starts_with("http") && !dialog::is_open(permit.tab()) {
            let look = futures::future::join(action.look(), action.follow(permit));
            time::within(LOOK_BEFORE_LEAVING_MS, look).await;
        }
        permit.verify().await?;
        action.commit()?;
        action.watch.update(|seen| seen.activity.announce(None));
        go.await
    };
    action.run(work.boxed_local()).await
}
