//! The first screen's question: what can an agent do in this tab?

use leptos::prelude::*;
use tablatch_policy::{
    TabId,
    popup::{Intent, Message, SiteView, plain_words},
};
use tablatch_protocol::Level;

use crate::{
    access::Grants,
    clock::unsettled,
    share::{Share, ShareEverything, ShareOptions},
    widgets::{Chip, LevelPicker, Origin, keep_focus},
    worker::{follow, worker},
};

#[component]
pub fn ThisTab() -> impl IntoView {
    let worker = worker();
    let site = worker.pick(|view| view.tab.as_ref().and_then(|tab| Some((tab.id, tab.site.clone()?))));
    let reachable = Memo::new(move |_| site.with(Option::is_some));
    let share = Share::new();
    let content = move || {
        follow(reachable);
        let Some(first) = site.get_untracked() else {
            return view! {
                <p id="verdict" class="verdict">"Agents cannot reach this page"</p>
                <p class="soft">"They work on http and https pages only."</p>
                <Grants tab=None />
                <div class="buttons"><ShareEverything share disabled=unsettled(worker.pick(|view| (view.prompts.clone(), view.grants.len())), false) /></div>
            }
            .into_any();
        };
        // The last site stands in during the moment between the tab leaving it and this view going.
        let site = Memo::new(move |last: Option<&(TabId, SiteView)>| {
            site.get().unwrap_or_else(|| last.unwrap_or(&first).clone())
        });
        view! { <Site site share /> }.into_any()
    };
    view! {
        <section id="this-tab" class="card" aria-labelledby="this-tab-title" tabindex="-1">
            <h2 id="this-tab-title" class="label">"This tab"</h2>
            {content}
        </section>
    }
}

#[component]
fn Site(site: Memo<(TabId, SiteView)>, share: Share) -> impl IntoView {
    let worker = worker();
    let standing = Memo::new(move |_| site.get().1.standing);
    let tab = Memo::new(move |_| site.with(|(tab, _)| *tab));
    let held = worker.pick(|view| view.tab.as_ref().is_some_and(|tab| tab.held));
    let shared = worker.pick(move |view| view.grants.iter().any(|grant| grant.tab == Some(tab.get()) && !grant.asleep));
    // Just before a click, the page can move to another site, or a prompt or grant can come or go
    // and bring another control under the pointer.
    let guarded =
        unsettled(worker.pick(move |view| (standing.get().origin, view.prompts.clone(), view.grants.len())), false);

    let set_level = move |level: Level| {
        let address = standing.get_untracked().address;
        worker.send(Intent::SetSite { tab: tab.get_untracked(), address, level });
    };
    let share_tab = move |event| {
        keep_focus(&event);
        worker.send(share.tab(tab.get_untracked(), standing.get_untracked().address));
    };
    let take_back = move |event| {
        keep_focus(&event);
        worker.tell(Message::TakeBack(tab.get_untracked()));
    };
    let unshareable = Memo::new(move |_| site.get().1.unshareable);
    view! {
        <p class="site">{move || view! { <Origin origin=standing.get().origin /> <Chip level=standing.get().level /> }}</p>
        <div role="status">
            <p id="verdict" class="verdict">{move || plain_words(standing.get().level)}</p>
            <p id="why" class="soft">{move || format!("Decided by {}.", standing.get().why)}</p>
        </div>
        {move || view! { <Grants tab=Some((tab.get(), standing.get().origin)) /> }}
        <div class="buttons">
            <Show when=move || !shared.get()>
                <button id="share" class="primary" disabled=move || guarded.get() || unshareable.with(Option::is_some) on:click=share_tab>
                    "Share this tab"
                </button>
            </Show>
            <ShareEverything share disabled=guarded />
        </div>
        {move || unshareable.get().map(|why| view! { <p id="unshareable" class="soft">{format!("A share cannot override {why}.")}</p> })}
        <ShareOptions share />
        <h3 id="site-level-title" class="label">"Always, on " <span class="pattern">{move || site.get().1.pattern}</span></h3>
        <LevelPicker
            id="site-level"
            named_by="site-level-title"
            level=Signal::derive(move || site.with(|(_, site)| site.lasting))
            disabled=guarded
            on_pick=set_level
        />
        <Show when=move || held.get()>
            <div class="row">
                <p class="grow soft">"An agent has acted in this tab, so your denied sites are blocked in it."</p>
                <button id="take-back" on:click=take_back>"Take back"</button>
            </div>
        </Show>
    }
}
