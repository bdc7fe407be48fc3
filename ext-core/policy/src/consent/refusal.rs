//! What an agent is told when it may not go on.

use tablatch_protocol::{Code, Error, Level};

use super::{
    Consent, MINUTE, Verdict,
    prompt::{Asked, QUIET},
};
use crate::{Decision, Why};

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub error: Error,
    /// What decided, in one word that names no site.
    pub decided: Option<&'static str>,
}

impl Refusal {
    /// No answer could give `level`. Unless `known`, the text names no rule, just as `subject`
    /// then names no site.
    pub(super) fn forbidden(subject: &str, known: bool, level: Level, decision: &Decision) -> Self {
        let why = &decision.ceiling_why;
        let denied = |cause: &str, hint: &str| {
            Error::new(Code::Denied, format!("{level} is not allowed on {subject}: {cause}")).hint(hint)
        };
        let holds = |unnamed: &str| {
            if known { format!("{why} holds it at {}", decision.ceiling) } else { format!("{unnamed} forbids it") }
        };
        let error = match why {
            Why::Paused | Why::HandedOver | Why::Unreadable => return Self::halted(why),
            Why::ReadOnly => denied(
                "the read-only switch is on",
                "keep to reading, or ask the person to turn off Read-only in the Tablatch popup",
            ),
            Why::Default => denied(
                "it has no rule, and the person allows listed sites only",
                "ask the person to add a rule for it in the Tablatch popup",
            ),
            Why::Limit(_) => {
                denied(&holds("a limit that an agent set"), "only the person can remove a limit, in the Tablatch popup")
            }
            Why::Path(_) if known => {
                denied(&format!("it is held at act by {why}"), "use the commands that need no script")
            }
            Why::Rule(_) | Why::Path(_) | Why::Grant | Why::Share => denied(
                &holds("a rule"),
                "asking again will not help; only the person can change a rule, in the Tablatch popup",
            ),
        };
        Self { error, decided: Some(why.kind()) }
    }

    /// Everything is stopped, whatever the site.
    pub(super) fn halted(why: &Why) -> Self {
        let error = match why {
            Why::Paused => Error::new(Code::Paused, "the person has paused all agents")
                .hint("tell the person; only they can resume, in the Tablatch popup"),
            Why::HandedOver => Error::new(Code::TabBusy, "the person has taken over this tab")
                .hint("call handover again to wait until they hand it back"),
            _ => Error::new(Code::Denied, "the stored rules cannot be read, so everything is refused")
                .hint("ask the person to open the Tablatch popup, which says what is wrong"),
        };
        Self { error, decided: Some(why.kind()) }
    }

    /// `what` is what was asked for, as in `act on this tab`.
    pub(super) fn declined(what: &str) -> Self {
        let hint =
            format!("do without it, or talk to the person; they are not asked again for {} minutes", QUIET / MINUTE);
        Self {
            error: Error::new(Code::Declined, format!("the person declined {what}")).hint(hint),
            decided: Some("answer"),
        }
    }
}

impl Consent {
    /// The refusal that every command on a page gets just now, if there is one.
    pub fn halt(&self) -> Option<Refusal> {
        if self.policy.unreadable {
            return Some(Refusal::halted(&Why::Unreadable));
        }
        self.policy.settings.paused.then(|| Refusal::halted(&Why::Paused))
    }

    pub(super) fn wait<T>(&mut self, asked: Asked, what: &str) -> Verdict<T> {
        self.effects.run |= asked == Asked::Changed;
        Verdict::Wait(if asked == Asked::QueueFull {
            Error::new(Code::ApprovalPending, format!("waiting to ask for {what}: too many requests are unanswered"))
                .hint("ask the person to answer them in the Tablatch popup, then send the command again")
        } else {
            Error::new(Code::ApprovalPending, format!("waiting for the person to allow {what}"))
                .hint("ask them to answer in the Tablatch popup, then send the command again; the request stays open")
        })
    }
}
