//! Serving the popup: the only way in for a change that loosens.

use std::{cell::Cell, rc::Rc};

use tablatch_audit::{Entry, Filter, Kind};
use tablatch_policy::{
    OpenTab, Site,
    popup::{Activity, ActivityFilter, ActivityKind, Message, Outcome, Status, ToPopup, ToWorker, View},
};
use wasm_bindgen_futures::spawn_local;

use super::{
    port::{Inbox, Port},
    profile, state,
};
use crate::{
    agents, audit, chrome, contain, link,
    signal::Signal,
    tabs::{self, TabId},
    time,
};

/// A busy agent redraws an open popup no more often than this.
const REDRAW_MS: u64 = 50;
/// An agent that has been silent for longer is no longer listed.
const AGENT_LISTED_MS: u64 = 15 * 60_000;

thread_local! {
    static STALE: Signal = Signal::default();
    static REVISION: Cell<u64> = const { Cell::new(0) };
}

pub fn start() {
    chrome::on("runtime.onConnect", |args| {
        if let Some((port, inbox)) = Port::accept(args.json(0)) {
            let port = Rc::new(port);
            spawn_local(async move { time::race(answer(&port, inbox), show(&port)).await });
        }
    });
    for event in ["tabs.onActivated", "tabs.onUpdated", "tabs.onRemoved"] {
        chrome::on(event, |_| STALE.with(Signal::raise));
    }
}

/// Something that the popup shows has changed: the policy, the link, the agents, the activity.
pub fn refresh() {
    profile::is_unused();
    REVISION.set(REVISION.get() + 1);
    STALE.with(Signal::raise);
}

async fn show(port: &Port) {
    loop {
        let stale = STALE.with(Signal::next);
        if !port.send(&ToPopup::View(Box::new(view(port.tab).await))) {
            return;
        }
        futures::future::join(stale, time::sleep(REDRAW_MS)).await;
    }
}

/// Answers in order, except that a search of the audit trail must not hold up a pause.
async fn answer(port: &Rc<Port>, mut inbox: Inbox) {
    while let Some(ToWorker { id, message }) = inbox.next().await {
        let (port, is_slow) = (port.clone(), matches!(message, Message::Activity(_)));
        let reply = async move {
            let result = handle(message).await;
            port.send(&ToPopup::Reply { id, result });
        };
        if is_slow { spawn_local(reply) } else { reply.await }
    }
}

async fn handle(message: Message) -> Result<Outcome, String> {
    match message {
        Message::Intent(intent) => {
            let outcome = state::update_and_save(|consent| consent.apply(intent, time::now())).await?;
            state::unsaved().map_or(Ok(outcome), Err)
        }
        Message::Query(query) => state::read(|consent| consent.query(query, time::now())),
        Message::Activity(filter) => Ok(Outcome::Activity(activity(filter).await)),
        Message::Rename(name) => {
            let name = profile::rename(&name).await;
            refresh();
            name.map(Outcome::Text)
        }
        Message::TakeBack(tab) => {
            contain::take_back(tab);
            Ok(Outcome::Done)
        }
    }
}

async fn activity(ActivityFilter { search, kind, last }: ActivityFilter) -> Vec<Activity> {
    let kind = match kind {
        ActivityKind::All => None,
        ActivityKind::Commands => Some(Kind::Command),
        ActivityKind::Refusals => Some(Kind::Refusal),
        ActivityKind::Changes => Some(Kind::Change),
    };
    let entries = audit::search(Filter { text: search, kind, before: None, limit: last }).await;
    let show = |entry: Entry| Activity {
        time: entry.time,
        agent: entry.agent,
        method: if entry.count > 1 { format!("{} ×{}", entry.method, entry.count) } else { entry.method },
        site: entry.site.unwrap_or_default(),
        outcome: if entry.kind == Kind::Change { String::new() } else { entry.outcome },
        refused: entry.kind == Kind::Refusal,
        decided: entry.decided_by.unwrap_or_default(),
        ms: (entry.kind != Kind::Change).then_some(entry.ms),
    };
    entries.into_iter().map(show).collect()
}

async fn view(pinned: Option<TabId>) -> View {
    let (all, active) = futures::future::join(chrome::tabs::all(), chrome::tabs::active()).await;
    let about = pinned.or(active.ok().flatten().map(|tab| tab.id));
    let open: Vec<OpenTab> = all
        .unwrap_or_default()
        .into_iter()
        .map(|tab| OpenTab {
            tab: tabs::judged(tab.id),
            site: Site::parse(&tab.url).ok(),
            title: tab.title,
            held: contain::is_fenced(tab.id),
        })
        .collect();
    let status = status();
    state::read(|consent| consent.view(status, &open, about, time::now()))
}

fn status() -> Status {
    let mut agents = agents::all();
    agents.retain(|(_, seen)| time::now() < seen + AGENT_LISTED_MS);
    let audit = audit::trouble().map(|trouble| format!("Commands still run, but {trouble}"));
    Status {
        connected: link::state() == link::State::Up,
        link_problem: (link::state() == link::State::Stranger).then(|| {
            "The program on Tablatch’s port is not your relay, so nothing is sent to it. Run tablatch doctor."
                .to_owned()
        }),
        browser_name: profile::profile().1,
        first_run: profile::is_unused(),
        agents,
        troubles: state::unsaved().into_iter().chain(audit).collect(),
        activity_revision: REVISION.get(),
    }
}
