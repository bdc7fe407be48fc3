//! Sharing a tab, or all of them, for a while.

use leptos::prelude::*;
use tablatch_policy::{
    TabId,
    popup::{Intent, Terms},
};
use tablatch_protocol::Level;

use crate::{
    widgets::{Check, LevelSelect, keep_focus},
    worker::worker,
};

/// The options of the next share. They are not remembered, so one click always means the same.
#[derive(Clone, Copy)]
pub struct Share {
    level: RwSignal<Level>,
    seconds: RwSignal<Option<u32>>,
    frames: RwSignal<bool>,
    follow: RwSignal<bool>,
    agent_tabs: RwSignal<bool>,
}

impl Share {
    pub fn new() -> Self {
        let Terms { level, seconds, frames } = Terms::default();
        Self {
            level: RwSignal::new(level),
            seconds: RwSignal::new(seconds),
            frames: RwSignal::new(frames),
            follow: RwSignal::new(false),
            agent_tabs: RwSignal::new(false),
        }
    }

    pub fn tab(self, tab: TabId, address: String) -> Intent {
        Intent::ShareTab { tab, address, follow: self.follow.get_untracked(), terms: self.terms() }
    }

    fn terms(self) -> Terms {
        Terms {
            level: self.level.get_untracked(),
            seconds: self.seconds.get_untracked(),
            frames: self.frames.get_untracked(),
        }
    }
}

#[component]
pub fn ShareEverything(share: Share, disabled: Signal<bool>) -> impl IntoView {
    let worker = worker();
    let offered = worker.pick(|view| view.default != Level::Deny && !view.grants.iter().any(|grant| grant.everything));
    let press = move |event| {
        keep_focus(&event);
        worker.send(Intent::ShareEverything { agent_tabs: share.agent_tabs.get_untracked(), terms: share.terms() });
    };
    view! {
        <Show when=move || offered.get()>
            <button id="share-everything" title="Every tab that you opened, except on sites that have a rule." disabled=disabled on:click=press>
                "Share all my tabs"
            </button>
        </Show>
    }
}

#[component]
pub fn ShareOptions(share: Share) -> impl IntoView {
    view! {
        <details id="share-options">
            <summary>"Share options"</summary>
            <div class="row">
                <LevelSelect label="Level of the share" level=share.level lowest=Level::Read on_pick=move |level| share.level.set(level) />
                <select id="share-seconds" aria-label="How long the share lasts" on:change=move |event| share.seconds.set(event_target_value(&event).parse().ok())>
                    <option value="">"until I quit the browser"</option>
                    <option value="300">"for 5 minutes"</option>
                    <option value="900">"for 15 minutes"</option>
                    <option value="3600">"for an hour"</option>
                    <option value="28800">"for 8 hours"</option>
                </select>
            </div>
            <Check id="share-follow" label="Follow this tab to the sites that I take it to" on=share.follow />
            <Check id="share-frames" label="Include frames from other sites" on=share.frames />
            <Check id="share-agent-tabs" label="“All my tabs” includes those that agents open" on=share.agent_tabs />
        </details>
    }
}
