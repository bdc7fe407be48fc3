//! The requests that wait for an answer.

use leptos::prelude::*;
use tablatch_policy::popup::{Answer, Asks, Intent, PromptView, WantedView};
use tablatch_protocol::Level;

use crate::{
    clock::unsettled,
    widgets::{Chip, Origin, count, keep_focus},
    worker::worker,
};

/// An answer, its name in the markup, its label and its look.
type Choice = (Answer, &'static str, &'static str, &'static str);

const DECLINE: Choice = (Answer::Decline, "decline", "Decline", "");
const ACCESS: &[Choice] = &[
    (Answer::Once, "once", "Once", "yes"),
    (Answer::Hour, "hour", "For an hour", "yes"),
    (Answer::Run, "run", "Until I quit", "yes"),
    (Answer::Always, "always", "Always", "yes"),
    DECLINE,
    (Answer::Never, "never", "Never", "danger"),
];
const CONFIRMATION: &[Choice] = &[(Answer::Once, "once", "Allow once", "yes"), DECLINE];
const HANDOVER: &[Choice] = &[(Answer::Once, "once", "Take over", "yes"), DECLINE];

#[component]
pub fn Prompts() -> impl IntoView {
    let prompts = worker().pick(|view| view.prompts.clone());
    let news = move || {
        prompts
            .with(|all| all.last().map(|last| format!("{} waiting. {}.", count(all.len(), "request"), last.headline())))
    };
    view! {
        <p class="unseen" role="status">{news}</p>
        <For each=move || prompts.get() key=Clone::clone let:prompt>
            <Prompt prompt />
        </For>
    }
}

#[component]
fn Prompt(prompt: PromptView) -> impl IntoView {
    let worker = worker();
    let id = prompt.id;
    // A change above the prompt moves it, perhaps under a pointer that is about to click.
    let above = worker.pick(move |view| {
        let prompts: Vec<_> = view.prompts.iter().take_while(|other| other.id != id).cloned().collect();
        (prompts, view.handovers.len(), view.status.troubles.len())
    });
    let guarded = unsettled(above, true);
    let button = move |&(answer, name, label, look): &Choice| {
        let press = move |event| {
            keep_focus(&event);
            worker.send(Intent::Answer { prompt: id, answer });
        };
        view! { <button data-answer=name class=look disabled=guarded on:click=press>{label}</button> }
    };
    let (kind, choices) = match prompt.asks {
        Asks::Access(_) => ("access", ACCESS),
        Asks::Upload { .. } => ("upload", CONFIRMATION),
        Asks::Secret { .. } => ("secret", CONFIRMATION),
        Asks::Handover { .. } => ("handover", HANDOVER),
    };
    let heading = format!("prompt-{id}");
    let wants = if prompt.agents.len() > 1 { " want " } else { " wants " };
    view! {
        <section class="card attention prompt" data-kind=kind aria-labelledby=heading.clone()>
            <h2 id=heading.clone()>
                <bdi class="agent">{prompt.agents.join(", ")}</bdi>
                {wants}
                {prompt.asks.wish()}
            </h2>
            {details(prompt.asks)}
            {prompt.reason.map(|(agent, text)| view! { <Quote agent text /> })}
            {(kind == "access").then(|| view! { <p class="label">"Allow this"</p> })}
            <div class="answers" role="group" aria-label="Your answer">
                {choices.iter().map(button).collect_view()}
            </div>
        </section>
    }
}

fn details(asks: Asks) -> AnyView {
    let site = |origin| view! { <p class="site"><Origin origin /></p> };
    let field = |name: String| view! { <p class="soft">"Into the field " <bdi class="field">{name}</bdi></p> };
    match asks {
        Asks::Access(sites) => {
            let scripts = sites.iter().any(|site| site.level == Level::Full);
            view! {
                <ul class="sites">{sites.into_iter().map(wanted).collect_view()}</ul>
                {scripts.then(|| view! { <p class="warning">"Scripts can do all that you can there, and read what you type."</p> })}
            }
            .into_any()
        }
        Asks::Upload { origin, field: name, files } => {
            let file = |name| view! { <li><bdi>{name}</bdi></li> };
            view! { {site(origin)} {field(name)} <ul class="files">{files.into_iter().map(file).collect_view()}</ul> }
                .into_any()
        }
        Asks::Secret { origin, field: name } => view! { {site(origin)} {field(name)} }.into_any(),
        Asks::Handover { origin } => view! {
            {site(origin)}
            <p class="soft">"No agent sees the tab until you hand it back."</p>
        }
        .into_any(),
    }
}

fn wanted(WantedView { origin, level, note }: WantedView) -> impl IntoView {
    view! {
        <li>
            <p class="site"><Origin origin /><Chip level /></p>
            {note.map(|note| view! { <p class="soft">{note}</p> })}
        </li>
    }
}

/// Words of an agent, set apart so that they cannot pass for ours.
#[component]
pub fn Quote(agent: String, text: String) -> impl IntoView {
    view! {
        <figure class="quote">
            <figcaption>"Written by " <bdi>{agent}</bdi> ", not checked by Tablatch"</figcaption>
            <blockquote dir="auto">{text}</blockquote>
        </figure>
    }
}
