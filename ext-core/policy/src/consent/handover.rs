//! A tab that the person takes over, to sign in or solve a challenge, and then hands back.

use serde::{Deserialize, Serialize};
use tablatch_protocol::{Code, Error};

use super::{
    Caller, Consent, Refusal, Verdict, drop_where,
    prompt::{Prompt, Subject, Topic},
};
use crate::{Site, TabId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Handover {
    pub tab: TabId,
    pub agent: String,
    pub message: String,
    /// The person is done, and no `handover` call has reported it yet.
    pub returned: bool,
}

impl Consent {
    pub fn handed_over(&self, tab: TabId) -> bool {
        self.handovers.iter().any(|handover| handover.tab == tab && !handover.returned)
    }

    /// Whether a `handover` call on this tab would go on waiting for one that has begun, or report
    /// its end. Such a call needs no level, since the person may have taken the tab anywhere.
    pub fn handover_begun(&self, tab: TabId) -> bool {
        self.handovers.iter().any(|handover| handover.tab == tab)
    }

    /// Offers the tab, which shows `site`, to the person. It is `Go` when they have handed it back.
    pub fn handover(&mut self, caller: Caller, tab: TabId, site: &Site, message: &str) -> Verdict<()> {
        if let Some(refusal) = self.halt() {
            return Verdict::Refuse(refusal);
        }
        if self.handed_over(tab) {
            let error = Error::new(Code::ApprovalPending, "waiting for the person to hand the tab back");
            return Verdict::Wait(error.hint("call handover again to go on waiting"));
        }
        if self.forget_returned(tab) {
            return Verdict::Go(());
        }
        let what = "a handover of this tab";
        if self.prompts.is_declined(&Topic::Handover(tab), caller.now) {
            return Verdict::Refuse(Refusal::declined(what));
        }
        let same = |prompt: &Prompt| matches!(prompt.subject, Subject::Handover { tab: other, .. } if other == tab);
        let asked = self
            .prompts
            .join(caller, Some(message), same)
            .unwrap_or_else(|| self.prompts.add(caller, Subject::Handover { tab, site: site.bare() }, Some(message)));
        self.wait(asked, what)
    }

    /// An agent that has gone on working in the tab knows that it is back, so its next `handover`
    /// is a new one.
    pub fn forget_returned(&mut self, tab: TabId) -> bool {
        let forgot = drop_where(&mut self.handovers, |handover| handover.tab == tab && handover.returned);
        self.effects.run |= forgot;
        forgot
    }

    pub(super) fn hand_back(&mut self, tab: TabId) {
        if let Some(handover) = self.handovers.iter_mut().find(|h| h.tab == tab && !h.returned) {
            handover.returned = true;
            self.log("hand back".to_owned(), None);
        }
    }
}
