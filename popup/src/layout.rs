//! The two frames: the toolbar's popup and the full page.

use leptos::prelude::*;
use tablatch_policy::popup::{Intent, Switch};

use crate::{
    access::AccessPage,
    activity::{ActivityPage, Recent},
    banners::Banners,
    prompts::Prompts,
    rules::RulesPage,
    tab::ThisTab,
    welcome::Welcome,
    widgets::Toggle,
    worker::worker,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Rules,
    Access,
    Activity,
}

impl Page {
    const ALL: [Self; 3] = [Self::Rules, Self::Access, Self::Activity];

    pub fn named(name: &str) -> Self {
        Self::ALL.into_iter().find(|page| page.title().eq_ignore_ascii_case(name)).unwrap_or(Self::Rules)
    }

    fn title(self) -> &'static str {
        match self {
            Self::Rules => "Rules",
            Self::Access => "Access",
            Self::Activity => "Activity",
        }
    }
}

#[component]
pub fn Toolbar() -> impl IntoView {
    let first_run = worker().pick(|view| view.status.first_run);
    view! {
        <div class="toolbar">
            <Bar />
            <main tabindex="-1">
                <Banners />
                <Prompts />
                <ThisTab />
                <section class="card">
                    <Toggle switch=Switch::ReadOnly help="No agent clicks or types, on any site." />
                </section>
                {move || if first_run.get() { Welcome().into_any() } else { Recent().into_any() }}
            </main>
            <Links current=None />
        </div>
    }
}

#[component]
pub fn FullPage(page: Page) -> impl IntoView {
    document().set_title(&format!("{} · Tablatch", page.title()));
    let content = match page {
        Page::Rules => RulesPage().into_any(),
        Page::Access => AccessPage().into_any(),
        Page::Activity => ActivityPage().into_any(),
    };
    view! {
        <div class="page">
            <Bar />
            <Links current=Some(page) />
            <main tabindex="-1">
                <Banners />
                <Prompts />
                {content}
            </main>
        </div>
    }
}

#[component]
fn Bar() -> impl IntoView {
    let worker = worker();
    let connected = worker.pick(|view| view.status.connected);
    let paused = worker.pick(|view| view.paused);
    // A hurried double click must leave the agents paused.
    let press = move |event: web_sys::MouseEvent| {
        if event.detail() <= 1 {
            worker.send(Intent::Switch(Switch::Pause, !paused.get_untracked()));
        }
    };
    view! {
        <header class="bar">
            <img src="icons/icon.svg" alt="" />
            <h1>"Tablatch"</h1>
            <span id="link" role="status" class:up=connected title="The relay starts with an agent’s first command.">
                {move || if connected.get() { "Connected" } else { "Relay not running" }}
            </span>
            <button
                id="pause"
                class:primary=paused
                on:click=press
            >
                {move || if paused.get() { "Resume" } else { "Pause" }}
            </button>
        </header>
    }
}

/// From the toolbar's popup, where there is no current page, a link opens a tab.
#[component]
fn Links(current: Option<Page>) -> impl IntoView {
    let worker = worker();
    let link = move |page: Page| {
        let count = worker.pick(move |view| match page {
            Page::Rules => view.rule_count,
            Page::Access => view.grants.len() + view.limits.len(),
            Page::Activity => 0,
        });
        view! {
            <a
                href=format!("popup.html?page={}", page.title().to_lowercase())
                target=current.is_none().then_some("_blank")
                aria-current=(current == Some(page)).then_some("page")
            >
                {page.title()}
                {move || (count.get() > 0).then(|| view! { " " <span class="count">{count.get()}</span> })}
            </a>
        }
    };
    view! { <nav aria-label="Pages">{Page::ALL.map(link)}</nav> }
}
