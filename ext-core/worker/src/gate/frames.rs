//! The frames inside a document, each at its own level.

use tablatch_policy::{Place, Role, Site};
use tablatch_protocol::{Code, Error, Level};

use super::{Permit, creators};
use crate::{
    Result,
    chrome::navigation::{self, Frame},
    consent, tabs,
};

/// A frame directly inside a permit's document.
pub enum Child {
    Readable(Permit),
    Closed(Box<Closed>),
}

/// A frame below `read`. Nothing of it may reach the agent, and nothing is injected into it.
pub struct Closed {
    parent: Permit,
    frame: Frame,
    place: Option<Place>,
}

impl Closed {
    /// The browser's id of the frame's document.
    pub fn document(&self) -> &str {
        &self.frame.document_id
    }

    /// Whether the frame shows a page of the same origin as `url`. For matching it to its element.
    pub fn has_origin_of(&self, url: &str) -> bool {
        let origin = Site::parse(url).ok().map(|site| site.origin());
        self.place.as_ref().is_some_and(|place| Some(place.site.origin()) == origin)
    }

    /// Asks the person for the frame, if that could help.
    pub async fn request(&self, level: Level) -> Result<Permit> {
        let place = self
            .place
            .clone()
            .ok_or_else(|| Error::new(Code::Denied, "the frame does not show an http or https page"))?;
        let parent = self.parent.raise(level).await?;
        consent::require(parent.call(), &place, level, false).await?;
        Ok(parent.child(self.frame.clone(), place, level))
    }
}

impl Permit {
    /// The frames directly inside this document, oldest first.
    pub async fn children(&self) -> Result<Vec<Child>> {
        let mut frames = navigation::frames(self.tab()).await?;
        self.check()?;
        frames.sort_by_key(|frame| frame.frame_id);
        Ok(self.children_among(&frames))
    }

    /// Every frame inside this document, down to the closed ones.
    pub async fn descendants(&self) -> Result<Vec<Child>> {
        let frames = navigation::frames(self.tab()).await?;
        self.check()?;
        let mut found = self.children_among(&frames);
        let mut next = 0;
        while let Some(child) = found.get(next) {
            if let Child::Readable(permit) = child {
                found.extend(permit.children_among(&frames));
            }
            next += 1;
        }
        Ok(found)
    }

    fn children_among(&self, frames: &[Frame]) -> Vec<Child> {
        let inside = frames.iter().filter(|frame| frame.parent_document_id.as_deref() == Some(self.document()));
        inside
            .map(|frame| match self.place_of(frame) {
                Some(place) if consent::level(self.call(), &place) >= Level::Read => {
                    Child::Readable(self.child(frame.clone(), place, Level::Read))
                }
                place => Child::Closed(Box::new(Closed { parent: self.clone(), frame: frame.clone(), place })),
            })
            .collect()
    }

    fn child(&self, frame: Frame, place: Place, level: Level) -> Self {
        Self::new(self.call(), self.tab(), frame, place, level, Some(self.clone()))
    }

    /// A frame with no address of its own is judged as its creator. The browser does not list a
    /// `blob:` frame at all, so that one stays closed.
    fn place_of(&self, frame: &Frame) -> Option<Place> {
        let site = match frame.url.split_once(':') {
            None | Some(("about" | "data", _)) => match creators::of(self.tab(), frame) {
                Some(creator) => creator,
                None => return Some(self.place().clone()),
            },
            _ => Site::parse(&frame.url).ok()?,
        };
        let top = self.top().place().site.clone();
        Some(Place { site, tab: Some(tabs::judged(self.tab())), role: Role::Frame { top } })
    }
}
