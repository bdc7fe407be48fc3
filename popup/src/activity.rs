//! What agents have done, from the extension's own copy of the audit trail.

use leptos::prelude::*;
use tablatch_policy::popup::{Activity, ActivityFilter, ActivityKind, Message, Outcome};

use crate::{
    clock::{clock, stamp},
    worker::{ask, worker},
};

const RECENT: usize = 4;
const PAGE: usize = 100;
const KINDS: [(ActivityKind, &str); 4] = [
    (ActivityKind::All, "Everything"),
    (ActivityKind::Commands, "Commands"),
    (ActivityKind::Refusals, "Refusals"),
    (ActivityKind::Changes, "Permission changes"),
];

/// The lines that the filter finds, kept up to date. One search runs at a time, so a busy agent
/// cannot queue up searches ahead of the person's next click.
fn lines(filter: Signal<ActivityFilter>) -> Memo<Vec<Activity>> {
    let revision = worker().pick(|view| view.status.activity_revision);
    let (lines, answered) = (RwSignal::new(Vec::new()), RwSignal::new(None));
    let searching = RwSignal::new(false);
    Effect::new(move || {
        let wanted = Some((filter.get(), revision.get()));
        if searching.get() || answered.get_untracked() == wanted {
            return;
        }
        searching.set(true);
        ask(Message::Activity(filter.get_untracked()), move |answer| {
            if let Ok(Outcome::Activity(found)) = answer {
                lines.try_set(found);
            }
            answered.try_set(wanted);
            searching.try_set(false);
        });
    });
    Memo::new(move |_| lines.get())
}

#[component]
pub fn Recent() -> impl IntoView {
    let clock = clock();
    let agents = worker().pick(|view| view.status.agents.clone());
    let lines = lines(Signal::stored(ActivityFilter { last: RECENT, ..ActivityFilter::default() }));
    let agent = move |(name, seen)| view! { <li><bdi class="agent">{name}</bdi> " " <span class="soft">{move || clock.ago(seen)}</span></li> };
    let line = move |line: Activity| {
        let time = line.time;
        let host = line.site.split_once("://").map_or(&*line.site, |(_, host)| host).to_owned();
        let outcome = (line.outcome != "ok").then_some(line.outcome);
        view! {
            <li class="row" class:refused=line.refused>
                <span class="grow one-line">{line.method} " " <span class="soft">{host}</span></span>
                <span class="outcome">{outcome}</span>
                <span class="soft">{move || clock.ago(time)}</span>
            </li>
        }
    };
    view! {
        <section id="recent" class="card">
            <h2 class="label">"Agents"</h2>
            <ul id="agents" class="agents" data-empty="None in the last 15 minutes.">
                {move || agents.get().into_iter().map(agent).collect_view()}
            </ul>
            <h2 class="label">"Recent activity"</h2>
            <ul class="recent" data-empty="Nothing yet.">{move || lines.get().into_iter().map(line).collect_view()}</ul>
        </section>
    }
}

#[component]
pub fn ActivityPage() -> impl IntoView {
    let (search, kind, last) = (RwSignal::new(String::new()), RwSignal::new(ActivityKind::All), RwSignal::new(PAGE));
    let lines =
        lines(Signal::derive(move || ActivityFilter { search: search.get(), kind: kind.get(), last: last.get() }));
    let pick = move |event| {
        let label = event_target_value(&event);
        kind.set(KINDS.iter().find(|(_, name)| *name == label).map(|(kind, _)| *kind).unwrap_or_default());
    };
    let headings = ["Time", "Agent", "What", "Site", "Outcome", "Decided by", "Took"];
    view! {
        <section class="card">
            <h2 id="activity-title">"Activity"</h2>
            <p class="soft">"Kept for 30 days. It never holds typed text, page content or query strings."</p>
            <div class="row">
                <input id="activity-search" class="grow" type="search" placeholder="Agent, command or site" aria-label="Search the activity" bind:value=search />
                <select id="activity-kind" aria-label="Kind of activity" on:change=pick>
                    {KINDS.map(|(_, label)| view! { <option>{label}</option> })}
                </select>
            </div>
            <table id="activity" aria-labelledby="activity-title">
                <thead><tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> })}</tr></thead>
                <tbody>{move || lines.get().into_iter().map(row).collect_view()}</tbody>
            </table>
            <Show when=move || lines.with(Vec::is_empty)><p class="soft">"Nothing matches."</p></Show>
            <Show when=move || { lines.with(Vec::len) >= last.get() }>
                <button id="activity-more" on:click=move |_| last.update(|last| *last += PAGE)>"Show older"</button>
            </Show>
        </section>
    }
}

fn row(line: Activity) -> impl IntoView {
    view! {
        <tr class:refused=line.refused>
            <td class="soft number">{stamp(line.time)}</td>
            <td><bdi>{line.agent}</bdi></td>
            <td>{line.method}</td>
            <td class="wrap">{line.site}</td>
            <td class="outcome">{line.outcome}</td>
            <td class="soft">{line.decided}</td>
            <td class="soft number">{line.ms.map(|ms| format!("{ms} ms"))}</td>
        </tr>
    }
}
