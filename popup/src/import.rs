//! Import with a preview, and export. `tablatch launch` sets its rules through these controls.

use leptos::prelude::*;
use tablatch_policy::{
    MAX_FILE_BYTES,
    popup::{Intent, Message, Outcome, Preview, Query, RuleRow},
};
use tablatch_protocol::Level;
use web_sys::HtmlInputElement;

use crate::{
    files,
    widgets::{Chip, count, keep_focus},
    worker::{ask, worker},
};

#[derive(Clone, PartialEq)]
enum Stage {
    Empty,
    Refused(String),
    /// It holds the text that was previewed, so that no other can be applied.
    Previewed(String, Preview),
    Done,
}

#[component]
pub fn Transfer() -> impl IntoView {
    let worker = worker();
    let stage = RwSignal::new(Stage::Empty);
    let field = NodeRef::<leptos::html::Textarea>::new();
    let clear_field = move || field.get_untracked().iter().for_each(|field| field.set_value(""));
    let preview = move |text: String| {
        stage.set(Stage::Empty);
        ask(Message::Query(Query::Preview(text.clone())), move |answer| {
            stage.set(match answer {
                Ok(Outcome::Preview(preview)) => Stage::Previewed(text, preview),
                Err(cause) if !text.is_empty() => Stage::Refused(cause),
                _ => Stage::Empty,
            });
        });
    };
    // A file is not copied into the field, which takes seconds to lay out thousands of lines.
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else {
            return;
        };
        input.set_value("");
        clear_field();
        if file.size() > MAX_FILE_BYTES as f64 {
            return stage.set(Stage::Refused(format!("The file is larger than {} MB.", MAX_FILE_BYTES >> 20)));
        }
        files::read(&file, move |text| match text {
            Some(text) if !text.is_empty() => preview(text),
            _ => stage.set(Stage::Refused("The file is empty or cannot be opened.".to_owned())),
        });
    };
    let apply = move |text: String| {
        ask(Message::Intent(Intent::Import(text)), move |answer| {
            if answer.is_ok() {
                clear_field();
            }
            stage.set(answer.map_or_else(Stage::Refused, |_| Stage::Done));
        });
    };
    let show = move || match stage.get() {
        Stage::Empty => ().into_any(),
        Stage::Refused(cause) => view! { <p id="import-error" class="error">{cause}</p> }.into_any(),
        Stage::Done => view! { <p id="import-done" class="success">"The rules are imported."</p> }.into_any(),
        Stage::Previewed(text, preview) => {
            let press = move |event| {
                keep_focus(&event);
                apply(text.clone());
            };
            view! { {changes(preview)} <button id="import-apply" class="primary" on:click=press>"Import"</button> }
                .into_any()
        }
    };
    view! {
        <section class="card" tabindex="-1">
            <h2>"Import and export"</h2>
            <p class="soft">"An import adds to your rules, and replaces those for the same sites. You see the changes first."</p>
            <div class="buttons">
                <label class="button">"Choose a file…" <input id="import-file" class="unseen" type="file" on:change=pick /></label>
                <button id="export" on:click=move |_| files::save(worker, Query::Export, "tablatch-rules.json")>"Export"</button>
            </div>
            <textarea
                id="import-text"
                node_ref=field
                rows="3"
                spellcheck="false"
                aria-label="Rules to import"
                placeholder=r#"Or paste: {"version":1,"rules":[{"site":"example.com","level":"act"}]}"#
                on:input=move |event| preview(event_target_value(&event))
            ></textarea>
            <div class="stack" aria-live="polite">{show}</div>
        </section>
    }
}

fn changes(preview: Preview) -> impl IntoView {
    let Preview { added, changed, unchanged, repeats, default, rows } = preview;
    let mut summary = format!("{}, {changed} changed, {unchanged} as before.", count(added, "new rule"));
    if repeats > 0 {
        summary += " Where the file names a site twice, the lower level counts.";
    }
    let unlisted = added + changed - rows.len();
    let default = default.map(|(old, level)| change("Sites without a rule".to_owned(), Some(old), level, None));
    let row = |(rule, old): (RuleRow, Option<Level>)| change(rule.site, old, rule.level, rule.warning);
    view! {
        <p id="import-summary">{summary}</p>
        <ul id="import-changes" class="list">{default} {rows.into_iter().map(row).collect_view()}</ul>
        {(unlisted > 0).then(|| view! { <p class="soft">{format!("And {unlisted} more, none at a higher level than the last one above.")}</p> })}
    }
}

fn change(site: String, old: Option<Level>, level: Level, warning: Option<String>) -> impl IntoView {
    view! {
        <li class="row">
            <div class="grow">
                <p class="pattern">{site}</p>
                {warning.map(|text| view! { <p class="warning">{text}</p> })}
            </div>
            {old.map(|level| view! { <Chip level /> <span class="soft">"becomes"</span> })}
            <Chip level />
        </li>
    }
}
