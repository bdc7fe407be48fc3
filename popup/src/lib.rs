//! The toolbar popup and, with `?page=…`, the full page. It shows what the service worker reports
//! and tells it what the person pressed; every decision is the worker's.

#![cfg(target_arch = "wasm32")]

mod access;
mod activity;
mod banners;
mod clock;
mod files;
mod import;
mod layout;
mod prompts;
mod rules;
mod share;
mod tab;
mod welcome;
mod widgets;
mod worker;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

use crate::layout::{FullPage, Page, Toolbar};

#[wasm_bindgen(start)]
fn start() {
    wasm_bindgen_futures::spawn_local(async {
        let query = UrlSearchParams::new_with_str(&location().search().unwrap_or_default()).ok();
        let parameter = |name| query.as_ref()?.get(name);
        let page = parameter("page").map(|name| Page::named(&name));
        let worker = worker::Worker::connect(parameter("tab").unwrap_or_default()).await;
        if let Some(placeholder) = document().get_element_by_id("starting") {
            placeholder.remove();
        }
        mount_to_body(move || {
            provide_context(worker);
            clock::provide();
            match page {
                Some(page) => view! { <FullPage page /> }.into_any(),
                None => view! { <Toolbar /> }.into_any(),
            }
        });
        // The time to this mark is the popup's opening time.
        window().performance().map(|timeline| timeline.mark("shown"));
    });
}
