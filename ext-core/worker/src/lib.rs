//! The extension's service worker: the link, the gate and the commands.

#![cfg(target_arch = "wasm32")]

mod agents;
mod audit;
mod call;
mod chrome;
mod commands;
mod consent;
mod contain;
mod debugger;
mod dispatch;
mod gate;
mod group;
mod ids;
mod link;
mod record;
mod signal;
mod tabs;
mod time;
mod view;

use futures::future::{join, try_join, try_join5};
use wasm_bindgen::prelude::*;

type Result<T, E = tablatch_protocol::Error> = std::result::Result<T, E>;

#[wasm_bindgen]
extern "C" {
    /// The loader's: calls [`retire`], and starts a fresh instance of this module.
    fn recover();
}

/// Loads the stored state and dials the relay. The loader holds events back until this is done.
#[wasm_bindgen]
pub async fn start() -> Result<(), JsError> {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        recover();
    }));
    let loaded = try_join5(
        chrome::storage::close_to_content_scripts(),
        ids::start(),
        tabs::start(),
        agents::start(),
        gate::start(),
    );
    // The parts that start next may store the profile, so it must be loaded by then.
    join(loaded, consent::load_profile()).await.0?;
    consent::start().await;
    // The requests that an earlier worker held must fail before its debugger is detached.
    let ((), targets) = try_join(contain::start(), debugger::targets()).await?;
    debugger::start(&targets);
    commands::script::start();
    record::start();
    commands::act::start();
    link::start();
    // No event has to wait for these, so they come last.
    audit::start();
    consent::start_toolbar();
    Ok(())
}

/// Takes one of the browser's events from the loader.
#[wasm_bindgen]
pub fn on_event(name: &str, args: js_sys::Array) {
    chrome::deliver(name, args);
}

/// Makes this instance inert, and drops the link so that the relay answers the calls in flight.
#[wasm_bindgen]
pub fn retire() {
    chrome::retire();
    link::abandon();
}
