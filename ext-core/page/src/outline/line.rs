//! One line of a snapshot.

use crate::Handle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Control,
    /// A part of the page, there for the lines under it.
    Group,
    /// What the walk skipped.
    Gap,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: Kind,
    /// Everything after the ref.
    pub text: String,
    pub handle: Option<Handle>,
    pub depth: usize,
    /// Pixels from what is on screen; negative above it.
    pub away: i32,
    /// Kept out of `text`, so that a move of focus is not a change.
    pub focused: bool,
    /// Whether a modal dialog covers it.
    pub behind: bool,
    pub(crate) node: usize,
    /// The id of the block that it is in, which is the same in every reading.
    pub(crate) block: u32,
}

impl Line {
    /// Whether it says something without the lines around it.
    pub(crate) fn stands_alone(&self) -> bool {
        self.kind != Kind::Gap && (self.kind != Kind::Group || self.handle.is_some())
    }

    /// The role and the name that it starts with.
    pub fn role_and_name(&self) -> (&str, String) {
        let (role, rest) = self.text.split_once(' ').unwrap_or((&self.text, ""));
        let name = rest.trim_start_matches('…');
        (role, name.starts_with('"').then(|| crate::target::unquote(name).ok()).flatten().unwrap_or_default().0)
    }
}
