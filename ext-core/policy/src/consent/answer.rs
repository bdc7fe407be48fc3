//! What the person's answer to a prompt does.

use tablatch_protocol::Level;

use super::{
    Consent, MINUTE, ONCE_KEPT,
    handover::Handover,
    prompt::{Prompt, Subject, Topic, Wanted},
};
use crate::{Grant, Once, Rule, Scope, Time, popup::Answer};

impl Consent {
    pub(super) fn answer(&mut self, id: u64, answer: Answer, now: Time) -> Result<(), String> {
        let prompt = self.prompts.iter().find(|prompt| prompt.id == id).cloned();
        let Prompt { agents, reason, subject, .. } =
            prompt.ok_or("That request has changed or is gone, so the answer was not used.")?;
        match (subject, answer) {
            (Subject::Access(sites), _) => self.answer_access(&sites, answer, &agents, now)?,
            (Subject::Confirm { confirmation, .. }, Answer::Once) => {
                self.log("confirm".to_owned(), Some(confirmation.site.origin()));
                self.approve(*confirmation, agents, now);
            }
            (Subject::Confirm { confirmation, .. }, Answer::Decline) => {
                self.log("decline confirmation".to_owned(), Some(confirmation.site.origin()));
                self.prompts.decline(confirmation.topic(), now);
            }
            (Subject::Handover { tab, site }, Answer::Once) => {
                self.log("take over".to_owned(), Some(site.origin()));
                // What the agent wanted in this tab, the person now does.
                self.prompts.remove_sites(|wanted| wanted.place.tab.is_some_and(|other| other.id == tab));
                let (agent, message) = reason.unwrap_or_else(|| (agents.join(", "), String::new()));
                self.handovers.push(Handover { tab, agent, message, returned: false });
            }
            (Subject::Handover { tab, site }, Answer::Decline) => {
                self.log("decline handover".to_owned(), Some(site.origin()));
                self.prompts.decline(Topic::Handover(tab), now);
            }
            _ => return Err("This request can only be allowed once or declined.".to_owned()),
        }
        self.prompts.remove(|prompt| prompt.id == id);
        Ok(())
    }

    fn answer_access(&mut self, sites: &[Wanted], answer: Answer, agents: &[String], now: Time) -> Result<(), String> {
        if matches!(answer, Answer::Always | Answer::Never) {
            // Either every site gets its rule or none does.
            let rules: Result<Vec<_>, _> = sites.iter().map(|wanted| self.lasting_rule(wanted, answer)).collect();
            rules?.into_iter().for_each(|rule| self.policy.rules.set(rule));
            self.rules_changed();
        }
        for wanted in sites {
            let word = match answer {
                Answer::Once => {
                    let once = Once::Offered { agents: agents.to_vec() };
                    self.grant(wanted, Some(now + ONCE_KEPT), Some(once));
                    "allow once"
                }
                Answer::Hour => {
                    self.grant(wanted, Some(now + 60 * MINUTE), None);
                    "allow for an hour"
                }
                Answer::Run => {
                    self.grant(wanted, None, None);
                    "allow for this run"
                }
                Answer::Decline => {
                    self.prompts.decline(wanted.topic(), now);
                    "decline"
                }
                Answer::Always => "allow always",
                Answer::Never => "never allow",
            };
            self.log(format!("{word}: {}", wanted.level), Some(wanted.place.site.origin()));
        }
        Ok(())
    }

    /// "Never" to a request for more keeps what the site already has for good, and makes that final.
    fn lasting_rule(&self, wanted: &Wanted, answer: Answer) -> Result<Rule, String> {
        let site = self.lasting_pattern(&wanted.place.site)?;
        let lasting = self.policy.rules.level(&wanted.place.site);
        Ok(match answer {
            Answer::Always => Rule { site, level: wanted.level, may_ask: true },
            _ if lasting >= Level::Read => Rule::typed(site, lasting),
            _ => Rule::typed(site, Level::Deny),
        })
    }

    fn grant(&mut self, wanted: &Wanted, until: Option<Time>, once: Option<Once>) {
        let scope = Scope::Origin(wanted.place.site.clone());
        let id = self.prompts.next_id();
        self.policy.grants.push(Grant { id, scope, level: wanted.level, until, once });
    }
}
