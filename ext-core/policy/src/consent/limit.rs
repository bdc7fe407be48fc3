//! What an agent can learn of the policy, and how it can tighten it.

use tablatch_protocol::{Code, Error, Level, Reply};

use super::{Caller, Consent};
use crate::{Limit, MAX_LIMITS, Pattern, Place, Site, Why, popup::Switch};

impl Consent {
    /// Adds the default level and the switches to the reply of `status`.
    pub fn status(&self, mut reply: Reply) -> Reply {
        let (settings, default) = (&self.policy.settings, self.policy.rules.default);
        let waiting = self.prompts.iter().count();
        match self.halt() {
            Some(refusal) => reply.text += &format!("\n{}", refusal.error.message),
            None => reply.text += &format!("\nsites without a rule: {default}"),
        }
        for (holds, note) in [
            (settings.read_only, "the read-only switch is on"),
            (!settings.debugger, "the debugger switch is off"),
            (waiting > 0, &format!("requests waiting for the person: {waiting}")),
        ] {
            if holds {
                reply.text += &format!("; {note}");
            }
        }
        reply
            .with("default", default.name())
            .with("paused", settings.paused)
            .with("read_only", settings.read_only)
            .with("debugger", settings.debugger)
            .with("rules_unreadable", self.policy.unreadable)
            .with("pending_requests", waiting)
    }

    /// The `policy` method. Shares are left out: they would tell which sites the person has open.
    pub fn explain(&self, caller: Caller, site: Site) -> Reply {
        let origin = site.origin();
        let decision = self.decide(&Place::anywhere(site), caller.moment());
        let mut text = format!("{origin}: {}, by {}", decision.level, decision.why);
        if decision.ceiling > decision.level {
            text += &format!("\nrequest_access can ask for up to {}", decision.ceiling);
        }
        let pattern = match &decision.why {
            Why::Rule(site) | Why::Limit(site) | Why::Path(site) => Some(site.to_string()),
            _ => None,
        };
        Reply::new(text)
            .with("site", origin)
            .with("level", decision.level.name())
            .with("decided_by", decision.why.kind())
            .with("pattern", pattern)
            .with("may_ask_for", (decision.ceiling > decision.level).then(|| decision.ceiling.name()))
    }

    /// The `limit` method.
    pub fn limit(&mut self, caller: Caller, site: Pattern, level: Level) -> Result<Reply, Error> {
        if let Some(refusal) = self.halt().filter(|_| self.damaged_settings.is_some()) {
            return Err(refusal.error);
        }
        let limits = &mut self.policy.settings.limits;
        let earlier = limits.iter().position(|limit| limit.site == site);
        let current = earlier.map_or(Level::Full, |at| limits[at].level);
        let reply =
            |text: String, level: Level| Reply::new(text).with("site", site.to_string()).with("level", level.name());
        if level >= current {
            return Ok(reply(
                format!("nothing changed: a limit only lowers, and {site} is held to at most {current}"),
                current,
            ));
        }
        let limit = Limit { site: site.clone(), level, agent: caller.name() };
        match earlier {
            Some(at) => limits[at] = limit,
            None if limits.len() < MAX_LIMITS => limits.push(limit),
            None => {
                return Err(Error::new(Code::TooLarge, format!("there are {MAX_LIMITS} limits already"))
                    .hint("ask the person to remove some, or to turn them into rules, in the Tablatch popup"));
            }
        }
        self.effects.settings = true;
        Ok(reply(format!("{site} is limited to {level} for all agents, until the person removes the limit"), level))
    }

    /// Pauses from outside the popup, as when the person cancels the browser's debugging bar.
    pub fn pause(&mut self) {
        self.switch(Switch::Pause, true);
    }
}
