//! The audit trail.

use std::rc::Rc;

use tablatch_protocol::{Code, Error, Reply, commands, link::AuditFile};

use crate::{Result, call::Call};

pub async fn start() {}

/// Records a command that has been answered.
pub fn command(_call: &Call, _failure: Option<Code>) {}

/// Records a change of permission. Its `site` shows in the popup alone.
pub fn change(_what: &str, _site: Option<&str>) {}

/// The link has come up.
pub fn linked() {}

pub fn stored(_through: u64, _error: Option<String>) {}

pub fn file(_file: Option<AuditFile>) {}

/// Why lines are not being stored, if they are not.
pub fn trouble() -> Option<String> {
    None
}

pub async fn show(_call: &Rc<Call>, _params: commands::Audit) -> Result<Reply> {
    Err(Error::new(Code::Internal, "audit is not built yet"))
}
