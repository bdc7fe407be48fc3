//! The records that the probe sends. They come from the page's process, so a malformed one is
//! read as well as it can be and never trusted.

use std::borrow::Cow;

use serde::Deserialize;

/// What the probe reports of one document.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Facts {
    /// Elements and text in drawing order.
    pub facts: String,
    /// The elements that label others, each as a tree of its own.
    pub labels: String,
    /// False if the walk stopped at a limit.
    pub complete: bool,
    /// The drawn elements that hold frames.
    pub frames: Vec<u32>,
    /// How far down the document is scrolled, and how far it can be.
    pub scroll: (f64, f64),
    pub loading: bool,
    #[serde(rename = "type")]
    pub content_type: String,
    /// For a frame: its parent's place in the list of documents, and the element that holds it.
    #[serde(skip)]
    pub owner: Option<(usize, u32)>,
}

/// An element in one of a tree's documents, and what it meant when it was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    pub document: usize,
    pub node: u32,
    pub stamp: u32,
}

/// The flags in a record. `sight.js` has the same list.
pub(crate) mod flag {
    pub const BLOCK: u8 = 1;
    /// Drawn where or how no person can see it.
    pub const UNSEEN: u8 = 2;
    pub const FAINT: u8 = 4;
    /// Not drawn at all.
    pub const HIDDEN: u8 = 8;
    pub const POINTER: u8 = 16;
    /// Shown only while the pointer is nearby.
    pub const HOVER: u8 = 32;
    /// Its white space counts.
    pub const PRE: u8 = 64;
    pub const FLOATING: u8 = 128;
}

pub(crate) const RECORD_END: char = '\x0c';
const FIELD_END: u8 = 0x7f;
const NAME_END: u8 = 0x08;

/// The tag of a record that stands for what the walk skipped.
pub(crate) const GAP: &str = "…";

/// An element, a piece of text or a gap.
#[derive(Debug, Default)]
pub(crate) struct Node<'a> {
    /// Empty for text.
    pub tag: &'a str,
    pub text: Cow<'a, str>,
    attributes: &'a str,
    pub flags: u8,
    /// Pixels from what is on screen; negative above it.
    pub away: i32,
    pub id: u32,
    pub stamp: u32,
    /// Its own id if it is a block, and otherwise that of the nearest block around it.
    pub block: u32,
    pub document: usize,
    pub parent: usize,
    /// Where the node's descendants end in the tree's list.
    pub end: usize,
    pub role: &'static str,
    /// What the tree has worked out about it.
    pub traits: u8,
}

impl<'a> Node<'a> {
    /// One record and its depth.
    pub fn parse(record: &'a str, document: usize) -> (usize, Self) {
        let mut rest = record;
        let mut field = || {
            let at = rest.bytes().position(|byte| byte == FIELD_END).unwrap_or(rest.len());
            let field = &rest[..at];
            rest = rest.get(at + 1..).unwrap_or_default();
            field
        };
        let depth = field().parse().unwrap_or_default();
        let mut node = Self {
            tag: field(),
            flags: field().parse().unwrap_or_default(),
            away: field().parse::<i32>().unwrap_or_default().clamp(-(1 << 28), 1 << 28),
            document,
            ..Self::default()
        };
        if node.is_text() {
            node.text = crate::mask::addresses(rest);
        } else {
            node.id = field().parse().unwrap_or_default();
            node.stamp = field().parse().unwrap_or_default();
            node.attributes = rest;
        }
        (depth, node)
    }

    pub fn is_text(&self) -> bool {
        self.tag.is_empty()
    }

    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    pub fn is_seen(&self) -> bool {
        !self.has(flag::UNSEEN | flag::FAINT | flag::HIDDEN)
    }

    /// Names that start with `@` are live state, not markup.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let mut rest = self.attributes;
        std::iter::from_fn(move || {
            let (name, tail) = rest.split_at(rest.bytes().position(|byte| byte == NAME_END)?);
            let end = tail.bytes().position(|byte| byte == FIELD_END).unwrap_or(tail.len());
            rest = tail.get(end + 1..).unwrap_or_default();
            Some((name, &tail[1..end]))
        })
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    /// An attribute that has words in it.
    pub fn words(&self, name: &str) -> Option<&'a str> {
        self.get(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn is(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn numbers<T: std::str::FromStr>(&self, name: &str) -> impl Iterator<Item = T> + use<'a, T> {
        self.get(name).unwrap_or_default().split(' ').filter_map(|number| number.parse().ok())
    }

    pub fn is_field(&self) -> bool {
        matches!(self.tag, "input" | "select" | "textarea")
    }

    pub fn handle(&self) -> Option<Handle> {
        (self.stamp != 0).then_some(Handle { document: self.document, node: self.id, stamp: self.stamp })
    }
}
