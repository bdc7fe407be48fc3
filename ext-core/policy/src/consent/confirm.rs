//! The yes that each upload, and each write to a secret field, needs below `full`.

use tablatch_protocol::Level;

use super::{
    Caller, Consent, ONCE_KEPT, Refusal, Verdict,
    prompt::{Prompt, Subject, Topic},
};
use crate::{Place, Site, TabId, Time};

/// One payload for one field of one document. A yes fits nothing else, and is used up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confirmation {
    pub kind: Sensitive,
    pub tab: TabId,
    pub site: Site,
    pub document: String,
    /// Tells the field from the document's others, as its ref does.
    pub field: String,
    /// The field's name on the page, for the person.
    pub label: String,
    /// Of the text or the files.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sensitive {
    /// Each file's name and size in bytes.
    Upload(Vec<(String, usize)>),
    Secret,
}

/// A yes that has not been used yet.
#[derive(Clone, Debug)]
pub(super) struct Approval {
    confirmation: Confirmation,
    agents: Vec<String>,
    pub until: Time,
}

impl Confirmation {
    pub(super) fn topic(&self) -> Topic {
        Topic::Field { document: self.document.clone(), field: self.field.clone() }
    }

    /// The page may change its address or the field's label while the person decides.
    fn is_same(&self, other: &Self) -> bool {
        self.topic() == other.topic() && self.kind == other.kind && self.digest == other.digest
    }
}

impl Consent {
    pub fn confirm(&mut self, caller: Caller, place: &Place, asked: &Confirmation) -> Verdict<()> {
        if self.decide(place, caller.moment()).level == Level::Full {
            return Verdict::Go(());
        }
        if let Some(refusal) = self.halt() {
            return Verdict::Refuse(refusal);
        }
        let fits = |yes: &Approval| {
            caller.now < yes.until && yes.confirmation.is_same(asked) && yes.agents.contains(&caller.name())
        };
        if let Some(at) = self.approvals.iter().position(fits) {
            self.approvals.remove(at);
            return Verdict::Go(());
        }
        let what = match asked.kind {
            Sensitive::Upload(_) => "this upload",
            Sensitive::Secret => "typing into this secret field",
        };
        if self.prompts.is_declined(&asked.topic(), caller.now) {
            return Verdict::Refuse(Refusal::declined(what));
        }

        // A field has one prompt, which shows the payload of the latest call.
        let same_field = |prompt: &Prompt| matches!(&prompt.subject, Subject::Confirm { confirmation, .. } if confirmation.topic() == asked.topic());
        let stands = |prompt: &Prompt| {
            same_field(prompt)
                && matches!(&prompt.subject, Subject::Confirm { call, confirmation }
                    if confirmation.is_same(asked) || *call > caller.call)
        };
        let outcome = self.prompts.join(caller, None, stands).unwrap_or_else(|| {
            self.prompts.remove(same_field);
            let subject = Subject::Confirm { call: caller.call, confirmation: Box::new(asked.clone()) };
            self.prompts.add(caller, subject, None)
        });
        self.wait(outcome, what)
    }

    pub(super) fn approve(&mut self, confirmation: Confirmation, agents: Vec<String>, now: Time) {
        self.approvals.push(Approval { confirmation, agents, until: now + ONCE_KEPT });
    }
}
