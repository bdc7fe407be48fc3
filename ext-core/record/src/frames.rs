//! Which document each frame, worker and script context of a tab belongs to.
//!
//! Whatever cannot be traced to a site has no [`Source`], and so is never kept.

use std::{collections::BTreeMap, rc::Rc};

use tablatch_policy::Site;

use crate::{Session, Source, cdp};

/// The most frames inside one another; the browser's own limit on frames is lower.
const MAX_DEPTH: usize = 1_024;

#[derive(Clone, PartialEq)]
enum Address {
    Site(Rc<Site>),
    /// It has none of its own, and is judged as the frame around it.
    Inherited,
    /// The browser's or an extension's page.
    Foreign,
}

impl Address {
    fn of(url: &str, origin: &str) -> Self {
        let url = url.strip_prefix("blob:").unwrap_or(url);
        match Site::parse(url).or_else(|_| Site::parse(origin)) {
            Ok(site) => Self::Site(Rc::new(site)),
            Err(_) => match url.split([':', '/']).next() {
                Some("" | "about" | "data" | "null") => Self::Inherited,
                _ => Self::Foreign,
            },
        }
    }

    fn narrow(&self, source: Source) -> Option<Source> {
        match self {
            Self::Site(site) => Some(source.and(site.clone())),
            Self::Inherited => Some(source),
            Self::Foreign => None,
        }
    }
}

struct Frame {
    parent: Option<String>,
    loader: String,
    address: Address,
}

/// What one session reports on.
#[derive(Default)]
struct Process {
    root: String,
    is_worker: bool,
    /// Each script context's frame and origin.
    contexts: BTreeMap<i64, (String, Address)>,
    /// Every address that its inner frames have had since its root last loaded.
    guests: Vec<Address>,
}

#[derive(Default)]
pub(crate) struct Frames {
    frames: BTreeMap<String, Frame>,
    processes: BTreeMap<Session, Process>,
}

impl Frames {
    fn process(&mut self, session: &Session) -> &mut Process {
        self.processes.entry(session.clone()).or_default()
    }

    pub fn plant(&mut self, session: &Session, tree: cdp::FrameTree) {
        self.process(session).root.clone_from(&tree.frame.id);
        let mut pending = vec![tree];
        while let Some(tree) = pending.pop() {
            self.set(session, tree.frame);
            pending.extend(tree.child_frames);
        }
    }

    /// A worker counts as a frame inside the one that started it.
    pub fn add_worker(&mut self, session: &Session, target: cdp::TargetInfo) {
        let process = self.process(session);
        (process.root, process.is_worker) = (target.target_id.clone(), true);
        let frame = cdp::Frame {
            id: target.target_id,
            parent_id: target.parent_frame_id,
            url: target.url,
            ..cdp::Frame::default()
        };
        self.set(session, frame);
    }

    pub fn end_session(&mut self, session: &Session) {
        if let Some(process) = self.processes.remove(session).filter(|old| old.is_worker) {
            self.frames.remove(&process.root);
        }
    }

    pub fn navigated(&mut self, session: &Session, frame: cdp::Frame) {
        if frame.parent_id.is_none() && session.is_none() {
            self.frames.clear();
            self.process(session).root.clone_from(&frame.id);
        }
        let process = self.process(session);
        if process.root == frame.id {
            process.guests.clear();
        }
        self.set(session, frame);
    }

    fn set(&mut self, session: &Session, frame: cdp::Frame) {
        let address = match frame.parent_id {
            None if session.is_some() => Address::Foreign,
            _ => Address::of(&frame.url, &frame.security_origin),
        };
        let process = self.process(session);
        if process.root != frame.id && !process.guests.contains(&address) {
            process.guests.push(address.clone());
            if process.guests.len() > MAX_DEPTH {
                process.guests = vec![Address::Foreign];
            }
        }
        let known = Frame { parent: frame.parent_id, loader: frame.loader_id, address };
        self.frames.insert(frame.id, known);
    }

    pub fn attached(&mut self, change: cdp::FrameChanged) {
        self.frames.entry(change.frame_id).or_insert(Frame {
            parent: change.parent_frame_id,
            loader: String::new(),
            address: Address::Inherited,
        });
    }

    pub fn moved(&mut self, change: &cdp::FrameChanged) {
        if let Some(frame) = self.frames.get_mut(&change.frame_id)
            && let Ok(site) = Site::parse(&change.url)
        {
            frame.address = Address::Site(Rc::new(site));
        }
    }

    pub fn detached(&mut self, change: &cdp::FrameChanged) {
        // A frame that is swapped lives on in another process.
        if change.reason != "swap" {
            self.frames.remove(&change.frame_id);
        }
    }

    pub fn add_context(&mut self, session: &Session, context: cdp::Context) {
        let process = self.process(session);
        let frame = match context.aux_data {
            _ if process.is_worker => process.root.clone(),
            Some(owner) if owner.is_default => owner.frame_id,
            // An isolated world is some extension's, not the page's.
            _ => return,
        };
        let origin = Address::of("", &context.origin);
        process.contexts.insert(context.id, (frame, origin));
    }

    /// Forgets one context, or all.
    pub fn end_context(&mut self, session: &Session, id: Option<i64>) {
        let contexts = &mut self.process(session).contexts;
        match id {
            Some(id) => drop(contexts.remove(&id)),
            None => contexts.clear(),
        }
    }

    pub fn of_frame(&self, id: &str) -> Option<Source> {
        let mut lineage = vec![self.frames.get(id)?];
        while let Some(parent) = &lineage.last()?.parent {
            lineage.push(self.frames.get(parent).filter(|_| lineage.len() < MAX_DEPTH)?);
        }
        let Address::Site(top) = &lineage.pop()?.address else {
            return None;
        };
        let top = Source::default().and(top.clone());
        let mut frames = lineage.iter().rev();
        frames.try_fold(top, |source, frame| frame.address.narrow(source))
    }

    /// The frames around this one: none for the tab's own.
    pub fn around(&self, id: &str) -> Option<Source> {
        match &self.frames.get(id)?.parent {
            Some(parent) => self.of_frame(parent),
            None => Some(Source::default()),
        }
    }

    pub fn of_context(&self, session: &Session, id: i64) -> Option<Source> {
        let (frame, origin) = self.processes.get(session)?.contexts.get(&id)?;
        let source = self.of_frame(frame)?;
        match (origin, &self.frames.get(frame)?.address) {
            (Address::Site(origin), Address::Site(site)) if origin.same_origin(site) => Some(source),
            (Address::Site(origin), Address::Inherited) if source.has_origin(origin) => Some(source),
            _ => origin.narrow(source),
        }
    }

    /// For an event that names no frame: it could be from any in the session, so all of them count.
    pub fn of_session(&self, session: &Session) -> Option<Source> {
        let process = self.processes.get(session)?;
        let mut guests = process.guests.iter();
        guests.try_fold(self.of_frame(&process.root)?, |source, guest| guest.narrow(source))
    }

    /// The document that made a request for something other than a document.
    pub fn of_request(&self, session: &Session, sent: &cdp::RequestSent) -> Option<Source> {
        let process = self.processes.get(session)?;
        if process.is_worker {
            return self.of_frame(&process.root);
        }
        let id = sent.frame_id.as_ref()?;
        let source = self.of_frame(id)?;
        if self.frames.get(id)?.loader == sent.loader_id {
            return Some(source);
        }
        // A document can still send while the next one takes its frame.
        Address::of(&sent.document_url, "").narrow(source)
    }
}
