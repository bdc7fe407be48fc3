//! Small controls that several screens share.

use leptos::prelude::*;
use tablatch_policy::popup::{Intent, Switch, plain_words};
use tablatch_protocol::Level;

use crate::worker::worker;

#[component]
pub fn Chip(level: Level) -> impl IntoView {
    view! { <span class="chip" data-level=level.name()>{level.name()}</span> }
}

/// An origin in full, never cut: a long host could hide its true ending.
#[component]
pub fn Origin(origin: String) -> impl IntoView {
    let (scheme, host) = origin.split_once("://").unwrap_or(("", &origin));
    view! { <span class="origin"><span class="scheme">{format!("{scheme}://")}</span>{host.to_owned()}</span> }
}

/// Buttons and not radios, whose arrow keys would grant each level on the way to the one meant.
#[component]
pub fn LevelPicker(
    id: &'static str,
    /// The id of the element that names the picker.
    named_by: &'static str,
    #[prop(into)] level: Signal<Level>,
    #[prop(into, optional)] disabled: Signal<bool>,
    #[prop(into)] on_pick: Callback<(Level,)>,
) -> impl IntoView {
    let button = move |choice: Level| {
        view! {
            <button
                data-level=choice.name()
                title=plain_words(choice)
                aria-pressed=move || (level.get() == choice).to_string()
                disabled=disabled
                on:click=move |_| on_pick.run((choice,))
            >
                {choice.name()}
            </button>
        }
    };
    view! { <div id=id class="levels" role="group" aria-labelledby=named_by>{Level::ALL.map(button)}</div> }
}

#[component]
pub fn LevelSelect(
    #[prop(into)] label: String,
    #[prop(into)] level: Signal<Level>,
    #[prop(default = Level::Deny)] lowest: Level,
    #[prop(into)] on_pick: Callback<(Level,)>,
) -> impl IntoView {
    let option = move |choice: Level| {
        view! { <option value=choice.name() prop:selected=move || level.get() == choice>{choice.name()}</option> }
    };
    let pick = move |event| {
        if let Ok(level) = event_target_value(&event).parse() {
            on_pick.run((level,));
        }
    };
    view! {
        <select class="level" aria-label=label data-level=move || level.get().name() on:change=pick>
            {Level::ALL.into_iter().filter(|choice| *choice >= lowest).map(option).collect_view()}
        </select>
    }
}

#[component]
pub fn Toggle(switch: Switch, #[prop(optional)] help: &'static str) -> impl IntoView {
    let worker = worker();
    let on = worker.pick(move |view| match switch {
        Switch::Pause => view.paused,
        Switch::ReadOnly => view.read_only,
        Switch::Debugger => view.debugger,
    });
    let (id, label) = match switch {
        Switch::Pause => ("paused", "Pause all agents"),
        Switch::ReadOnly => ("read-only", "Read-only"),
        Switch::Debugger => ("debugger", "Use the browser’s debugger"),
    };
    view! {
        <div class="row">
            <div class="grow">
                <label for=id>{label}</label>
                <p class="soft" id=format!("{id}-help")>{help}</p>
            </div>
            <button
                id=id
                class="toggle"
                role="switch"
                aria-describedby=format!("{id}-help")
                aria-checked=move || on.get().to_string()
                on:click=move |_| worker.send(Intent::Switch(switch, !on.get_untracked()))
            ></button>
        </div>
    }
}

#[component]
pub fn Check(id: &'static str, label: &'static str, on: RwSignal<bool>) -> impl IntoView {
    view! { <label class="check"><input id=id type="checkbox" bind:checked=on />{label}</label> }
}

/// Gives the keyboard somewhere to go on from, when the control that had the focus is about to go.
pub fn keep_focus(event: &web_sys::MouseEvent) {
    let control: web_sys::Element = event_target(event);
    if let Ok(Some(around)) = control.closest("[tabindex='-1']") {
        let _ = wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(around).focus();
    }
}

/// As `1 rule` or `3 rules`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
