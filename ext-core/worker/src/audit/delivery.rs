//! Sends stored lines to the relay, and reads its files back.
//!
//! A line that the relay has once taken is never sent again: that would mend a file behind the
//! back of `audit --verify`.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use futures::{
    channel::oneshot,
    lock::{Mutex, OwnedMutexGuard},
};
use tablatch_audit::day_of;
use tablatch_protocol::link::{AuditFile, AuditLine, SILENCE_MS, ToRelay};
use wasm_bindgen_futures::spawn_local;

use super::{PAGE, writer};
use crate::{consent, link, signal::Signal, time};

/// The least time between two batches, each of which the relay syncs to disk.
const GAP_MS: u64 = 100;
const RETRY_MS: u64 = 2_000;

/// What the relay answers.
pub enum Answer {
    Stored { through: u64, error: Option<String> },
    File(Option<AuditFile>),
}

thread_local! {
    static DELIVERED: Cell<u64> = const { Cell::new(0) };
    static TROUBLE: RefCell<Option<String>> = const { RefCell::new(None) };
    static ASKING: RefCell<Option<oneshot::Sender<Answer>>> = const { RefCell::new(None) };
    static TURN: Arc<Mutex<()>> = Arc::default();
    static WANTED: Signal = Signal::default();
}

pub fn start() {
    spawn_local(async {
        loop {
            let wanted = WANTED.with(Signal::next);
            let sent = Files::take().await.catch_up().await;
            match sent {
                Some(0) => wanted.await,
                Some(_) => time::sleep(GAP_MS).await,
                None if link::state() == link::State::Up => time::sleep(RETRY_MS).await,
                None => wanted.await,
            }
        }
    });
}

pub fn wake() {
    WANTED.with(Signal::raise);
}

pub fn delivered() -> u64 {
    DELIVERED.get()
}

/// Carries on from what an earlier worker had delivered.
pub fn resume(delivered: u64) {
    DELIVERED.set(DELIVERED.get().max(delivered));
}

pub fn trouble() -> Option<String> {
    TROUBLE.with_borrow(Clone::clone)
}

/// Takes the relay's answer; `None` when the link that was asked has gone.
pub fn answer(answer: Option<Answer>) {
    if let (Some(asking), Some(answer)) = (ASKING.take(), answer) {
        let _ = asking.send(answer);
    }
}

/// The sole use of the relay's files. Nothing else is appended to them while this lives.
pub struct Files {
    _turn: OwnedMutexGuard<()>,
}

impl Files {
    pub async fn take() -> Self {
        Self { _turn: TURN.with(Arc::clone).lock_owned().await }
    }

    async fn ask(&self, frame: &ToRelay) -> Option<Answer> {
        if link::state() != link::State::Up {
            return None;
        }
        let (asking, answer) = oneshot::channel();
        ASKING.set(Some(asking));
        link::send(frame);
        time::within(5 * SILENCE_MS, answer).await?.ok()
    }

    /// Delivers the lines that are stored by now, and counts them. `None` if some are left.
    pub async fn catch_up(&self) -> Option<u64> {
        let ((store, head), before) = (writer::stored()?, delivered());
        while link::state() == link::State::Up {
            let lines = store.lines(delivered() + 1, head.n, PAGE).await.ok()?;
            let Some(last) = lines.last().map(|line| line.entry.n) else {
                return Some(delivered() - before);
            };
            let lines = lines.into_iter().map(|line| AuditLine {
                n: line.entry.n,
                day: day_of(line.entry.time),
                text: line.text,
            });
            let lines = lines.collect();
            let Answer::Stored { through, error } = self.ask(&ToRelay::Audit { lines }).await? else {
                return None;
            };
            let trouble = if through > head.n {
                Some("the relay's files hold lines that this browser did not write".to_owned())
            } else {
                resume(through);
                writer::wake();
                error.map(|cause| format!("the relay cannot write its files: {cause}"))
            };
            if TROUBLE.replace(trouble.clone()) != trouble {
                consent::refresh();
            }
            if delivered() < last {
                break;
            }
        }
        None
    }

    /// The first file whose name sorts after `after`. The outer `None` says that no answer came.
    pub async fn next(&self, after: &str) -> Option<Option<AuditFile>> {
        let after = after.to_owned();
        match self.ask(&ToRelay::AuditRead { after }).await? {
            Answer::File(file) => Some(file),
            Answer::Stored { .. } => None,
        }
    }
}
