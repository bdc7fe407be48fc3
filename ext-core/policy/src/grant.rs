//! Grants, which raise a level for a while.

use serde::{Deserialize, Serialize};
use tablatch_protocol::Level;

use crate::{Moment, Place, Role, Site, TabId, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub id: u64,
    pub scope: Scope,
    pub level: Level,
    /// None until the browser closes.
    pub until: Option<Time>,
    pub once: Option<Once>,
}

/// Marks a grant that is good for one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Once {
    /// The next call that needs it, from one of these agents, takes it.
    Offered {
        agents: Vec<String>,
    },
    Taken {
        call: u64,
    },
}

/// `frames` extends a share to the frames of other origins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// One origin, in any tab.
    Origin(Site),
    /// One tab while it is on one origin.
    TabOnOrigin { tab: TabId, origin: Site, frames: bool },
    /// One tab, wherever the person takes it.
    Tab { tab: TabId, frames: bool },
    /// Every tab that the person opened, and with `agent_tabs` the others too.
    Everything { agent_tabs: bool, frames: bool },
}

/// How a grant comes to cover a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    /// The person saw this origin when they gave it.
    Named,
    /// It names no origin, so it gives way to every rule.
    Blanket,
}

impl Grant {
    pub(crate) fn expired(&self, now: Time) -> bool {
        self.until.is_some_and(|until| now >= until)
    }

    pub(crate) fn holds(&self, moment: Moment) -> bool {
        !self.expired(moment.now)
            && match self.once {
                None => true,
                Some(Once::Offered { .. }) => false,
                Some(Once::Taken { call }) => moment.call == Some(call),
            }
    }
}

impl Scope {
    pub fn tab(&self) -> Option<TabId> {
        match self {
            Self::TabOnOrigin { tab, .. } | Self::Tab { tab, .. } => Some(*tab),
            Self::Origin(_) | Self::Everything { .. } => None,
        }
    }

    pub fn origin(&self) -> Option<&Site> {
        match self {
            Self::Origin(origin) | Self::TabOnOrigin { origin, .. } => Some(origin),
            Self::Tab { .. } | Self::Everything { .. } => None,
        }
    }

    /// `steered` says that an agent, not the person, took the tab to the origin that it shows.
    pub(crate) fn cover(&self, place: &Place, steered: bool) -> Option<Cover> {
        let in_tab = |id: &TabId| place.tab.is_some_and(|tab| tab.id == *id);
        let on_page = place.page().is_some_and(|page| page.same_origin(&place.site));
        let in_frame = matches!(place.role, Role::Frame { .. });
        let blanket =
            |shared: bool, frames: bool| (shared && (on_page || frames && in_frame)).then_some(Cover::Blanket);
        match self {
            Self::Origin(origin) => origin.same_origin(&place.site).then_some(Cover::Named),
            Self::TabOnOrigin { tab, origin, frames } => {
                let awake = place.page().is_some_and(|page| page.same_origin(origin));
                // A sleeping share still lets its tab be taken home, as at the end of a sign-in.
                if in_tab(tab) && origin.same_origin(&place.site) && (awake || !in_frame) {
                    return Some(Cover::Named);
                }
                blanket(in_tab(tab) && awake, *frames)
            }
            Self::Tab { tab, frames } => blanket(in_tab(tab) && !steered, *frames),
            Self::Everything { agent_tabs, frames } => {
                let shared = place.tab.is_some_and(|tab| *agent_tabs || !tab.agents_own);
                blanket(shared && !steered, *frames)
            }
        }
    }
}
