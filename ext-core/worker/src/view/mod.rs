//! A tab as the agent sees it: its frames put together, with refs.

use crate::tabs::TabId;

pub fn start() {}

/// The tab that `target` belongs to, if it is a ref.
pub fn tab_of(_target: &str) -> Option<TabId> {
    None
}
