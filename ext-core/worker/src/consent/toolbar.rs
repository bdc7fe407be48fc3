//! What the person sees and presses without opening the popup: badge, notification and shortcuts.

use serde_json::json;
use tablatch_policy::{
    Consent, Moment, Place, Site, Why,
    popup::{Intent, PromptView, Switch, plain_words},
};
use tablatch_protocol::Level;
use wasm_bindgen_futures::spawn_local;

use super::state;
use crate::{
    chrome::{self, tabs::Tab},
    signal::Signal,
    tabs::{self, TabId},
    time,
};

const NOTIFICATION: &str = "request";
/// A flood of requests sounds once in this long, and otherwise changes the notification in place.
const ALERT_GAP_MS: u64 = 10_000;
const REPAINT_MS: u64 = 50;

thread_local! {
    static STALE: Signal = Signal::default();
}

pub fn start() {
    chrome::on("tabs.onActivated", |_| refresh());
    // The browser clears a tab's badge when it navigates.
    chrome::on("tabs.onUpdated", |args| {
        if args.get::<Tab>(2).is_some_and(|tab| tab.active) {
            refresh();
        }
    });
    chrome::on("notifications.onClicked", |_| spawn_local(open_popup()));
    chrome::on("commands.onCommand", |args| {
        if let Some(name) = args.get::<String>(0) {
            shortcut(&name, args.get(1));
        }
    });
    spawn_local(async {
        let mut notifier = Notifier::default();
        loop {
            let stale = STALE.with(Signal::next);
            let in_front = chrome::call::<Vec<Tab>>("tabs.query", json!([{ "active": true }])).await;
            let prompts = state::read(|consent| consent.show_prompts(time::now()));
            paint(None, prompts.len());
            for tab in in_front.unwrap_or_default() {
                paint(Some(&tab), prompts.len());
            }
            notifier.show(prompts);
            futures::future::join(stale, time::sleep(REPAINT_MS)).await;
        }
    });
}

pub fn refresh() {
    STALE.with(Signal::raise);
}

/// Without a tab, paints the badge that a tab has until it gets its own.
fn paint(tab: Option<&Tab>, waiting: usize) {
    let place = tab.and_then(|tab| Some(Place::top(Site::parse(&tab.url).ok()?, tabs::judged(tab.id))));
    let (text, colour, title) = state::read(|consent| badge(consent, place.as_ref(), waiting));
    let tab: Option<TabId> = tab.map(|tab| tab.id);
    chrome::fire("action.setBadgeText", json!([{ "tabId": tab, "text": text }]));
    chrome::fire("action.setBadgeBackgroundColor", json!([{ "tabId": tab, "color": colour }]));
    chrome::fire("action.setTitle", json!([{ "tabId": tab, "title": format!("Tablatch: {title}") }]));
}

/// The badge's text and colour, and the tooltip.
fn badge(consent: &Consent, place: Option<&Place>, waiting: usize) -> (String, &'static str, String) {
    const GREY: &str = "#565f6e";
    const RED: &str = "#b3261e";
    const AMBER: &str = "#f5b301";
    let fixed = |text: &str, colour, title: &str| (text.to_owned(), colour, title.to_owned());
    let decision = place.map(|place| consent.decide(place, Moment::at(time::now())));
    match decision {
        _ if consent.policy().unreadable => fixed("!", RED, "the stored rules cannot be read"),
        _ if consent.policy().settings.paused => fixed("off", GREY, "all agents are paused"),
        _ if waiting > 0 => (waiting.to_string(), AMBER, "an agent is waiting for your answer".to_owned()),
        None => fixed("", GREY, "agents cannot reach this page"),
        Some(decision) if decision.why == Why::HandedOver => {
            fixed("you", AMBER, "hand this tab back when you are done")
        }
        Some(decision) => {
            let (text, colour) = match decision.level {
                Level::Deny => ("deny", RED),
                Level::Ask => ("", GREY),
                Level::Read => ("read", "#1d5fc2"),
                Level::Act => ("act", "#0f7553"),
                Level::Full => ("full", "#7a3bc4"),
            };
            fixed(text, colour, &format!("{} here", plain_words(decision.level).to_lowercase()))
        }
    }
}

/// One notification, about the newest request. It leaves out the agent's reason, which the
/// system would show as though it were our own words.
#[derive(Default)]
struct Notifier {
    shown: Option<Vec<PromptView>>,
    last_alert: u64,
}

impl Notifier {
    fn show(&mut self, prompts: Vec<PromptView>) {
        let before = self.shown.replace(prompts.clone());
        if before.as_ref() == Some(&prompts) {
            return;
        }
        let Some(newest) = prompts.last() else {
            self.last_alert = 0;
            return chrome::fire("notifications.clear", json!([NOTIFICATION]));
        };
        let more = match prompts.len() - 1 {
            0 => String::new(),
            others => format!(", and {others} more"),
        };
        let options = json!({
            "type": "basic",
            "iconUrl": "icons/128.png",
            "title": newest.headline(),
            "message": format!("{}{more}\nClick to answer.", newest.asks.origins().join(", ")),
            "requireInteraction": true,
        });
        let is_new = before.iter().flatten().all(|prompt| prompt.id != newest.id);
        if is_new && time::now() >= self.last_alert + ALERT_GAP_MS {
            self.last_alert = time::now();
            chrome::fire("notifications.create", json!([NOTIFICATION, options]));
        } else {
            chrome::fire("notifications.update", json!([NOTIFICATION, options]));
        }
    }
}

/// The toolbar's popup opens only in a window that has the focus, so a small window stands in.
async fn open_popup() {
    let tab = chrome::tabs::active().await.ok().flatten();
    if let Some(tab) = &tab {
        let _ = chrome::tabs::focus(tab.id).await;
    }
    if chrome::run("action.openPopup", json!([])).await.is_err() {
        let url = tab.map_or("popup.html".to_owned(), |tab| format!("popup.html?tab={}", tab.id));
        chrome::fire("windows.create", json!([{ "url": url, "type": "popup", "width": 400, "height": 640 }]));
    }
}

/// Both shortcuts toggle. The browser takes them from the real keyboard only, never from the
/// debugger's input, so an agent cannot press them.
fn shortcut(name: &str, tab: Option<Tab>) {
    let intent = state::read(|consent| match name {
        "pause" => Some(Intent::Switch(Switch::Pause, !consent.policy().settings.paused)),
        "share" => tab.map(|tab| consent.toggle_share(tab.id, tab.url)),
        _ => None,
    });
    // The popup says why a page cannot be shared.
    if intent.is_some_and(|intent| state::update(|consent| consent.apply(intent, time::now())).is_err()) {
        spawn_local(open_popup());
    }
}
