//! Seals entries into the chain and stores them, a batch at a time and off the path of any reply.

use std::cell::RefCell;

use tablatch_audit::{Entry, Head, Queue, is_expired};
use wasm_bindgen_futures::spawn_local;

use super::{
    PAGE, delivery,
    store::{State, Store},
};
use crate::{chrome::Failure, consent, signal::Signal, time};

/// The least time between two writes.
const GAP_MS: u64 = 25;
const RETRY_MS: u64 = 2_000;
/// How long a flood of refusals is counted before its lines are written.
const FOLD_MS: u64 = 5_000;
const PRUNE_MS: u64 = 60 * 60 * 1000;

#[derive(Default)]
struct Writer {
    /// `None` until it is open.
    store: Option<Store>,
    /// What is in the store.
    state: State,
    queue: Queue,
    trouble: Option<String>,
}

thread_local! {
    static WRITER: RefCell<Writer> = RefCell::default();
    static WANTED: Signal = Signal::default();
    static WRITTEN: Signal = Signal::default();
}

pub fn start() {
    spawn_local(async {
        loop {
            let wanted = WANTED.with(Signal::next);
            let failure = write().await.err();
            let trouble = failure.map(|cause| format!("the browser cannot store it: {cause}"));
            let failed = trouble.is_some();
            WRITER.with_borrow_mut(|writer| writer.trouble = trouble);
            WRITTEN.with(Signal::raise);
            consent::refresh();
            time::sleep(if failed { RETRY_MS } else { GAP_MS }).await;
            if WRITER.with_borrow(|writer| !failed && writer.queue.ready().len() == 0) {
                wanted.await;
            }
        }
    });
    spawn_local(async {
        loop {
            // Whatever fails here fails the next write too, which reports it.
            let _ = prune().await;
            time::sleep(PRUNE_MS).await;
        }
    });
}

pub fn push(entry: Entry) {
    let began_folding = WRITER.with_borrow_mut(|writer| {
        let was_folding = writer.queue.is_folding();
        writer.queue.push(entry);
        writer.queue.is_folding() && !was_folding
    });
    if began_folding {
        spawn_local(async {
            time::sleep(FOLD_MS).await;
            flush().await;
        });
    }
    wake();
}

pub fn wake() {
    WANTED.with(Signal::raise);
}

/// Ends when all entries so far are stored, or storing has failed.
pub async fn flush() {
    let goal = WRITER.with_borrow_mut(|writer| {
        writer.queue.unfold();
        writer.state.head.n + writer.queue.ready().len() as u64
    });
    while WRITER
        .with_borrow(|writer| writer.trouble.is_none() && (writer.store.is_none() || writer.state.head.n < goal))
    {
        wake();
        WRITTEN.with(Signal::next).await;
    }
}

/// The store, and the end of the chain in it.
pub fn stored() -> Option<(Store, Head)> {
    WRITER.with_borrow(|writer| Some((writer.store.clone()?, writer.state.head.clone())))
}

pub fn trouble() -> Option<String> {
    WRITER.with_borrow(|writer| writer.trouble.clone())
}

async fn open() -> Result<Store, Failure> {
    let store = Store::open().await?;
    let state = store.state().await?;
    delivery::resume(state.delivered);
    WRITER.with_borrow_mut(|writer| {
        (writer.store, writer.state) = (Some(store.clone()), state);
    });
    Ok(store)
}

async fn write() -> Result<(), Failure> {
    // After a failure the connection may be closed, and the head may not be what it was.
    let store = match stored().filter(|_| trouble().is_none()) {
        Some((store, _)) => store,
        None => open().await?,
    };
    let mut state = WRITER.with_borrow(|writer| writer.state.clone());
    let lines: Vec<_> = WRITER.with_borrow(|writer| {
        let entries = writer.queue.ready().take(PAGE as usize).cloned();
        entries.map(|entry| state.head.seal(entry)).collect()
    });
    let delivered = std::mem::replace(&mut state.delivered, delivery::delivered());
    if !lines.is_empty() || delivered != state.delivered {
        store.append(&lines, &state).await?;
    }
    WRITER.with_borrow_mut(|writer| {
        writer.queue.stored(lines.len());
        writer.state = state;
    });
    delivery::wake();
    Ok(())
}

async fn prune() -> Result<(), Failure> {
    flush().await;
    // Most often not even the first has expired.
    let mut most = 1;
    while let Some((store, head)) = stored() {
        let oldest = store.lines(1, head.n, std::mem::replace(&mut most, 100)).await?;
        let expired = oldest.iter().take_while(|line| is_expired(line.entry.time, time::now()));
        match expired.last() {
            Some(line) => store.remove_through(line.entry.n).await?,
            None => break,
        }
    }
    Ok(())
}
