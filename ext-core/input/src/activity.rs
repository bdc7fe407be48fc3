//! The navigations and requests that an action has set off, as the browser reports them.

use std::collections::{BTreeMap, BTreeSet};

const TOP: i32 = 0;

/// A request that starts after this many in a row is polling, not the action's result.
const MAX_CHAIN: u8 = 4;
/// A module loader goes further, but asks its own site, and for another file each time.
const MAX_LOADER_CHAIN: u8 = 16;
/// Nothing polls with a new script each time. Many that overlap look like a long chain.
const MAX_SCRIPT_CHAIN: u8 = 200;

/// What is still to come, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    /// The tab is on its way to another page.
    Navigation,
    /// The page means to navigate, and the browser has not begun to. It may never do so.
    Departure,
    /// A request, or a frame's next page, has had no answer.
    Answers,
    /// Only bodies are left. One that the page never reads is never reported as finished.
    Bodies,
}

struct Request {
    /// Its place in a chain of requests that each began after the one before ended.
    link: u8,
    answered: bool,
}

#[derive(Default)]
pub struct Activity {
    /// A navigation is said to be coming, to this address if that is known.
    announced: Option<Option<String>>,
    has_navigated: bool,
    /// Where the history API or a fragment has taken a frame.
    moves: Vec<(i32, String)>,
    /// Where each frame is going.
    navigating: BTreeMap<i32, String>,
    arrivals: u32,
    requests: BTreeMap<String, Request>,
    /// What has been asked of the page's own origin, without queries.
    files: BTreeSet<String>,
    /// The longest chain that has ended.
    chain: u8,
    /// The page has lost sight of what the action caused, so every request counts.
    unattributed: bool,
    endings: u32,
}

impl Activity {
    /// A page or a command says that a navigation is coming.
    pub fn announce(&mut self, url: Option<&str>) {
        self.announced = Some(url.map(str::to_owned));
    }

    pub fn begin(&mut self, frame: i32, url: &str) {
        self.has_navigated = true;
        self.navigating.insert(frame, url.to_owned());
    }

    /// The frame keeps its document: only its address moved, or the navigation to `url` was dropped.
    /// Another one, which may be why it was dropped, goes on.
    pub fn stay(&mut self, frame: i32, url: &str) {
        self.moves.push((frame, url.to_owned()));
        self.navigating.retain(|at, to| *at != frame || to != url);
        self.endings += 1;
    }

    /// The navigation from `url` goes on to another address.
    pub fn redirect(&mut self, from: &str, to: &str) {
        for url in self.navigating.values_mut().filter(|url| *url == from) {
            to.clone_into(url);
        }
    }

    /// The answer to a navigation was a download.
    pub fn divert(&mut self) {
        self.has_navigated = true;
        self.navigating.clear();
    }

    /// The frame has a new document.
    pub fn commit(&mut self, frame: i32) {
        self.has_navigated = true;
        self.navigating.remove(&frame);
        self.endings += 1;
        self.unattributed = true;
        if frame == TOP {
            self.arrivals += 1;
            self.navigating.clear();
            self.requests.clear();
            self.files.clear();
            self.chain = 0;
        }
    }

    /// `judged` says that the page's own tracker saw the request, and waits for it if it should.
    /// `kind` is the debugger's name for the type of resource.
    pub fn request(&mut self, id: &str, kind: &str, url: &str, document: &str, judged: bool) {
        let is_own = url.starts_with("data:") || url.split('/').take(3).eq(document.split('/').take(3));
        let is_new = is_own && self.files.insert(url.split('?').next().unwrap_or(url).to_owned());
        let longest = match (is_new, kind) {
            (true, "Script") => MAX_SCRIPT_CHAIN,
            (true, _) => MAX_LOADER_CHAIN,
            (false, _) => MAX_CHAIN,
        };
        if (self.unattributed || !judged) && self.chain < longest {
            self.unattributed = true;
            self.requests.insert(id.to_owned(), Request { link: self.chain + 1, answered: false });
        }
    }

    pub fn answer(&mut self, id: &str) {
        if let Some(request) = self.requests.get_mut(id) {
            request.answered = true;
        }
    }

    pub fn finish(&mut self, id: &str) {
        if let Some(request) = self.requests.remove(id) {
            self.chain = self.chain.max(request.link);
            self.endings += 1;
        }
    }

    /// Stops waiting for one kind of thing.
    pub fn give_up(&mut self, pending: Pending) {
        match pending {
            Pending::Navigation => drop(self.navigating.remove(&TOP)),
            Pending::Departure => self.announced = None,
            Pending::Answers | Pending::Bodies => {
                self.navigating.retain(|frame, _| *frame == TOP);
                self.requests.clear();
                self.chain = MAX_LOADER_CHAIN;
            }
        }
    }

    /// The browser's word of a navigation can come before or after the page's.
    fn is_departing(&self) -> bool {
        let is_met = |wanted: &Option<String>| {
            self.moves.iter().any(|(frame, url)| wanted.as_ref().map_or(*frame == TOP, |wanted| wanted == url))
        };
        !self.has_navigated && self.announced.as_ref().is_some_and(|wanted| !is_met(wanted))
    }

    pub fn pending(&self) -> Option<Pending> {
        if self.navigating.contains_key(&TOP) {
            Some(Pending::Navigation)
        } else if self.is_departing() {
            Some(Pending::Departure)
        } else if !self.navigating.is_empty() || self.requests.values().any(|request| !request.answered) {
            Some(Pending::Answers)
        } else {
            (!self.requests.is_empty()).then_some(Pending::Bodies)
        }
    }

    /// How many documents the tab has been given.
    pub fn arrivals(&self) -> u32 {
        self.arrivals
    }

    /// Counts what has ended. After each, the page needs a moment to show the result.
    pub fn endings(&self) -> u32 {
        self.endings
    }
}
