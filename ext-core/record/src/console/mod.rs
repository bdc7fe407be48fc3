//! A tab's console: a bounded list of messages, and how far each agent has read.

mod message;
mod value;

use std::collections::{BTreeMap, VecDeque};

pub use message::Message;
use serde_json::Value;
use tablatch_protocol::values::Severity;
pub use value::{Logged, Object};

use crate::{Judge, REPLY_BUDGET, network::Network};

const MAX_MESSAGES: usize = 1_000;
const MAX_READERS: usize = 64;
/// The most messages in one reply.
const PAGE: usize = 100;

#[derive(Default)]
pub struct Console {
    messages: VecDeque<Message>,
    last_id: u64,
    /// Unix milliseconds. A message from before this is being told again.
    live_from: f64,
    /// A message that is told again is not kept unless it is later than this.
    known_from: f64,
    /// The last message that was dropped for room.
    last_dropped: u64,
    /// The last message that each agent has been shown, for each severity.
    readers: BTreeMap<String, [u64; 4]>,
}

/// The next messages for one reader.
pub struct Page {
    pub messages: Vec<Message>,
    /// How many more follow.
    pub rest: usize,
    /// Some that the reader never saw were dropped for room.
    pub overflowed: bool,
}

impl Console {
    /// The browser tells a document's old messages again on each attach, and when it comes back
    /// from the history cache. Those from before `time` are not wanted.
    pub fn ignore_before(&mut self, time: u64) {
        self.known_from = self.known_from.max(time as f64);
    }

    /// Says that the debugger attached at `time`.
    pub fn resume(&mut self, time: u64) {
        self.live_from = self.live_from.max(time as f64);
    }

    pub(crate) fn add(&mut self, mut message: Message, judge: Judge) {
        let is_twin = |old: &Message| old.time == message.time && old.is_like(&message);
        let is_stale =
            message.time < self.live_from && (message.time <= self.known_from || self.messages.iter().any(is_twin));
        self.live_from = self.live_from.max(message.time);
        if is_stale || !message.source.is_readable(judge) {
            return;
        }
        self.last_id += 1;
        message.id = self.last_id;
        self.messages.push_back(message);
        if self.messages.len() > MAX_MESSAGES {
            // Chatter goes before errors do, so long as errors hold less than half of the room.
            let mut older = self.messages.iter().take(MAX_MESSAGES / 2);
            let chatter = older.position(|old| old.severity < Severity::Error);
            if let Some(old) = self.messages.remove(chatter.unwrap_or(0)) {
                self.known_from = self.known_from.max(old.time);
                self.last_dropped = self.last_dropped.max(old.id);
            }
        }
    }

    pub(crate) fn purge(&mut self, judge: Judge) {
        self.messages.retain(|kept| kept.source.is_readable(judge));
    }

    pub fn last_id(&self) -> u64 {
        self.last_id
    }

    /// Errors, bar those that only repeat a failed request.
    pub(crate) fn errors_after(&self, id: u64, judge: Judge) -> impl Iterator<Item = &Message> {
        let first = self.messages.partition_point(|message| message.id <= id);
        self.messages.range(first..).filter(move |message| {
            message.severity == Severity::Error && !message.is_about_request && message.source.is_readable(judge)
        })
    }

    /// What follows `after`, or else what `agent` has not been shown.
    pub fn page(&self, agent: &str, least: Severity, after: Option<u64>, judge: Judge) -> Page {
        let seen = after.map(|after| [after; 4]);
        let seen = seen.or(self.readers.get(agent).copied());
        let seen = seen.unwrap_or_default();
        let mut unseen = self.messages.iter().filter(|message| {
            message.severity >= least
                && message.id > seen[message.severity as usize]
                && message.source.is_readable(judge)
        });
        Page {
            messages: unseen.by_ref().take(PAGE).cloned().collect(),
            rest: unseen.count(),
            overflowed: self.last_dropped > seen[least as usize],
        }
    }

    /// Notes that `agent` has been shown the messages from `least` up, as far as `id`.
    pub fn shown(&mut self, agent: &str, least: Severity, id: u64) {
        if self.readers.len() >= MAX_READERS && !self.readers.contains_key(agent) {
            self.readers.pop_first();
        }
        let seen = self.readers.entry(agent.to_owned()).or_default();
        for seen in &mut seen[least as usize..] {
            *seen = id.max(*seen);
        }
    }
}

impl Page {
    /// Each message's text and data, for as many as fit a reply. The page keeps only those.
    pub fn render(&mut self, network: &Network, judge: Judge) -> (Vec<String>, Vec<Value>) {
        self.messages.retain(|kept| kept.source.is_readable(judge));
        let mut room = REPLY_BUDGET;
        let rendered = self.messages.iter().map(|kept| kept.render(network, judge));
        let fitting = rendered.take_while(|(text, _)| {
            let fits = text.len() <= room || room == REPLY_BUDGET;
            room = room.saturating_sub(text.len());
            fits
        });
        let (texts, data): (Vec<_>, Vec<_>) = fitting.unzip();
        self.rest += self.messages.drain(texts.len()..).count();
        (texts, data)
    }
}
