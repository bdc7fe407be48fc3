//! The changes that the person makes in the popup.

use tablatch_protocol::Level;

use super::{Consent, drop_where, prompt::Subject};
use crate::{
    Grant, Moment, Pattern, Place, Rule, Scope, Site, Tab, TabId, Time, one_line,
    popup::{Intent, Outcome, Switch, Terms},
};

impl Consent {
    /// An error is a sentence for the person, and means that nothing changed.
    pub fn apply(&mut self, intent: Intent, now: Time) -> Result<Outcome, String> {
        let is_safe = matches!(intent, Intent::DiscardDamaged | Intent::HandBack { .. } | Intent::Revoke { .. });
        if self.policy.unreadable && !is_safe {
            return Err("Nothing can be changed while the stored rules cannot be read.".to_owned());
        }
        let mut outcome = Outcome::Done;
        match intent {
            Intent::Answer { prompt, answer } => self.answer(prompt, answer, now)?,
            Intent::SetRule { site, level } => {
                let site = pattern(&site)?;
                outcome = Outcome::Text(site.to_string());
                self.set_rule(site, level);
            }
            Intent::SetSite { tab, address, level } => self.set_site(tab, site(&address)?, level, now)?,
            Intent::RemoveRule { site } => {
                let site = pattern(&site)?;
                self.policy.rules.remove(&site);
                self.rules_changed();
                self.log("remove rule".to_owned(), Some(site.to_string()));
            }
            Intent::SetDefault(level) => {
                self.policy.rules.default = level;
                self.rules_changed();
                self.log(format!("default: {level}"), None);
            }
            Intent::Import(text) => self.import(&text)?,
            Intent::ShareTab { tab, address, follow, terms } => {
                let (origin, frames) = (site(&address)?.bare(), terms.frames);
                self.unsteer(tab, &origin);
                self.log(format!("share tab: {}", terms.level), Some(origin.origin()));
                let scope =
                    if follow { Scope::Tab { tab, frames } } else { Scope::TabOnOrigin { tab, origin, frames } };
                self.share(scope, terms, now);
            }
            Intent::ShareEverything { agent_tabs, terms } => {
                self.log(format!("share everything: {}", terms.level), None);
                self.share(Scope::Everything { agent_tabs, frames: terms.frames }, terms, now);
            }
            Intent::Revoke { grant } => self.revoke(|other| other.id == grant),
            Intent::RemoveLimit { site } => {
                let site = pattern(&site)?;
                self.effects.settings |= drop_where(&mut self.policy.settings.limits, |limit| limit.site == site);
                self.log("remove limit".to_owned(), Some(site.to_string()));
            }
            Intent::Switch(switch, on) => self.switch(switch, on),
            Intent::HandBack { tab } => self.hand_back(tab),
            Intent::DiscardDamaged => self.discard_damaged(),
        }
        self.drop_settled(now);
        self.effects.run = true;
        Ok(outcome)
    }

    /// What the share shortcut does in a tab: ends its share, or shares it on the usual terms.
    pub fn toggle_share(&self, tab: TabId, address: String) -> Intent {
        match self.policy.grants.iter().find(|grant| grant.scope.tab() == Some(tab)) {
            Some(grant) => Intent::Revoke { grant: grant.id },
            None => Intent::ShareTab { tab, address, follow: false, terms: Terms::default() },
        }
    }

    pub(super) fn switch(&mut self, switch: Switch, on: bool) {
        let settings = &mut self.policy.settings;
        let (name, value) = match switch {
            Switch::Pause => ("pause", &mut settings.paused),
            Switch::ReadOnly => ("read-only", &mut settings.read_only),
            Switch::Debugger => ("debugger", &mut settings.debugger),
        };
        if *value == on {
            return;
        }
        *value = on;
        self.effects.settings = true;
        self.log(format!("{name} {}", if on { "on" } else { "off" }), None);
        if switch == Switch::Pause && on {
            self.approvals.clear();
            self.effects.run |= self.prompts.remove(|_| true);
        }
    }

    fn set_rule(&mut self, site: Pattern, level: Level) {
        self.log(format!("rule: {level}"), Some(site.to_string()));
        self.policy.rules.set(Rule::typed(site, level));
        self.rules_changed();
    }

    /// The rule that the first screen edits: the one that names this very host, or a new one.
    pub(super) fn own_pattern(&self, site: &Site) -> Result<Pattern, String> {
        match self.policy.rules.deciding(site) {
            Some(rule) if rule.site.host() == site.host() && !rule.site.is_wildcard() => Ok(rule.site.clone()),
            _ => self.lasting_pattern(site),
        }
    }

    fn set_site(&mut self, tab: TabId, site: Site, level: Level, now: Time) -> Result<(), String> {
        let pattern = self.own_pattern(&site)?;
        let denies = |rule: &&Rule| rule.level == Level::Deny && rule.site != pattern && rule.site.covers(&site);
        if let Some(deny) = self.policy.rules.iter().find(denies).filter(|_| level > Level::Deny) {
            return Err(format!("The rule for {} denies this site too. Change that one under Rules.", deny.site));
        }
        self.revoke(|grant| {
            let is_here = match grant.scope.origin() {
                Some(origin) => origin.same_origin(&site),
                None => grant.scope.tab() == Some(tab),
            };
            is_here && grant.level > level
        });
        if level == Level::Ask {
            // Where the site would ask anyway, the list of rules stays shorter without one.
            self.policy.rules.remove(&pattern);
            let place = Place::top(site, Tab { id: tab, agents_own: false });
            let rule = self.policy.rules.level(&place.site);
            if rule == Level::Ask && self.policy.granted(&place, Moment::at(now)).level == Level::Ask {
                self.rules_changed();
                self.log("remove rule".to_owned(), Some(pattern.to_string()));
                return Ok(());
            }
        }
        self.set_rule(pattern, level);
        Ok(())
    }

    /// A tab has one share, and so has everything.
    fn share(&mut self, scope: Scope, terms: Terms, now: Time) {
        let grants = &mut self.policy.grants;
        grants.retain(|grant| matches!(grant.scope, Scope::Origin(_)) || grant.scope.tab() != scope.tab());
        let until = terms.seconds.map(|seconds| now + Time::from(seconds) * 1000);
        grants.push(Grant { id: self.prompts.next_id(), scope, level: terms.level, until, once: None });
    }

    fn revoke(&mut self, unwanted: impl Fn(&Grant) -> bool) {
        let revoked: Vec<_> = self.policy.grants.extract_if(.., |grant| unwanted(grant)).collect();
        for grant in revoked {
            self.log(format!("revoke {}", grant.level), grant.scope.origin().map(Site::origin));
        }
    }

    /// Drops the prompts that a change has answered, one way or the other.
    fn drop_settled(&mut self, now: Time) {
        let policy = &self.policy;
        self.prompts.remove_sites(|wanted| {
            let decision = policy.decide_with(&wanted.place, Moment::at(now), false);
            decision.level >= wanted.level || decision.ceiling < wanted.level
        });
        self.prompts.remove(|prompt| match &prompt.subject {
            Subject::Confirm { confirmation, .. } => {
                let place = Place::anywhere(confirmation.site.clone());
                policy.decide(&place, Moment::at(now)).ceiling < Level::Act
            }
            _ => false,
        });
    }
}

fn pattern(text: &str) -> Result<Pattern, String> {
    text.parse().map_err(|error| format!("“{}” is not a site: {error}.", one_line(text, 60)))
}

pub(super) fn site(text: &str) -> Result<Site, String> {
    Site::typed(text).map_err(|error| format!("No agent can reach “{}”: {error}.", one_line(text, 60)))
}
