//! What the person must know before anything else: faults, the pause, and tabs that they hold.

use leptos::prelude::*;
use tablatch_policy::popup::{HandoverView, Intent, Query};

use crate::{files, prompts::Quote, widgets::keep_focus, worker::worker};

#[component]
pub fn Banners() -> impl IntoView {
    let worker = worker();
    let paused = worker.pick(|view| view.paused);
    let damage = worker.pick(|view| view.damage.clone());
    let handovers = worker.pick(|view| view.handovers.clone());
    let troubles = worker.pick(|view| {
        let status = &view.status;
        status.link_problem.iter().chain(&status.troubles).cloned().collect::<Vec<_>>()
    });
    let trouble = |text: String| view! { <p class="banner bad trouble" role="alert">{text}</p> };
    view! {
        {move || worker.refusal.get().map(|text| view! { <p id="refusal" class="banner bad" role="alert">{text}</p> })}
        {move || damage.get().map(|cause| view! { <Damage cause /> })}
        {move || troubles.get().into_iter().map(trouble).collect_view()}
        <Show when=move || paused.get()>
            <p id="paused-note" class="banner" role="status">
                <strong>"Paused. "</strong>
                "No agent can see or do anything until you resume."
            </p>
        </Show>
        <For each=move || handovers.get() key=Clone::clone let:handover><Handover handover /></For>
    }
}

#[component]
fn Damage(cause: String) -> impl IntoView {
    let worker = worker();
    let sure = RwSignal::new(false);
    let discard = move |_| {
        if sure.get_untracked() {
            worker.send(Intent::DiscardDamaged);
        }
        sure.set(true);
    };
    view! {
        <section id="damage" class="banner bad" role="alert">
            <h2>"Every agent is refused"</h2>
            <p>{cause}</p>
            <p>"Nothing has been overwritten. Save a copy to mend and import, then start afresh."</p>
            <div class="buttons">
                <button id="damage-save" on:click=move |_| files::save(worker, Query::Damaged, "tablatch-damaged.json")>
                    "Save a copy"
                </button>
                <button id="damage-discard" class="danger" on:click=discard>
                    {move || if sure.get() { "Yes, delete what is stored" } else { "Start afresh…" }}
                </button>
            </div>
        </section>
    }
}

#[component]
fn Handover(handover: HandoverView) -> impl IntoView {
    let worker = worker();
    let HandoverView { tab, title, agent, message } = handover;
    let hand_back = move |event| {
        keep_focus(&event);
        worker.send(Intent::HandBack { tab });
    };
    view! {
        <section class="card attention handover">
            <h2>"You have the tab “" <bdi>{title}</bdi> "”"</h2>
            <p class="soft">"No agent sees or does anything in it until you hand it back."</p>
            <Quote agent text=message />
            <button class="primary hand-back" on:click=hand_back>"Hand back"</button>
        </section>
    }
}
