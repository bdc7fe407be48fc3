//! What the person has allowed, and asking them for more.

use std::{future::Future, rc::Rc};

use tablatch_policy::Place;
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use crate::{Result, call::Call, tabs::TabId};

/// Something that needs a yes under `act`.
pub struct Confirmation<'a> {
    pub place: &'a Place,
    pub document: &'a str,
    pub node: u32,
    /// The field as the snapshot prints it.
    pub field: &'a str,
    /// Names and sizes for an upload; empty for a write to a secret field.
    pub files: Vec<(String, usize)>,
    /// Stands for the payload, so that a yes covers no other.
    pub digest: String,
}

fn refuse<T>() -> Result<T> {
    Err(Error::new(Code::Denied, "no rules are loaded"))
}

pub async fn start() {}

/// The level at this moment, for this call. `Deny` while paused, and in a tab that the person holds.
pub fn level(_call: &Call, _place: &Place) -> Level {
    Level::Deny
}

/// The level at this moment with no call, for what is recorded between commands.
pub fn standing_level(_place: &Place) -> Level {
    Level::Deny
}

/// Returns at once if [`level`] suffices, else asks or refuses. After `Ok`, `level` suffices for this call.
/// Fills in `call.trail`. `named` says that the agent supplied the site.
pub async fn require(_call: &Rc<Call>, _place: &Place, _level: Level, _named: bool) -> Result<()> {
    refuse()
}

pub async fn confirm(_call: &Rc<Call>, _confirmation: Confirmation<'_>) -> Result<()> {
    refuse()
}

/// Offers the tab to the person and waits until they hand it back.
pub async fn hand_over(_call: &Rc<Call>, _place: &Place, _message: &str) -> Result<()> {
    refuse()
}

/// Whether the person has accepted a handover of this tab and not yet handed it back.
pub fn is_handed_over(_tab: TabId) -> bool {
    false
}

/// Ends at the next change of any rule, grant, limit, switch or handover, expiry included.
pub fn changed() -> impl Future<Output = ()> {
    std::future::pending()
}

/// Something else that the popup shows has changed: the link, the agents, the activity.
pub fn refresh() {}

pub fn unpaused() -> Result<()> {
    Ok(())
}

pub fn pause() {}

pub fn debugger_allowed() -> bool {
    true
}

/// This profile's lasting random id, and its name.
pub fn profile() -> (String, String) {
    ("0".to_owned(), "browser".to_owned())
}

/// Adds the switches, the default level and any trouble to the reply of `status`.
pub fn status(reply: Reply) -> Reply {
    reply
}

pub async fn policy(_call: &Rc<Call>, _params: commands::Policy) -> Result<Reply> {
    refuse()
}

pub async fn limit(_call: &Rc<Call>, _params: commands::Limit) -> Result<Reply> {
    refuse()
}

pub async fn request_access(_call: &Rc<Call>, _params: commands::RequestAccess) -> Result<Reply> {
    refuse()
}
