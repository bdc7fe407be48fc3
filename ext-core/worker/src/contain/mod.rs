//! Keeps an agent's actions from reaching sites that the rules close.
//!
//! The [`fence`] stops every request from an agent's tab to a denied site. The [`hold`] puts each
//! navigation that an action starts before the gate, before its request leaves.

mod fence;
mod filters;
mod hold;
mod intercept;
mod judge;
mod rules;
mod underway;

pub use fence::{is_fenced, take_back};
pub use hold::{during, has_opened_tabs};

use crate::chrome::Failure;

pub async fn start() -> Result<(), Failure> {
    futures::future::try_join(intercept::start(), fence::start()).await?;
    hold::start();
    underway::start();
    Ok(())
}
