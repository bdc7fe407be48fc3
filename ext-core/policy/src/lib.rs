//! Who may do what where. Nothing here does I/O or reads a clock.
//!
//! [`Policy::decide`] gives the level of a [`Place`] and what decided it. [`Consent`] holds a
//! policy together with the requests that wait for the person, and is changed by agents, who can
//! only ask and tighten, and by the [`popup`].

mod consent;
mod decide;
mod file;
mod grant;
mod path;
mod pattern;
mod place;
pub mod popup;
mod rules;
mod settings;
mod site;
mod text;

pub use consent::{Caller, Change, Confirmation, Consent, Effects, Need, OpenTab, Refusal, Sensitive, Stored, Verdict};
pub use decide::{Decision, Policy, Why};
pub use file::{MAX_FILE_BYTES, RulesFile};
pub use grant::{Grant, Once, Scope};
pub use pattern::Pattern;
pub use place::{Moment, Place, Role, Tab, TabId, Time};
pub use rules::{Rule, Rules, SuffixList};
pub use settings::{Limit, MAX_LIMITS, Settings};
pub use site::{Site, SiteError};
pub use text::one_line;
