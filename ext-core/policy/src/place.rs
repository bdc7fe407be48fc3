//! What a decision is about, and who asks for it.

use serde::{Deserialize, Serialize};

use crate::Site;

/// The browser's own number for a tab.
pub type TabId = i32;
/// Unix milliseconds.
pub type Time = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tab {
    pub id: TabId,
    /// An agent opened it, by a command or through a page.
    pub agents_own: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The page that the tab shows.
    Top,
    /// A frame, which never has a higher level than the page around it.
    Frame { top: Site },
    /// Where an agent is taking the tab. `from` is where it is now, and None for a new tab.
    Destination { from: Option<Site> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub site: Site,
    pub tab: Option<Tab>,
    pub role: Role,
}

impl Place {
    /// A site by itself, as a new tab would meet it: no share counts.
    pub fn anywhere(site: Site) -> Self {
        Self { site, tab: None, role: Role::Destination { from: None } }
    }

    pub fn top(site: Site, tab: Tab) -> Self {
        Self { site, tab: Some(tab), role: Role::Top }
    }

    /// The same place with [bare](Site::bare) addresses, fit to keep.
    pub(crate) fn bare(&self) -> Self {
        let role = match &self.role {
            Role::Top => Role::Top,
            Role::Frame { top } => Role::Frame { top: top.bare() },
            Role::Destination { from } => Role::Destination { from: from.as_ref().map(Site::bare) },
        };
        Self { site: self.site.bare(), tab: self.tab, role }
    }

    /// For a frame, the page around it.
    pub(crate) fn around(&self) -> Option<Self> {
        let Role::Frame { top } = &self.role else {
            return None;
        };
        Some(Self { site: top.clone(), tab: self.tab, role: Role::Top })
    }

    /// The page that the tab shows now.
    pub(crate) fn page(&self) -> Option<&Site> {
        match &self.role {
            Role::Top => Some(&self.site),
            Role::Frame { top } => Some(top),
            Role::Destination { from } => from.as_ref(),
        }
    }
}

/// The moment of a decision.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub now: Time,
    /// The call on whose behalf it is made, if any: a grant for once counts for one call alone.
    pub call: Option<u64>,
}

impl Moment {
    pub fn at(now: Time) -> Self {
        Self { now, call: None }
    }
}
