//! The one [`Consent`], kept in step with the browser's storage.

use std::{cell::RefCell, future::Future};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all, join3},
};
use serde_json::{Map, Value, json};
use tablatch_policy::{Consent, Effects, Stored};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{popup, toolbar};
use crate::{
    audit,
    chrome::{self, storage::Area},
    signal::Signal,
    time,
};

const RULES: &str = "rules";
const SETTINGS: &str = "settings";
const RUN: &str = "consent";

#[wasm_bindgen]
extern "C" {
    /// Throws before Chrome 153, which lacks it.
    #[wasm_bindgen(catch, js_namespace = ["chrome", "publicSuffix"], js_name = isKnownSuffix)]
    fn is_known_suffix(host: &str) -> Result<bool, JsValue>;
}

thread_local! {
    static CONSENT: RefCell<Option<Consent>> = const { RefCell::new(None) };
    static CHANGED: Signal = Signal::default();
    /// Why the last write failed. Until one works, each change writes everything.
    static UNSAVED: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub async fn start() {
    let (rules, settings, run) =
        join3(load(Area::Local, RULES), load(Area::Local, SETTINGS), load(Area::Session, RUN)).await;
    let stored = Stored { rules, settings, run };
    CONSENT.set(Some(Consent::restore(stored, |host| is_known_suffix(host).ok())));
    spawn_local(announce_expiry());
}

/// A failure to read comes back as text that does not parse, so it counts as damage and not as
/// an empty store.
async fn load(area: Area, key: &str) -> Option<String> {
    match area.get::<Value>(key).await {
        Ok(Some(Value::String(text))) => Some(text),
        Ok(other) => other.map(|value| value.to_string()),
        Err(failure) => Some(format!("The browser's storage failed: {failure}")),
    }
}

/// Commands check expiry themselves. This stops the ones that are already waiting or running.
async fn announce_expiry() {
    loop {
        update(|consent| consent.sweep(time::now()));
        match read(Consent::next_expiry) {
            Some(at) => drop(time::within(at.saturating_sub(time::now()), changed()).await),
            None => changed().await,
        }
    }
}

/// Ends at the next change of any rule, grant, limit, switch or handover, expiry included.
pub fn changed() -> impl Future<Output = ()> {
    CHANGED.with(Signal::next)
}

pub fn read<T>(look: impl FnOnce(&Consent) -> T) -> T {
    CONSENT.with_borrow(|consent| look(consent.as_ref().expect("events wait until start is done")))
}

/// The change holds at once, and is stored in the background.
pub fn update<T>(change: impl FnOnce(&mut Consent) -> T) -> T {
    let (value, saving) = commit(change);
    if let Some(saving) = saving {
        spawn_local(saving);
    }
    value
}

/// Like [`update`], and waits for the storage. See [`unsaved`] for how that went.
pub async fn update_and_save<T>(change: impl FnOnce(&mut Consent) -> T) -> T {
    let (value, saving) = commit(change);
    if let Some(saving) = saving {
        saving.await;
    }
    value
}

pub fn unsaved() -> Option<String> {
    UNSAVED.with_borrow(Clone::clone)
}

fn commit<T>(change: impl FnOnce(&mut Consent) -> T) -> (T, Option<LocalBoxFuture<'static, ()>>) {
    let (value, effects) = CONSENT.with_borrow_mut(|consent| {
        let consent = consent.as_mut().expect("events wait until start is done");
        (change(consent), consent.take_effects())
    });
    (value, (effects != Effects::default()).then(|| publish(effects).boxed_local()))
}

fn publish(mut effects: Effects) -> impl Future<Output = ()> {
    for change in &effects.log {
        audit::change(&change.what, change.site.as_deref());
    }
    let retrying = unsaved().is_some();
    if retrying {
        effects = Effects { rules: true, settings: true, run: true, ..effects };
    }
    let Stored { rules, settings, run } = read(|consent| consent.stored(&effects));
    // One write takes both, so that they are never stored half changed.
    let lasting: Map<_, _> = [(RULES, rules), (SETTINGS, settings)]
        .into_iter()
        .filter_map(|(key, text)| Some((key.to_owned(), text?.into())))
        .collect();
    let writes = [
        (!lasting.is_empty()).then(|| chrome::run("storage.local.set", json!([lasting]))),
        run.map(|run| chrome::run("storage.session.set", json!([{ RUN: run }]))),
    ];
    CHANGED.with(Signal::raise);
    popup::refresh();
    toolbar::refresh();
    async move {
        let failure = join_all(writes.into_iter().flatten()).await.into_iter().find_map(Result::err);
        if failure.is_some() || retrying {
            UNSAVED
                .set(failure.map(|failure| format!("The last change holds for now but could not be saved: {failure}")));
            popup::refresh();
        }
    }
}
