//! The policy together with the questions that wait for the person.
//!
//! A waiting command keeps no state here. It asks again after each change until its [`Verdict`]
//! is no longer `Wait`, so an answer that comes after its deadline can never start it.

mod access;
mod answer;
mod confirm;
mod editor;
mod handover;
mod limit;
mod person;
mod prompt;
mod refusal;
mod show;
mod store;

use std::mem;

use tablatch_protocol::{Error, Level};

pub use self::{
    access::Need,
    confirm::{Confirmation, Sensitive},
    refusal::Refusal,
    show::OpenTab,
    store::Stored,
};
use self::{confirm::Approval, handover::Handover, prompt::Prompts, store::Damage};
use crate::{Decision, Moment, Once, Pattern, Place, Policy, Scope, Site, TabId, Time, Why, one_line};

const MINUTE: Time = 60_000;
/// How long a yes for once waits to be used.
const ONCE_KEPT: Time = 10 * MINUTE;

#[derive(Clone, Debug)]
pub struct Consent {
    policy: Policy,
    prompts: Prompts,
    approvals: Vec<Approval>,
    handovers: Vec<Handover>,
    damaged_rules: Option<Damage>,
    damaged_settings: Option<Damage>,
    rules_revision: u64,
    effects: Effects,
}

/// One call of an agent, at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Caller<'a> {
    /// Later calls have greater numbers.
    pub call: u64,
    pub agent: &'a str,
    pub now: Time,
}

impl Caller<'_> {
    fn moment(&self) -> Moment {
        Moment { now: self.now, call: Some(self.call) }
    }

    fn name(&self) -> String {
        one_line(self.agent, 40)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict<T> {
    Go(T),
    /// The person has been asked. This is the error to give if the deadline comes first.
    Wait(Error),
    Refuse(Refusal),
}

/// What has changed since the host last asked, and so what it must store, log and announce.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    pub rules: bool,
    pub settings: bool,
    /// Grants, prompts or handovers.
    pub run: bool,
    pub log: Vec<Change>,
}

/// A change of permission, for the audit trail.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// It names no site, as in `always act`.
    pub what: String,
    /// For the person's eyes alone.
    pub site: Option<String>,
}

impl Consent {
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn decide(&self, place: &Place, moment: Moment) -> Decision {
        self.decide_with(place, moment, true)
    }

    fn decide_with(&self, place: &Place, moment: Moment, limits: bool) -> Decision {
        if !self.policy.settings.paused && place.tab.is_some_and(|tab| self.handed_over(tab.id)) {
            return Decision::fixed(Level::Deny, Why::HandedOver);
        }
        self.policy.decide_with(place, moment, limits)
    }

    pub fn take_effects(&mut self) -> Effects {
        mem::take(&mut self.effects)
    }

    /// Ends the grants that were for this call alone.
    pub fn finish(&mut self, call: u64) {
        let grants = &mut self.policy.grants;
        self.effects.run |= drop_where(grants, |grant| grant.once == Some(Once::Taken { call }));
    }

    /// Offers again the grants for once that a call took only in order to ask for them.
    pub fn give_back(&mut self, caller: Caller) {
        let taken = Some(Once::Taken { call: caller.call });
        for grant in self.policy.grants.iter_mut().filter(|grant| grant.once == taken) {
            grant.once = Some(Once::Offered { agents: vec![caller.name()] });
            self.effects.run = true;
        }
    }

    /// Notes that an agent, not the person, took the tab to this origin.
    pub fn steer(&mut self, tab: TabId, site: &Site) {
        let steered = &mut self.policy.steered;
        if !steered.iter().any(|(id, origin)| *id == tab && origin.same_origin(site)) {
            steered.push((tab, site.bare()));
            self.effects.run = true;
        }
    }

    /// Notes that the person took the tab to this origin themselves.
    pub fn unsteer(&mut self, tab: TabId, site: &Site) {
        let steered = &mut self.policy.steered;
        self.effects.run |= drop_where(steered, |(id, origin)| *id == tab && origin.same_origin(site));
    }

    pub fn tab_closed(&mut self, tab: TabId) {
        self.effects.run |= drop_where(&mut self.policy.grants, |grant| grant.scope.tab() == Some(tab))
            | drop_where(&mut self.policy.steered, |(id, _)| *id == tab)
            | drop_where(&mut self.handovers, |handover| handover.tab == tab)
            | self.prompts.forget_tab(tab);
    }

    /// The browser has given a tab another id. Its shares and its handover go with it; its requests lapse.
    pub fn tab_replaced(&mut self, old: TabId, new: TabId) {
        let shared = self.policy.grants.iter_mut().filter_map(|grant| match &mut grant.scope {
            Scope::TabOnOrigin { tab, .. } | Scope::Tab { tab, .. } => Some(tab),
            Scope::Origin(_) | Scope::Everything { .. } => None,
        });
        let steered = self.policy.steered.iter_mut().map(|(tab, _)| tab);
        let handed_over = self.handovers.iter_mut().map(|handover| &mut handover.tab);
        for tab in shared.chain(steered).chain(handed_over).filter(|tab| **tab == old) {
            *tab = new;
            self.effects.run = true;
        }
        self.tab_closed(old);
    }

    /// Forgets what has run out. A decision never depends on this having been called.
    pub fn sweep(&mut self, now: Time) {
        let expired: Vec<_> = self.policy.grants.extract_if(.., |grant| grant.expired(now)).collect();
        for grant in &expired {
            self.log(format!("expired {}", grant.level), grant.scope.origin().map(Site::origin));
        }
        self.approvals.retain(|approval| now < approval.until);
        self.effects.run |= self.prompts.sweep(now) | !expired.is_empty();
    }

    /// When [`sweep`](Self::sweep) next has something to do that the person would see.
    pub fn next_expiry(&self) -> Option<Time> {
        let grants = self.policy.grants.iter().filter_map(|grant| grant.until);
        grants.chain(self.prompts.iter().map(|prompt| prompt.until)).min()
    }

    /// The pattern whose rule would decide for this site: its origin, or the rule that outranks that.
    fn lasting_pattern(&self, site: &Site) -> Result<Pattern, String> {
        let origin = Pattern::origin(site).map_err(|error| format!("No rule can name this site: {error}."))?;
        let rule = self.policy.rules.deciding(site).map(|rule| &rule.site);
        Ok(rule.filter(|rule| rule.specificity() >= origin.specificity()).cloned().unwrap_or(origin))
    }

    fn log(&mut self, what: String, site: Option<String>) {
        self.effects.log.push(Change { what, site });
    }

    fn rules_changed(&mut self) {
        self.rules_revision += 1;
        self.effects.rules = true;
    }
}

/// Returns whether anything was dropped.
fn drop_where<T>(items: &mut Vec<T>, mut unwanted: impl FnMut(&T) -> bool) -> bool {
    let before = items.len();
    items.retain(|item| !unwanted(item));
    items.len() < before
}
