//! A [`Consent`] with a clock, an agent and a person.

use serde_json::json;
use tablatch_policy::{
    Caller, Consent, Moment, Need, Place, Role, Site, Stored, Tab, TabId, Time, Verdict,
    popup::{Answer, Intent, PromptView, Terms},
};
use tablatch_protocol::{Error, Level};

pub const MINUTE: Time = 60_000;

pub fn suffixes(host: &str) -> Option<bool> {
    Some(["com", "co.uk", "github.io"].contains(&host))
}

pub fn site(text: &str) -> Site {
    Site::typed(text).unwrap()
}

pub fn tab(id: TabId, address: &str) -> Place {
    Place::top(site(address), Tab { id, agents_own: false })
}

pub fn frame(id: TabId, top: &str, address: &str) -> Place {
    Place { role: Role::Frame { top: site(top) }, ..tab(id, address) }
}

pub fn going(id: TabId, from: &str, to: &str) -> Place {
    Place { role: Role::Destination { from: Some(site(from)) }, ..tab(id, to) }
}

/// `go`, `wait` or the refusal's code.
pub fn word<T>(verdict: &Verdict<T>) -> &'static str {
    match verdict {
        Verdict::Go(_) => "go",
        Verdict::Wait(_) => "wait",
        Verdict::Refuse(refusal) => refusal.error.code.name(),
    }
}

pub fn error<T: std::fmt::Debug>(verdict: Verdict<T>) -> Error {
    match verdict {
        Verdict::Go(value) => panic!("it went on with {value:?}"),
        Verdict::Wait(error) => error,
        Verdict::Refuse(refusal) => refusal.error,
    }
}

#[derive(Clone, Debug)]
pub struct World {
    pub consent: Consent,
    pub stored: Stored,
    pub now: Time,
    pub call: u64,
    pub agent: &'static str,
}

impl World {
    pub fn with(rules: &[(&str, &str)]) -> Self {
        let mut world = Self::restored(Stored::default());
        let rules: Vec<_> = rules.iter().map(|(site, level)| json!({ "site": site, "level": level })).collect();
        world.person(Intent::Import(json!({ "version": 1, "rules": rules }).to_string()));
        world
    }

    pub fn restored(stored: Stored) -> Self {
        Self { consent: Consent::restore(stored.clone(), suffixes), stored, now: 1_000_000, call: 1, agent: "ada" }
    }

    pub fn caller(&self) -> Caller<'static> {
        Caller { call: self.call, agent: self.agent, now: self.now }
    }

    pub fn person(&mut self, intent: Intent) {
        self.consent.apply(intent, self.now).unwrap();
    }

    pub fn share(&mut self, tab: TabId, address: &str, follow: bool, terms: Terms) {
        self.person(Intent::ShareTab { tab, address: address.to_owned(), follow, terms });
    }

    pub fn prompts(&self) -> Vec<PromptView> {
        self.consent.show_prompts(self.now)
    }

    pub fn answer(&mut self, answer: Answer) {
        self.person(Intent::Answer { prompt: self.prompts()[0].id, answer });
    }

    pub fn level(&self, place: &Place) -> Level {
        self.consent.decide(place, Moment { now: self.now, call: Some(self.call) }).level
    }

    pub fn at(&self, address: &str) -> Level {
        self.level(&Place::anywhere(site(address)))
    }

    pub fn require(&mut self, place: &Place, level: Level, named: bool) -> Verdict<tablatch_policy::Decision> {
        self.consent.require(self.caller(), &Need { place: place.clone(), level, named }, None)
    }

    /// What a command that needs `level` meets in a tab at this address.
    pub fn need(&mut self, address: &str, level: Level) -> &'static str {
        word(&self.require(&tab(1, address), level, false))
    }

    pub fn limit(&mut self, site: &str, level: Level) {
        self.consent.limit(self.caller(), site.parse().unwrap(), level).unwrap();
    }

    pub fn next_call(&mut self) {
        self.consent.finish(self.call);
        self.call += 1;
    }

    pub fn restart_worker(&mut self) {
        let effects = self.consent.take_effects();
        let Stored { rules, settings, run } = self.consent.stored(&effects);
        let before = self.stored.clone();
        self.stored =
            Stored { rules: rules.or(before.rules), settings: settings.or(before.settings), run: run.or(before.run) };
        self.consent = Consent::restore(self.stored.clone(), suffixes);
        self.call = 1;
    }

    pub fn restart_browser(&mut self) {
        self.restart_worker();
        self.stored.run = None;
        self.restart_worker();
    }
}
