//! Holding a command until the person has answered.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use tablatch_policy::{Caller, Consent, Need, Place, Role, Sensitive, Verdict};
use tablatch_protocol::{Code, Error, Level};

use super::{moves, state};
use crate::{Result, call::Call, signal::Finally, tabs::TabId, time, view};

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

thread_local! {
    /// The reasons of the calls that are [`only_asking`].
    static REASONS: RefCell<BTreeMap<u64, String>> = RefCell::default();
}

/// For a `request_access` that has to pass the gate to find its frame. The requests that it raises
/// on the way carry its reason, and a yes for once is left for the agent's next command.
pub fn only_asking(call: &Call, reason: Option<String>) {
    let (serial, agent) = (call.serial, call.agent().to_owned());
    REASONS.with_borrow_mut(|all| all.extend(reason.map(|reason| (serial, reason))));
    call.keep(Finally::new(move || {
        REASONS.with_borrow_mut(|all| all.remove(&serial));
        state::update(|consent| consent.give_back(Caller { call: serial, agent: &agent, now: time::now() }));
    }));
}

pub fn caller(call: &Call) -> Caller<'_> {
    Caller { call: call.serial, agent: call.agent(), now: time::now() }
}

/// Asks again after each change until the verdict is in. The dispatcher drops this future at the
/// call's deadline.
pub async fn settle<T>(call: &Rc<Call>, ask: impl Fn(&mut Consent, Caller) -> Verdict<T>) -> Result<T> {
    let mut announced: Option<(Error, Finally)> = None;
    loop {
        // A call that has run out of time must not use up a yes that was meant for its retry.
        call.check()?;
        match state::update(|consent| ask(consent, caller(call))) {
            Verdict::Go(value) => return Ok(value),
            Verdict::Refuse(refusal) => {
                call.trail.borrow_mut().decided_by = refusal.decided.map(str::to_owned);
                return Err(refusal.error);
            }
            Verdict::Wait(pending) => {
                if announced.as_ref().is_none_or(|(told, _)| *told != pending) {
                    let stall = call.waiting(&pending.message, pending.hint.as_deref().unwrap_or_default());
                    announced = Some((pending, stall));
                }
                state::changed().await;
            }
        }
    }
}

/// Returns at once if [`level`](super::level) suffices, else asks or refuses. After `Ok`, it
/// suffices for this call. `named` says that the agent supplied the site.
pub async fn require(call: &Rc<Call>, place: &Place, level: Level, named: bool) -> Result<()> {
    let note_site = || {
        if named || super::level(call, place) >= Level::Read {
            let mut trail = call.trail.borrow_mut();
            // A command belongs to its page, whichever of the page's frames it goes on to.
            if trail.site.is_none() || !matches!(place.role, Role::Frame { .. }) {
                (trail.site, trail.named) = (Some(place.site.origin()), named);
            }
        }
    };
    note_site();
    let serial = call.serial;
    call.keep(Finally::new(move || state::update(|consent| consent.finish(serial))));
    let need = Need { place: place.clone(), level, named };
    let reason = REASONS.with_borrow(|all| all.get(&serial).cloned());
    let decision = settle(call, |consent, caller| consent.require(caller, &need, reason.as_deref())).await?;
    note_site();
    call.trail.borrow_mut().decided_by = Some(decision.why.kind().to_owned());
    if let (Role::Top, Some(tab)) = (&place.role, place.tab) {
        if level >= Level::Act {
            moves::acting(call, tab.id, &place.site);
        }
        if call.method != "handover" {
            state::update(|consent| consent.forget_returned(tab.id));
        }
    }
    Ok(())
}

/// Waits for the person's yes to this one payload, unless the place is at `full`.
pub async fn confirm(call: &Rc<Call>, asked: Confirmation<'_>) -> Result<()> {
    // A ref means nothing to the person.
    let label =
        asked.field.split_once(' ').filter(|(first, _)| view::is_ref(first)).map_or(asked.field, |(_, label)| label);
    let confirmation = tablatch_policy::Confirmation {
        kind: if asked.files.is_empty() { Sensitive::Secret } else { Sensitive::Upload(asked.files) },
        tab: tab_of(asked.place)?,
        site: asked.place.site.bare(),
        document: asked.document.to_owned(),
        field: asked.node.to_string(),
        label: label.to_owned(),
        digest: asked.digest,
    };
    settle(call, |consent, caller| consent.confirm(caller, asked.place, &confirmation)).await
}

/// Offers the tab to the person and waits until they hand it back. Call it without a permit, which
/// would end when the person accepts: it checks `act` itself, unless the handover has begun.
pub async fn hand_over(call: &Rc<Call>, place: &Place, message: &str) -> Result<()> {
    let tab = tab_of(place)?;
    if !state::read(|consent| consent.handover_begun(tab)) {
        require(call, place, Level::Act, false).await?;
    }
    settle(call, |consent, caller| consent.handover(caller, tab, &place.site, message)).await
}

fn tab_of(place: &Place) -> Result<TabId> {
    let tab = place.tab.map(|tab| tab.id);
    tab.ok_or_else(|| Error::new(Code::Internal, "the person can only be asked about an open tab"))
}
