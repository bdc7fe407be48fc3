//! An agent needs a level: it has it, is refused, or the person is asked.

use serde_json::{Value, json};
use tablatch_protocol::{Code, Error, Level, MAX_TIMEOUT_MS, Reply};

use super::{Caller, Consent, Refusal, Verdict, prompt::Wanted};
use crate::{Decision, Grant, Once, Place, Role, Why};

const MAX_SITES: usize = 20;

#[derive(Clone, Debug)]
pub struct Need {
    pub place: Place,
    pub level: Level,
    /// The agent supplied the address itself, so a reply may repeat it.
    pub named: bool,
}

/// How a need stands, and what the agent may be told that it is about.
struct Standing {
    subject: String,
    state: State,
}

enum State {
    Has(Decision),
    /// A yes for once, at this place among the grants, waits for this agent's next command.
    Offered(usize),
    Lacks(Wanted, &'static str),
    Refused(Refusal),
}

impl Consent {
    /// Checks a command's level, and raises a request if an answer could give it.
    pub fn require(&mut self, caller: Caller, need: &Need, reason: Option<&str>) -> Verdict<Decision> {
        loop {
            let Standing { subject, state } = self.standing(caller, need);
            match state {
                State::Has(decision) => {
                    self.note_move(&need.place);
                    return Verdict::Go(decision);
                }
                State::Offered(at) => {
                    let grant = &mut self.policy.grants[at];
                    grant.once = Some(Once::Taken { call: caller.call });
                    grant.until = Some(caller.now + MAX_TIMEOUT_MS);
                    self.effects.run = true;
                }
                State::Lacks(wanted, cause) => {
                    let asked = self.prompts.ask_access(caller, vec![wanted], reason);
                    return self.wait(asked, &format!("{} on {subject}{cause}", need.level));
                }
                State::Refused(refusal) => return Verdict::Refuse(refusal),
            }
        }
    }

    /// Asks for several places in one prompt. A refused one does not hold up the others, and is
    /// reported once they are answered.
    pub fn request(&mut self, caller: Caller, needs: &[Need], reason: Option<&str>) -> Verdict<Reply> {
        if let Some(refusal) = check_request(needs).or_else(|| self.halt()) {
            return Verdict::Refuse(refusal);
        }
        let (mut granted, mut refusals) = (Vec::new(), Vec::new());
        let (mut lacking, mut subjects) = (Vec::<Wanted>::new(), Vec::new());
        for need in needs {
            let Standing { subject, state } = self.standing(caller, need);
            match state {
                State::Has(decision) => granted.push((subject, decision.level, false)),
                State::Offered(at) => granted.push((subject, self.policy.grants[at].level, true)),
                State::Refused(refusal) => refusals.push(refusal),
                State::Lacks(wanted, _) => {
                    if !lacking.iter().any(|other| other.place.site.same_origin(&wanted.place.site)) {
                        lacking.push(wanted);
                        subjects.push(subject);
                    }
                }
            }
        }
        if let Some(level) = lacking.first().map(|wanted| wanted.level) {
            let asked = self.prompts.ask_access(caller, lacking, reason);
            return self.wait(asked, &format!("{level} on {}", subjects.join(", ")));
        }
        report(&granted, &refusals)
    }

    /// A frame can have no more than the page around it, so the page is asked for first, unless
    /// the frame would be refused even then.
    fn standing(&self, caller: Caller, need: &Need) -> Standing {
        let own = self.own_standing(caller, need);
        let page = need.place.around().filter(|_| !matches!(own.state, State::Refused(_)));
        page.map(|place| self.own_standing(caller, &Need { place, level: need.level, named: false }))
            .filter(|page| !matches!(page.state, State::Has(_)))
            .unwrap_or(own)
    }

    fn own_standing(&self, caller: Caller, need: &Need) -> Standing {
        let Need { place, level, named } = need;
        let mut decision = self.decide(place, caller.moment());
        let known = *named || decision.level >= Level::Read;
        if !known {
            // Were limits to count here, an agent could find a hidden tab's site by limiting
            // one guess after another and watching the refusal change.
            let unlimited = self.decide_with(place, caller.moment(), false);
            if unlimited.level < Level::Read {
                decision = unlimited;
            }
        }
        let subject = match &place.role {
            _ if known => place.site.origin(),
            Role::Top => "this tab".to_owned(),
            Role::Frame { .. } => "this frame".to_owned(),
            Role::Destination { .. } => "the site that this leads to".to_owned(),
        };
        let wanted = || Wanted { place: place.bare(), level: *level };
        let state = if decision.level >= *level {
            State::Has(decision)
        } else if decision.ceiling < *level {
            State::Refused(Refusal::forbidden(&subject, known, *level, &decision))
        } else if let Some(at) = self.policy.grants.iter().position(|grant| is_offered(grant, caller, need)) {
            State::Offered(at)
        } else if self.prompts.is_declined(&wanted().topic(), caller.now) {
            State::Refused(Refusal::declined(&format!("{level} on {subject}")))
        } else {
            let cause = match decision.why {
                Why::Default if known => ", which has no rule",
                Why::Rule(_) if known => ", whose rule says to ask",
                _ => "",
            };
            State::Lacks(wanted(), cause)
        };
        Standing { subject, state }
    }

    fn note_move(&mut self, place: &Place) {
        if let (Role::Destination { from }, Some(tab)) = (&place.role, place.tab)
            && from.as_ref().is_none_or(|from| !from.same_origin(&place.site))
        {
            self.steer(tab.id, &place.site);
        }
    }
}

fn is_offered(grant: &Grant, caller: Caller, need: &Need) -> bool {
    matches!(&grant.once, Some(Once::Offered { agents }) if agents.contains(&caller.name()))
        && !grant.expired(caller.now)
        && grant.level >= need.level
        && grant.scope.origin().is_some_and(|origin| origin.same_origin(&need.place.site))
}

fn check_request(needs: &[Need]) -> Option<Refusal> {
    let error = if needs.is_empty() {
        Error::new(Code::BadRequest, "request_access needs sites, or a tab or frame as its target")
    } else if needs.len() > MAX_SITES {
        Error::new(Code::TooLarge, format!("one request can name at most {MAX_SITES} sites"))
    } else if needs.iter().any(|need| need.level < Level::Read) {
        Error::new(Code::BadRequest, "the level to ask for is read, act or full").hint("to lower a level, use limit")
    } else {
        return None;
    };
    Some(Refusal { error, decided: None })
}

/// `granted` holds each subject, its level, and whether that is for one command only.
fn report(granted: &[(String, Level, bool)], refusals: &[Refusal]) -> Verdict<Reply> {
    let lines = granted.iter().map(|(subject, level, once)| {
        format!("{subject}: {level}{}", if *once { ", for your next command only" } else { "" })
    });
    if let Some(mut first) = refusals.first().cloned() {
        let refused = refusals.iter().map(|refusal| refusal.error.message.clone());
        let all: Vec<_> = refused.chain(lines.map(|line| format!("allowed: {line}"))).collect();
        first.error.message = all.join("; ");
        return Verdict::Refuse(first);
    }
    let sites: Vec<Value> =
        granted.iter().map(|(site, level, once)| json!({ "site": site, "level": level, "once": once })).collect();
    Verdict::Go(Reply::new(lines.collect::<Vec<_>>().join("\n")).with("sites", sites))
}
