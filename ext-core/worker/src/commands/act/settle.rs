//! Waiting for what an action started, and for nothing else.

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tablatch_input::Pending;
use tablatch_page::{mask, quote};

use super::action::Action;
use crate::{
    Result,
    gate::{self, Permit},
    time, view,
};

/// For the timers, requests and transitions of one page.
const CAP_MS: u64 = 3_000;
/// For a server to answer a navigation, and then for the markup.
const NAVIGATION_MS: u64 = 15_000;
/// From a page's intent to navigate to the browser's start.
const DEPARTURE_MS: u64 = 1_000;
const BODIES_MS: u64 = 250;
/// A timer up to this long is a debounce or an animation. A longer one tends to take a message away.
const SHORT_TIMER_MS: u64 = 800;
/// While the page has shown nothing, a longer timer is all that there is to hope for.
const LONG_TIMER_MS: u64 = 2_000;
/// A page that is starting sets many timers. Only those this short tend to be steps of its loading.
const LOADING_TIMER_MS: u64 = 100;
/// Left for the reply, so that a short `timeout_ms` shortens the wait and does not lose the answer.
const REPLY_MS: u64 = 300;
const MAX_INVALID: usize = 8;
const MAX_ARRIVALS: u32 = 5;

const BUSY: &str = "the page is still loading";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Calm {
    /// There is something to wait for, and the tab must be drawing first.
    waits: bool,
    busy: bool,
    leaving: Vec<String>,
    chooser: bool,
    /// Fields that failed the browser's validation, with its messages.
    invalid: Vec<(u32, String)>,
}

impl Action {
    pub(super) async fn settle(&self) -> Result<()> {
        let mut page = (0, time::now());
        while !self.settled.get() {
            let (pending, arrivals, endings) =
                self.watch.get(|seen| (seen.activity.pending(), seen.activity.arrivals(), seen.activity.endings()));
            if arrivals != page.0 {
                page = (arrivals, time::now());
            }
            let left = self.affordable((page.1 + CAP_MS).saturating_sub(time::now()));
            match pending {
                _ if arrivals > MAX_ARRIVALS => break,
                Some(pending) => self.wait_out(pending, left).await,
                None => {
                    let moved = self.watch.until(|seen| {
                        seen.activity.pending() == Some(Pending::Navigation) || seen.activity.arrivals() != arrivals
                    });
                    time::race(self.calm(arrivals, left), moved.map(Ok)).await?;
                    let is_over = self.watch.get(|seen| {
                        let now = &seen.activity;
                        now.pending().is_none() && now.arrivals() == arrivals && (now.endings() == endings || left == 0)
                    });
                    self.settled.set(is_over);
                }
            }
        }
        Ok(())
    }

    pub(super) fn affordable(&self, ms: u64) -> u64 {
        ms.min(self.permit.call().remaining_ms().saturating_sub(REPLY_MS))
    }

    async fn wait_out(&self, pending: Pending, left: u64) {
        let ms = match pending {
            Pending::Navigation => NAVIGATION_MS,
            Pending::Departure if self.navigates.get() => 5 * DEPARTURE_MS,
            Pending::Departure => DEPARTURE_MS,
            Pending::Answers => left,
            Pending::Bodies => left.min(BODIES_MS),
        };
        if pending == Pending::Answers {
            self.draw();
        }
        let over = self.watch.until(|seen| seen.activity.pending() != Some(pending));
        let late = self.permit.call().sleep(self.affordable(ms));
        if time::race(over.map(|()| false), late.map(|()| true)).await {
            self.watch.update(|seen| seen.activity.give_up(pending));
            match pending {
                Pending::Navigation => self.note("the next page has not arrived yet"),
                Pending::Answers => self.note(BUSY),
                Pending::Departure | Pending::Bodies => {}
            }
        }
    }

    /// The browser shows these messages in a bubble, which is no part of the page.
    async fn note_invalid(&self, document: &Permit, fields: Vec<(u32, String)>) {
        for (node, message) in fields.into_iter().take(MAX_INVALID) {
            if let Ok(field) = view::describe(document, node).await {
                let line = format!("invalid {}: {}", field.label(), quote(&mask::addresses(&message), 200));
                let line = line.trim_end_matches(": \"\"").to_owned();
                if !self.invalid.borrow().contains(&line) {
                    self.invalid.borrow_mut().push(line);
                }
            }
        }
    }

    /// Waits in the documents that took input, or in the one that has replaced them.
    async fn calm(&self, arrivals: u32, left: u64) -> Result<()> {
        let arrived = arrivals > 0;
        let (documents, short, long) = if arrived {
            let top = gate::look(self.permit.call(), self.permit.tab()).await;
            (Vec::from_iter(top), LOADING_TIMER_MS, LOADING_TIMER_MS)
        } else {
            (self.followed.borrow().clone(), SHORT_TIMER_MS, LONG_TIMER_MS)
        };
        for document in documents {
            let ask = async || {
                self.follow_as(&document, arrived).await?;
                let drawing = self.drawing.get().is_some();
                document
                    .probe::<Calm>("settle", json!({ "cap": left, "short": short, "long": long, "drawing": drawing }))
                    .await
            };
            let mut calm = ask().await;
            if calm.as_ref().is_ok_and(|calm| calm.waits) {
                self.draw();
                calm = ask().await;
            }
            match calm {
                Ok(Calm { busy, leaving, chooser, invalid, .. }) => {
                    self.chooser.set(chooser);
                    self.note_invalid(&document, invalid).await;
                    if busy {
                        self.note(BUSY);
                    }
                    self.watch.update(|seen| {
                        leaving.iter().for_each(|url| seen.activity.announce(Some(url)));
                        seen.destinations.extend(leaving);
                    });
                }
                // The browser's word of the new document can come after the old one's last.
                Err(error) if Permit::is_gone(&error) && document.parent().is_none() => {
                    self.watch.update(|seen| seen.activity.announce(None));
                }
                // What cannot be reached has nothing to wait for, and the report says why.
                Err(_) => self.permit.call().check()?,
            }
        }
        Ok(())
    }
}
