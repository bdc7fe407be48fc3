//! The decision: rules, then grants, then limits.

use std::fmt;

use tablatch_protocol::Level;

use crate::{Grant, Moment, Pattern, Place, Rule, Rules, Scope, Settings, Site, TabId, grant::Cover};

/// Everything that a decision depends on.
#[derive(Clone, Debug)]
pub struct Policy {
    pub rules: Rules,
    pub settings: Settings,
    pub grants: Vec<Grant>,
    /// Origins that an agent took a tab to. No grant without an origin covers them there.
    pub steered: Vec<(TabId, Site)>,
    /// The stored rules or settings could not be read, so everything is refused.
    pub unreadable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub level: Level,
    pub why: Why,
    /// The highest level that a yes from the person could give.
    pub ceiling: Level,
    /// What sets the ceiling.
    pub ceiling_why: Why,
}

/// What decided. Its text can name a site, so it is not for an agent that may not know the site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    Default,
    Rule(Pattern),
    Grant,
    Share,
    Limit(Pattern),
    /// A script reaches its whole origin, and this path on it is held lower.
    Path(Pattern),
    ReadOnly,
    Paused,
    /// The person has the tab.
    HandedOver,
    Unreadable,
}

impl Why {
    /// One word that names no site.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Rule(_) | Self::Path(_) => "rule",
            Self::Grant => "grant",
            Self::Share => "share",
            Self::Limit(_) => "limit",
            Self::ReadOnly => "read_only",
            Self::Paused => "paused",
            Self::HandedOver => "handover",
            Self::Unreadable => "unreadable",
        }
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("the default, as no rule matches"),
            Self::Rule(site) => write!(f, "the rule for {site}"),
            Self::Grant => f.write_str("a temporary grant"),
            Self::Share => f.write_str("a share"),
            Self::Limit(site) => write!(f, "an agent's limit on {site}"),
            Self::Path(site) => write!(f, "the path {site}, which rules out scripts on its origin"),
            Self::ReadOnly => f.write_str("the read-only switch"),
            Self::Paused => f.write_str("the pause"),
            Self::HandedOver => f.write_str("a handover"),
            Self::Unreadable => f.write_str("stored rules that cannot be read"),
        }
    }
}

impl Decision {
    /// A level that no answer can change.
    pub(crate) fn fixed(level: Level, why: Why) -> Self {
        Self { level, ceiling: level, ceiling_why: why.clone(), why }
    }

    fn lower(&mut self, to: Level, why: impl Fn() -> Why) {
        if to < self.level {
            (self.level, self.why) = (to, why());
        }
        if to < self.ceiling {
            (self.ceiling, self.ceiling_why) = (to, why());
        }
    }
}

impl Policy {
    pub fn new(rules: Rules) -> Self {
        Self { rules, settings: Settings::default(), grants: Vec::new(), steered: Vec::new(), unreadable: false }
    }

    pub fn decide(&self, place: &Place, moment: Moment) -> Decision {
        self.decide_with(place, moment, true)
    }

    /// With `limits` false, gives what the person alone has allowed.
    pub(crate) fn decide_with(&self, place: &Place, moment: Moment, limits: bool) -> Decision {
        if self.unreadable {
            return Decision::fixed(Level::Deny, Why::Unreadable);
        }
        if self.settings.paused {
            return Decision::fixed(Level::Deny, Why::Paused);
        }
        let mut decision = self.granted(place, moment);
        if let Some(rule) = self.rules.on_paths(&place.site).find(|rule| rule.level < Level::Full) {
            decision.lower(Level::Act, || Why::Path(rule.site.clone()));
        }
        if self.settings.read_only {
            decision.lower(Level::Read, || Why::ReadOnly);
        }
        for limit in self.settings.limits.iter().filter(|_| limits) {
            if limit.site.covers(&place.site) {
                decision.lower(limit.level, || Why::Limit(limit.site.clone()));
            } else if limit.site.splits_origin(&place.site) {
                decision.lower(Level::Act, || Why::Path(limit.site.clone()));
            }
        }
        if let Some(page) = place.around() {
            let page = self.decide_with(&page, moment, limits);
            if page.level < decision.level {
                (decision.level, decision.why) = (page.level, page.why);
            }
            decision.lower(page.ceiling, || page.ceiling_why.clone());
        }
        decision
    }

    /// The rule's or the default's level, raised by the grants that count.
    pub(crate) fn granted(&self, place: &Place, moment: Moment) -> Decision {
        let rule = self.rules.deciding(&place.site);
        let mut decision = match rule {
            Some(rule) => Decision::fixed(rule.level, Why::Rule(rule.site.clone())),
            None => Decision::fixed(self.rules.default, Why::Default),
        };
        let is_final = |rule: &Rule| rule.level > Level::Ask && !rule.may_ask;
        if decision.level != Level::Deny && !rule.is_some_and(is_final) {
            decision.ceiling = Level::Full;
            let steered = self.is_steered(place);
            for grant in &self.grants {
                let counts = || match grant.scope.cover(place, steered) {
                    Some(Cover::Named) => true,
                    Some(Cover::Blanket) => rule.is_none(),
                    None => false,
                };
                if grant.level > decision.level && grant.holds(moment) && counts() {
                    let answer = matches!(grant.scope, Scope::Origin(_));
                    decision.level = grant.level;
                    decision.why = if answer { Why::Grant } else { Why::Share };
                }
            }
        }
        if let Some(rule) = rule.filter(|rule| !rule.site.path().is_empty()) {
            decision.lower(Level::Act, || Why::Path(rule.site.clone()));
        }
        decision
    }

    fn is_steered(&self, place: &Place) -> bool {
        let (Some(tab), Some(page)) = (place.tab, place.page()) else {
            return false;
        };
        self.steered.iter().any(|(id, origin)| *id == tab.id && origin.same_origin(page))
    }

    /// Whether no rule or limit names a path on the site's origin.
    pub fn is_whole_origin(&self, site: &Site) -> bool {
        self.rules.on_paths(site).next().is_none()
            && !self.settings.limits.iter().any(|limit| limit.site.splits_origin(site))
    }

    /// The patterns that no request from an agent's tab may reach: deny rules and deny limits.
    pub fn denied(&self) -> impl Iterator<Item = &Pattern> {
        let rules = self.rules.iter().map(|rule| (&rule.site, rule.level));
        let limits = self.settings.limits.iter().map(|limit| (&limit.site, limit.level));
        rules.chain(limits).filter(|(_, level)| *level == Level::Deny).map(|(site, _)| site)
    }
}
