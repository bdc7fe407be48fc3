//! The rule editor. The worker searches and pages the rules, so their number costs nothing here.

use leptos::prelude::*;
use tablatch_policy::popup::{
    Intent, Message, Outcome, Query, RULES_PER_PAGE, RulePage, RuleRow, Standing, plain_words,
};
use tablatch_protocol::Level;

use crate::{
    import::Transfer,
    widgets::{Chip, LevelPicker, LevelSelect, count, keep_focus},
    worker::{ask, follow, worker},
};

#[component]
pub fn RulesPage() -> impl IntoView {
    view! {
        <DefaultLevel />
        <section id="rules" class="card" tabindex="-1">
            <h2>"Rules"</h2>
            <p class="soft">"The most specific rule decides, and a deny always wins."</p>
            <AddRule />
            <RuleList />
        </section>
        <TestAddress />
        <Transfer />
    }
}

#[component]
fn DefaultLevel() -> impl IntoView {
    let worker = worker();
    let level = worker.pick(|view| view.default);
    let meaning = move || match level.get() {
        Level::Deny => "Listed sites only: anywhere else, agents cannot ask and shares do nothing.".to_owned(),
        Level::Ask => "Agents must ask you first.".to_owned(),
        level => format!("{} without asking, on every site that you are signed in to.", plain_words(level)),
    };
    view! {
        <section class="card">
            <h2 id="default-title">"Sites without a rule"</h2>
            <LevelPicker id="default-level" named_by="default-title" level on_pick=move |level| worker.send(Intent::SetDefault(level)) />
            <p role="status" class=move || { if level.get() > Level::Ask { "warning" } else { "soft" } }>{meaning}</p>
        </section>
    }
}

#[component]
fn AddRule() -> impl IntoView {
    let (site, level) = (RwSignal::new(String::new()), RwSignal::new(Level::Read));
    let result = RwSignal::new(None);
    let add = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let level = level.get_untracked();
        ask(Message::Intent(Intent::SetRule { site: site.get_untracked(), level }), move |answer| {
            result.set(Some(answer.map(|outcome| {
                site.set(String::new());
                match outcome {
                    Outcome::Text(stored) => format!("Saved as {stored}: {level}."),
                    _ => String::new(),
                }
            })));
        });
    };
    view! {
        <form class="row" on:submit=add>
            <input
                id="rule-site"
                class="grow"
                aria-label="Site of the new rule"
                placeholder="example.com, *.example.com, localhost:3000 or a pasted address"
                autocomplete="off"
                spellcheck="false"
                required
                bind:value=site
            />
            <LevelSelect label="Level of the new rule" level on_pick=move |picked| level.set(picked) />
            <button id="rule-add" class="primary">"Add rule"</button>
        </form>
        <p id="rule-result" role="status" class=move || if matches!(result.get(), Some(Err(_))) { "error" } else { "soft" }>
            {move || result.get().map(|result| result.unwrap_or_else(|cause| cause))}
        </p>
    }
}

#[component]
fn RuleList() -> impl IntoView {
    let revision = worker().pick(|view| (view.rules_revision, view.rule_count));
    let (search, wanted) = (RwSignal::new(String::new()), RwSignal::new(0));
    let page = RwSignal::new(RulePage::default());
    Effect::new(move || {
        follow(revision);
        ask(Message::Query(Query::Rules { search: search.get(), page: wanted.get() }), move |answer| {
            if let Ok(Outcome::Rules(found)) = answer {
                page.set(found);
            }
        });
    });
    let at = move || page.with(|page| page.page);
    let found = move || page.with(|page| page.found);
    let range = move || match found() {
        0 if revision.get().1 == 0 => "No rules yet. Add one above, or answer a request with Always.".to_owned(),
        found if found <= RULES_PER_PAGE => count(found, "rule"),
        found => format!("{}–{} of {found} rules", at() * RULES_PER_PAGE + 1, found.min((at() + 1) * RULES_PER_PAGE)),
    };
    let sites = move || page.with(|page| page.rows.iter().map(|row| row.site.clone()).collect::<Vec<_>>());
    let find = move |event| {
        search.set(event_target_value(&event));
        wanted.set(0);
    };
    view! {
        <div class="row">
            <input id="rule-search" class="grow" type="search" placeholder="Search the rules" aria-label="Search the rules" on:input=find />
        </div>
        <ul id="rule-list" class="list">
            <For each=sites key=Clone::clone let:site><Row site page /></For>
        </ul>
        <div class="row">
            <p id="rule-range" class="grow soft" role="status">{range}</p>
            <Show when=move || { found() > RULES_PER_PAGE }>
                <button id="rule-previous" disabled=move || at() == 0 on:click=move |_| wanted.set(at().saturating_sub(1))>"Previous"</button>
                <button id="rule-next" disabled=move || { (at() + 1) * RULES_PER_PAGE >= found() } on:click=move |_| wanted.set(at() + 1)>"Next"</button>
            </Show>
        </div>
    }
}

/// A row outlives changes to its rule, so that its controls keep the focus.
#[component]
fn Row(site: String, page: RwSignal<RulePage>) -> impl IntoView {
    let worker = worker();
    let site = StoredValue::new(site);
    let rule: Memo<Option<RuleRow>> =
        Memo::new(move |_| page.with(|page| page.rows.iter().find(|row| row.site == *site.read_value()).cloned()));
    let remove = move |event| {
        keep_focus(&event);
        worker.send(Intent::RemoveRule { site: site.get_value() });
    };
    view! {
        <li class="row rule" data-site=site.get_value()>
            <div class="grow">
                <p class="pattern">{site.get_value()}</p>
                {move || rule.get().filter(|rule| rule.may_ask).map(|_| view! { <p class="soft">"From an answer: agents may ask for more."</p> })}
                {move || rule.get().and_then(|rule| rule.warning).map(|text| view! { <p class="warning">{text}</p> })}
            </div>
            <LevelSelect
                label=format!("Level for {}", site.get_value())
                level=Signal::derive(move || rule.get().map_or(Level::Deny, |rule| rule.level))
                on_pick=move |level| worker.send(Intent::SetRule { site: site.get_value(), level })
            />
            <button class="quiet" aria-label=format!("Remove the rule for {}", site.get_value()) on:click=remove>"Remove"</button>
        </li>
    }
}

#[component]
fn TestAddress() -> impl IntoView {
    let revision = worker().pick(|view| view.status.activity_revision);
    let (address, result) = (RwSignal::new(String::new()), RwSignal::new(None));
    Effect::new(move || {
        follow(revision);
        let address = address.get();
        let is_blank = address.trim().is_empty();
        ask(Message::Query(Query::Test(address)), move |answer| result.set((!is_blank).then_some(answer)));
    });
    let result = Memo::new(move |_| result.get());
    let show = move || match result.get()? {
        Ok(Outcome::Test(Standing { address, level, why, .. })) => Some(
            view! {
                <p class="site"><span class="pattern">{address}</span><Chip level /></p>
                <p class="soft">{format!("{}. Decided by {why}.", plain_words(level))}</p>
            }
            .into_any(),
        ),
        answer => Some(view! { <p class="error">{answer.err()}</p> }.into_any()),
    };
    view! {
        <section class="card">
            <h2><label for="test-address">"Test an address"</label></h2>
            <div class="row">
                <input id="test-address" class="grow" placeholder="https://example.com/account" autocomplete="off" spellcheck="false" bind:value=address />
            </div>
            <div id="test-result" role="status">{show}</div>
        </section>
    }
}
