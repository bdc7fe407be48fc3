//! What the person has allowed, and asking them for more.
//!
//! The logic is [`tablatch_policy::Consent`]. This module gives it the clock, the storage, the
//! popup and the toolbar.

mod asking;
mod methods;
mod moves;
mod popup;
mod port;
mod profile;
mod state;
mod toolbar;

use tablatch_policy::{Consent, Moment, Pattern, Place, Site};
use tablatch_protocol::Level;

pub use self::{
    asking::{Confirmation, confirm, hand_over, require},
    methods::{limit, policy, request_access, status},
    popup::refresh,
    profile::{profile, start as load_profile},
    state::changed,
    toolbar::start as start_toolbar,
};
use crate::{Result, call::Call, chrome, tabs::TabId, time};

pub async fn start() {
    futures::future::join(state::start(), moves::start()).await;
    chrome::on("tabs.onRemoved", |args| {
        if let Some(tab) = args.get(0) {
            moves::forget(tab);
            state::update(|consent| consent.tab_closed(tab));
        }
    });
    chrome::tabs::on_replaced(|old, new| {
        moves::forget(old);
        state::update(|consent| consent.tab_replaced(old, new));
    });
    popup::start();
}

/// The level at this moment, for this call. `Deny` while paused, and in a tab that the person holds.
pub fn level(call: &Call, place: &Place) -> Level {
    let moment = Moment { now: time::now(), call: Some(call.serial) };
    state::read(|consent| consent.decide(place, moment).level)
}

/// The level at this moment with no call, for what is recorded between commands.
pub fn standing_level(place: &Place) -> Level {
    state::read(|consent| consent.decide(place, Moment::at(time::now())).level)
}

/// Whether the person has accepted a handover of this tab and not yet handed it back.
pub fn is_handed_over(tab: TabId) -> bool {
    state::read(|consent| consent.handed_over(tab))
}

/// Fails while the person has paused the agents, or the stored rules cannot be read.
pub fn unpaused() -> Result<()> {
    state::read(Consent::halt).map_or(Ok(()), |refusal| Err(refusal.error))
}

pub fn pause() {
    state::update(Consent::pause);
}

pub fn debugger_allowed() -> bool {
    state::read(|consent| consent.policy().settings.debugger)
}

/// Whether every path of the site's origin has the same level.
pub fn is_whole_origin(site: &Site) -> bool {
    state::read(|consent| consent.policy().is_whole_origin(site))
}

/// The patterns of the deny rules and deny limits.
pub fn denied() -> Vec<Pattern> {
    state::read(|consent| consent.policy().denied().cloned().collect())
}
