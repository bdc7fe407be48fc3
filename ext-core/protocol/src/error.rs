//! Why a command failed, and what to do next.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($variant:ident $name:literal $status:literal $meaning:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The HTTP status of a reply with this code.
            pub fn status(self) -> u16 {
                match self { $(Self::$variant => $status,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

codes! {
    BadRequest "bad_request" 400 "The request or one of its parameters is malformed.";
    UnknownMethod "unknown_method" 400 "There is no such method.";
    Unauthorized "unauthorized" 401 "The bearer token is missing or wrong.";
    TooLarge "too_large" 413 "The request or the page is past a stated limit.";
    NoBrowser "no_browser" 503 "No browser with the extension is connected.";
    AmbiguousBrowser "ambiguous_browser" 409 "Several browsers are connected; name one.";
    Paused "paused" 403 "The person has paused all agents.";
    Denied "denied" 403 "The rules forbid this, and asking would not help.";
    ApprovalPending "approval_pending" 403 "The person has been asked and has not answered yet.";
    Declined "declined" 403 "The person said no.";
    NoTab "no_tab" 404 "There is no such tab, or the command needs one to be named.";
    TabBusy "tab_busy" 409 "Another command, or the person, has the tab.";
    NotFound "not_found" 404 "Nothing matches the target.";
    Ambiguous "ambiguous" 409 "More than one element matches the target.";
    StaleRef "stale_ref" 409 "The ref's element is gone or now means something else.";
    Covered "covered" 409 "The target is hidden or lies under another element.";
    Disabled "disabled" 409 "The target is disabled or read-only.";
    ValueRejected "value_rejected" 422 "The field did not take the value.";
    ExpectationFailed "expectation_failed" 417 "A batch step ran, and its `expect` did not hold.";
    DialogOpen "dialog_open" 409 "A dialog blocks the page until it is answered.";
    PageError "page_error" 502 "The page failed to load, crashed or threw.";
    Timeout "timeout" 504 "The deadline passed.";
    Cancelled "cancelled" 409 "The command was cancelled.";
    OutcomeUnknown "outcome_unknown" 502 "The action may or may not have happened. Look before repeating it.";
    Internal "internal" 500 "A fault in Tablatch.";
}

impl Code {
    /// Whether the person or their rules stopped the command.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Paused | Self::Denied | Self::ApprovalPending | Self::Declined)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    /// One line that names the cause.
    pub message: String,
    /// The next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}
