//! What a tab logs and requests while the debugger is attached.

use tablatch_protocol::{Code, Error, Reply, commands};

use crate::{Result, gate::Permit};

pub async fn console(_permit: &Permit, _params: commands::Console) -> Result<Reply> {
    Err(Error::new(Code::Internal, "console is not built yet"))
}

pub async fn network(_permit: &Permit, _params: commands::Network) -> Result<Reply> {
    Err(Error::new(Code::Internal, "network is not built yet"))
}

pub fn start() {}

/// A moment in a tab's record.
#[derive(Clone, Copy)]
pub struct Mark(u64);

pub fn mark(_tab: crate::tabs::TabId) -> Mark {
    Mark(0)
}

/// The console errors and failed requests since `mark`, a line each.
pub fn since(_permit: &Permit, _mark: Mark) -> Vec<String> {
    Vec::new()
}

/// Lets the tab's record keep what `call` may read, for as long as the call runs.
pub fn serve(_call: &std::rc::Rc<crate::call::Call>, _tab: crate::tabs::TabId) {}
