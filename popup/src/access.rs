//! What holds for now: grants, limits and switches.

use leptos::prelude::*;
use tablatch_policy::{
    TabId,
    popup::{GrantView, Intent, LimitView, Message, Switch},
};

use crate::{
    clock::clock,
    widgets::{Chip, Toggle, keep_focus},
    worker::worker,
};

#[component]
pub fn AccessPage() -> impl IntoView {
    let worker = worker();
    let grants = worker.pick(|view| view.grants.clone());
    let limits = worker.pick(|view| view.limits.clone());
    view! {
        <section id="grants" class="card" tabindex="-1">
            <h2>"Shares and temporary grants"</h2>
            <p class="soft">"Each ends at its time, or when you quit the browser."</p>
            <ul class="list" data-empty="Nothing is shared."><For each=move || grants.get() key=Clone::clone children=grant /></ul>
        </section>
        <section id="limits" class="card" tabindex="-1">
            <h2>"Limits that agents set"</h2>
            <p class="soft">"An agent can lower a site’s level for all agents. Only you can lift that."</p>
            <ul class="list" data-empty="There are no limits."><For each=move || limits.get() key=Clone::clone children=limit /></ul>
        </section>
        <section class="card">
            <h2>"Switches"</h2>
            <Toggle switch=Switch::Pause help="Stops every command at once and lets go of every tab." />
            <Toggle switch=Switch::ReadOnly help="No agent clicks or types, on any site." />
            <Toggle
                switch=Switch::Debugger
                help="When off, reading still works and input is simulated, which some pages ignore. Screenshots, the console and scripts need it."
            />
        </section>
        <Name />
    }
}

/// The grants that bear on one tab and its origin, or without a tab those that bear on all.
#[component]
pub fn Grants(tab: Option<(TabId, String)>) -> impl IntoView {
    let grants = worker().pick(move |view| {
        let is_here = |grant: &&GrantView| {
            grant.everything || tab.as_ref().is_some_and(|(id, origin)| grant.tab == Some(*id) || grant.what == *origin)
        };
        let shorten = |grant: &GrantView| match &grant.here {
            Some(what) => GrantView { what: what.clone(), ..grant.clone() },
            None => grant.clone(),
        };
        view.grants.iter().filter(is_here).map(shorten).collect::<Vec<_>>()
    });
    view! { <ul class="list here"><For each=move || grants.get() key=Clone::clone children=grant /></ul> }
}

fn grant(grant: GrantView) -> impl IntoView {
    let (worker, clock) = (worker(), clock());
    let GrantView { id, what, level, until, once, asleep, .. } = grant;
    let lasts = move || {
        let time = until.map_or("Until you quit the browser".to_owned(), |until| clock.left(until));
        let once = if once { "For one command · " } else { "" };
        let asleep = if asleep { " · asleep while the tab is on another site" } else { "" };
        format!("{once}{time}{asleep}")
    };
    let revoke = move |event| {
        keep_focus(&event);
        worker.send(Intent::Revoke { grant: id });
    };
    let label = format!("Stop: {what}");
    view! {
        <li class="row grant">
            <Chip level />
            <div class="grow"><p>{what}</p><p class="soft">{lasts}</p></div>
            <button class="revoke" aria-label=label on:click=revoke>"Stop"</button>
        </li>
    }
}

fn limit(LimitView { site, level, agent }: LimitView) -> impl IntoView {
    let worker = worker();
    let (label, shown) = (format!("Remove the limit on {site}"), site.clone());
    let remove = move |event| {
        keep_focus(&event);
        worker.send(Intent::RemoveLimit { site: site.clone() });
    };
    view! {
        <li class="row limit">
            <Chip level />
            <div class="grow"><p>{shown}</p><p class="soft">"Set by " <bdi>{agent}</bdi> " · until you remove it"</p></div>
            <button aria-label=label on:click=remove>"Remove"</button>
        </li>
    }
}

#[component]
fn Name() -> impl IntoView {
    let worker = worker();
    let stored = worker.pick(|view| view.status.browser_name.clone());
    let name = RwSignal::new(String::new());
    Effect::new(move || name.set(stored.get()));
    let rename = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        worker.tell(Message::Rename(name.get_untracked()));
    };
    view! {
        <section class="card">
            <h2><label for="browser-name">"This browser’s name"</label></h2>
            <p class="soft">"With several browsers or profiles connected, an agent picks one by its name."</p>
            <form class="row" on:submit=rename>
                <input id="browser-name" class="grow" maxlength="40" required bind:value=name />
                <button id="rename" disabled=move || name.get() == stored.get()>"Rename"</button>
            </form>
        </section>
    }
}
