//! A tab's requests: a bounded list, with one entry for each hop of a redirect.

mod body;
mod request;

use std::collections::VecDeque;

pub use body::mask_body;
pub use request::Request;
use request::{Progress, Target};
use tablatch_page::clip;
use tablatch_protocol::Level;

use crate::{Judge, MAX_URL_CHARS, REPLY_BUDGET, Session, Source, cdp, frames::Frames};

const MAX_REQUESTS: usize = 1_000;

#[derive(Default)]
pub struct Network {
    requests: VecDeque<Request>,
    last_id: u64,
    failures: u64,
    overflowed: bool,
}

/// The newest requests that match, oldest first.
pub struct Listing<'a> {
    pub requests: Vec<(&'a Request, String)>,
    /// How many earlier ones match too.
    pub earlier: usize,
    /// Some were dropped for room.
    pub overflowed: bool,
}

impl Network {
    pub(crate) fn sent(&mut self, session: &Session, frames: &Frames, mut sent: cdp::RequestSent, judge: Judge) {
        let redirect = sent.redirect_response.take();
        let is_hop = redirect.is_some();
        if let Some(response) = redirect {
            let change = cdp::RequestChanged {
                request_id: sent.request_id.clone(),
                timestamp: sent.timestamp,
                response,
                ..cdp::RequestChanged::default()
            };
            self.answered(session, change.clone(), judge);
            self.ended(session, change, judge);
        }
        let url = &sent.request.url;
        let owners = if !url.starts_with("http") {
            None
        } else if sent.r#type == "Document" {
            document_owners(frames, &sent, judge)
        } else {
            let source = frames.of_request(session, &sent);
            source.map(|source| {
                let target = match source.and_at(url).filter(|_| is_hop) {
                    Some(site) => Target::Led(site),
                    None if is_hop => Target::Hidden,
                    None => Target::Chosen,
                };
                (source, target)
            })
        };
        if let Some((source, target)) = owners {
            self.add(Request::new(session, source, target, sent), judge);
        }
    }

    pub(crate) fn dialled(&mut self, source: Source, socket: cdp::RequestChanged, judge: Judge) {
        let sent = cdp::RequestSent {
            request_id: socket.request_id,
            r#type: "WebSocket".to_owned(),
            request: cdp::Request {
                url: clip(&socket.url, MAX_URL_CHARS).to_owned(),
                method: "GET".to_owned(),
                ..cdp::Request::default()
            },
            ..cdp::RequestSent::default()
        };
        self.add(Request::new(&None, source, Target::Chosen, sent), judge);
    }

    fn add(&mut self, mut request: Request, judge: Judge) {
        if !request.source.is_readable(judge) {
            return;
        }
        request.forget_if_hidden(judge);
        self.last_id += 1;
        request.id = self.last_id;
        self.requests.push_back(request);
        if self.requests.len() > MAX_REQUESTS {
            self.requests.pop_front();
            self.overflowed = true;
        }
    }

    /// Changes the request that is still open under the browser's `key`.
    fn update(&mut self, key: &str, judge: Judge, change: impl FnOnce(&mut Request)) {
        let mut requests = self.requests.iter_mut().rev();
        let Some(request) = requests.find(|request| request.key == key) else {
            return;
        };
        if request.progress != Progress::Open {
            return;
        }
        if !request.source.is_readable(judge) {
            request.progress = Progress::Unknown;
            return;
        }
        change(request);
        if request.has_failed() && request.failure_number == 0 {
            self.failures += 1;
            request.failure_number = self.failures;
        }
    }

    pub(crate) fn answered(&mut self, session: &Session, change: cdp::RequestChanged, judge: Judge) {
        self.update(&change.request_id, judge, |request| {
            request.answer(session, change.response);
        });
    }

    pub(crate) fn ended(&mut self, session: &Session, change: cdp::RequestChanged, judge: Judge) {
        self.update(&change.request_id, judge, |request| {
            request.end(session, &change);
        });
    }

    /// The debugger has let go, so no open request will be heard of again.
    pub(crate) fn interrupt(&mut self) {
        for request in &mut self.requests {
            if request.progress == Progress::Open {
                request.progress = Progress::Unknown;
            }
        }
    }

    pub(crate) fn purge(&mut self, judge: Judge) {
        self.requests.retain_mut(|request| {
            request.forget_if_hidden(judge);
            request.source.is_readable(judge)
        });
    }

    pub(crate) fn source_of(&self, key: &str) -> Option<Source> {
        let request = self.requests.iter().rev().find(|old| old.key == key)?;
        Some(request.source.clone())
    }

    fn readable(&self, judge: Judge) -> impl DoubleEndedIterator<Item = &Request> {
        let requests = self.requests.iter();
        requests.filter(move |request| request.source.is_readable(judge))
    }

    /// Whether the list shows this very address.
    pub(crate) fn shows(&self, url: &str, judge: Judge) -> bool {
        self.requests
            .iter()
            .any(|request| request.url == url && request.source.is_readable(judge) && request.is_shown(judge))
    }

    pub(crate) fn failures(&self) -> u64 {
        self.failures
    }

    /// The browser asks for an icon by itself, so a missing one is no news.
    pub(crate) fn failures_after(&self, count: u64, judge: Judge) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(move |request| {
            request.failure_number > count
                && !request.url.ends_with("/favicon.ico")
                && request.source.is_readable(judge)
        })
    }

    pub fn get(&self, id: u64, judge: Judge) -> Option<&Request> {
        let request = self.requests.iter().find(|request| request.id == id);
        request.filter(|request| request.source.is_readable(judge))
    }

    /// `filter` holds words that must all match.
    pub fn list(&self, filter: &str, judge: Judge) -> Listing<'_> {
        let words: Vec<_> = filter.split_whitespace().map(str::to_lowercase).collect();
        let matches = |request: &&Request| words.iter().all(|word| request.matches(word, judge));
        let mut listing = Listing { requests: Vec::new(), earlier: 0, overflowed: self.overflowed };
        let mut room = REPLY_BUDGET;
        for request in self.readable(judge).rev().filter(matches) {
            if room == 0 {
                listing.earlier += 1;
                continue;
            }
            let line = request.line(judge);
            room = room.saturating_sub(line.len());
            listing.requests.push((request, line));
        }
        listing.requests.reverse();
        listing
    }
}

/// A document that may be read owns its request. Of any other, the page that leads there keeps a stub.
fn document_owners(frames: &Frames, sent: &cdp::RequestSent, judge: Judge) -> Option<(Source, Target)> {
    let frame = sent.frame_id.as_deref()?;
    let target = frames.around(frame)?.and_at(&sent.request.url)?;
    if target.level(judge) >= Level::Read {
        return Some((target.clone(), Target::Led(target)));
    }
    Some((frames.of_frame(frame)?, Target::Hidden))
}
