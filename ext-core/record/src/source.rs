//! Where an entry came from, and what may be said of other sites in it.

use std::rc::Rc;

use tablatch_page::{clip, mask, quote};
use tablatch_policy::{Role, Site};
use tablatch_protocol::Level;

/// Gives a site's level in one tab.
pub type Judge<'a> = &'a dyn Fn(&Site, Role) -> Level;

/// What stands in for the address of a site below `read`.
pub(crate) const HIDDEN: &str = "(no access)";

/// The sites that must all allow an entry: the tab's page first, then the frames down to its maker.
#[derive(Clone, Debug, Default)]
pub struct Source(Vec<Rc<Site>>);

impl Source {
    #[must_use]
    pub(crate) fn and(mut self, site: Rc<Site>) -> Self {
        self.0.push(site);
        self
    }

    /// Adds an address; `None` if it is not a site's.
    pub(crate) fn and_at(&self, url: &str) -> Option<Self> {
        Some(self.clone().and(Rc::new(Site::parse(url).ok()?)))
    }

    pub(crate) fn has_origin(&self, site: &Site) -> bool {
        self.0.iter().any(|other| other.same_origin(site))
    }

    pub(crate) fn level(&self, judge: Judge) -> Level {
        let Some((top, frames)) = self.0.split_first() else {
            return Level::Deny;
        };
        let role = || Role::Frame { top: Site::clone(top) };
        let frames = frames.iter().map(|site| judge(site, role()));
        frames.fold(judge(top, Role::Top), Level::min)
    }

    pub(crate) fn is_readable(&self, judge: Judge) -> bool {
        self.level(judge) >= Level::Read
    }

    /// The level of an address that turns up in this source's entries.
    pub(crate) fn level_at(&self, url: &str, judge: Judge) -> Level {
        self.and_at(url).map_or(Level::Deny, |source| source.level(judge))
    }
}

/// `text` with each address replaced unless `may_show` passes it.
pub(crate) fn hide_addresses(text: &str, may_show: impl Fn(&str) -> bool) -> String {
    let ends_word = |c: char| c.is_whitespace() || "\"'<>()".contains(c);
    let pieces = text.split_inclusive(ends_word).flat_map(|piece| {
        let word = piece.trim_end_matches(ends_word);
        let word = word.trim_end_matches(['.', ',', ';']);
        let hidden = word.contains("://") && !may_show(word);
        [if hidden { HIDDEN } else { word }, &piece[word.len()..]]
    });
    pieces.collect()
}

/// An address for a line of text: masked, cut, and quoted unless it is plainly one word.
pub(crate) fn address(url: &str, max_chars: usize) -> String {
    let url = mask::url(url);
    if url.contains(|c: char| !c.is_ascii_graphic() || c == '"') {
        return quote(&url, max_chars);
    }
    let kept = clip(&url, max_chars);
    kept.to_owned() + if kept.len() < url.len() { "…" } else { "" }
}
