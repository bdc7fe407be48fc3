//! What the popup is shown.

use tablatch_protocol::Level;

use super::{
    Confirmation, Consent, Sensitive,
    prompt::{Prompt, Subject, Wanted},
};
use crate::{
    Grant, Moment, Place, Role, Scope, Site, Tab, TabId, Time, one_line,
    popup::{
        Asks, GrantView, HandoverView, LimitView, PromptView, SiteView, Standing, Status, TabView, View, WantedView,
    },
};

/// One of the browser's tabs, as it is now.
#[derive(Clone, Debug)]
pub struct OpenTab {
    pub tab: Tab,
    pub title: String,
    /// None on a page that is not http or https.
    pub site: Option<Site>,
    /// An agent has acted here, and the person has not taken the tab back.
    pub held: bool,
}

impl Consent {
    /// The view for a popup that speaks of the tab `about`.
    pub fn view(&self, status: Status, tabs: &[OpenTab], about: Option<TabId>, now: Time) -> View {
        let settings = &self.policy.settings;
        let handovers = self.handovers.iter().filter(|handover| !handover.returned);
        let grants = self.policy.grants.iter().filter(|grant| !grant.expired(now));
        View {
            status,
            paused: settings.paused,
            read_only: settings.read_only,
            debugger: settings.debugger,
            default: self.policy.rules.default,
            rule_count: self.policy.rules.iter().count(),
            rules_revision: self.rules_revision,
            damage: self.damage().map(|damage| damage.cause.clone()),
            tab: find(tabs, about).map(|open| self.show_tab(open, now)),
            prompts: self.show_prompts(now),
            handovers: handovers
                .map(|handover| HandoverView {
                    tab: handover.tab,
                    title: title(tabs, handover.tab),
                    agent: handover.agent.clone(),
                    message: handover.message.clone(),
                })
                .collect(),
            grants: grants.map(|grant| show_grant(grant, tabs)).collect(),
            limits: settings
                .limits
                .iter()
                .map(|limit| LimitView { site: limit.site.to_string(), level: limit.level, agent: limit.agent.clone() })
                .collect(),
        }
    }

    pub fn show_prompts(&self, now: Time) -> Vec<PromptView> {
        self.prompts.iter().map(|prompt| self.show_prompt(prompt, now)).collect()
    }

    pub(super) fn show_standing(&self, place: &Place, now: Time) -> Standing {
        let decision = self.decide(place, Moment::at(now));
        Standing {
            address: place.site.bare().into(),
            origin: place.site.origin(),
            level: decision.level,
            why: decision.why.to_string(),
        }
    }

    fn show_tab(&self, open: &OpenTab, now: Time) -> TabView {
        let site = open.site.as_ref().map(|site| {
            let place = Place::top(site.clone(), open.tab);
            let lasting = self.policy.rules.level(site);
            let decision = self.policy.granted(&place, Moment::at(now));
            SiteView {
                standing: self.show_standing(&place, now),
                pattern: self.own_pattern(site).map_or_else(|_| site.origin(), String::from),
                lasting,
                unshareable: (decision.ceiling <= lasting).then(|| decision.ceiling_why.to_string()),
            }
        });
        TabView {
            id: open.tab.id,
            title: one_line(&open.title, 120),
            held: open.held && self.policy.denied().next().is_some(),
            site,
        }
    }

    fn show_prompt(&self, prompt: &Prompt, now: Time) -> PromptView {
        let asks = match &prompt.subject {
            Subject::Access(sites) => Asks::Access(sites.iter().map(|wanted| self.show_wanted(wanted, now)).collect()),
            Subject::Confirm { confirmation, .. } => show_confirmation(confirmation),
            Subject::Handover { site, .. } => Asks::Handover { origin: site.origin() },
        };
        PromptView { id: prompt.id, agents: prompt.agents.clone(), reason: prompt.reason.clone(), asks }
    }

    fn show_wanted(&self, wanted: &Wanted, now: Time) -> WantedView {
        let Wanted { place, level } = wanted;
        let decision = self.decide(place, Moment::at(now));
        let note = match &place.role {
            _ if decision.ceiling < *level => {
                Some(format!("A yes is not enough: {} holds it at {}.", decision.ceiling_why, decision.ceiling))
            }
            Role::Frame { top } if !top.same_origin(&place.site) => Some(format!("A frame inside {}", top.origin())),
            Role::Destination { from: Some(from) } if !from.same_origin(&place.site) => {
                Some(format!("Going there from {}", from.origin()))
            }
            _ if decision.level >= Level::Read => Some(format!("It has {} now.", decision.level)),
            _ => None,
        };
        WantedView { origin: place.site.origin(), level: *level, note }
    }
}

fn show_confirmation(confirmation: &Confirmation) -> Asks {
    let (origin, field) = (confirmation.site.origin(), one_line(&confirmation.label, 80));
    match &confirmation.kind {
        Sensitive::Secret => Asks::Secret { origin, field },
        Sensitive::Upload(files) => {
            let show = |(name, bytes): &(String, usize)| format!("{} ({})", one_line(name, 255), size(*bytes));
            Asks::Upload { origin, field, files: files.iter().map(show).collect() }
        }
    }
}

fn size(bytes: usize) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        _ => format!("{}.{} MB", bytes / 1_000_000, bytes / 100_000 % 10),
    }
}

fn show_grant(grant: &Grant, tabs: &[OpenTab]) -> GrantView {
    let asleep = find(tabs, grant.scope.tab())
        .zip(grant.scope.origin())
        .is_some_and(|(open, origin)| open.site.as_ref().is_none_or(|site| !site.same_origin(origin)));
    let (mut reach, frames) = match &grant.scope {
        Scope::Origin(site) => (site.origin(), false),
        Scope::TabOnOrigin { origin, frames, .. } => (format!("on {}", origin.origin()), *frames),
        Scope::Tab { frames, .. } => ("wherever you take it".to_owned(), *frames),
        Scope::Everything { agent_tabs: false, frames } => ("Every tab that you opened".to_owned(), *frames),
        Scope::Everything { agent_tabs: true, frames } => ("Every tab, the agents’ own too".to_owned(), *frames),
    };
    if frames {
        reach += ", with other sites’ frames";
    }
    let tab = grant.scope.tab();
    GrantView {
        id: grant.id,
        here: tab.map(|_| format!("Shared {reach}")),
        what: tab.map_or(reach.clone(), |tab| format!("The tab “{}” {reach}", title(tabs, tab))),
        level: grant.level,
        until: grant.until,
        once: grant.once.is_some(),
        tab: grant.scope.tab(),
        everything: matches!(grant.scope, Scope::Everything { .. }),
        asleep,
    }
}

fn find(tabs: &[OpenTab], id: Option<TabId>) -> Option<&OpenTab> {
    tabs.iter().find(|open| Some(open.tab.id) == id)
}

fn title(tabs: &[OpenTab], id: TabId) -> String {
    find(tabs, Some(id)).map(|open| one_line(&open.title, 40)).unwrap_or_default()
}
