//! The numbers in refs and tab handles. None is used twice in a profile, even across restarts.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::chrome::{Failure, storage::Area};

const KEY: &str = "ids";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counts {
    refs: u64,
    tabs: u64,
}

thread_local! {
    static USED: Cell<Counts> = Cell::default();
    /// What storage says may have been used. It runs ahead, so that few replies wait for a write.
    static RESERVED: Cell<Counts> = Cell::default();
}

pub async fn start() -> Result<(), Failure> {
    let reserved = Area::Local.get(KEY).await?.unwrap_or_default();
    USED.set(reserved);
    RESERVED.set(reserved);
    Ok(())
}

pub fn next_ref() -> u64 {
    let used = USED.get();
    USED.set(Counts { refs: used.refs + 1, ..used });
    used.refs + 1
}

pub fn next_tab() -> u64 {
    let used = USED.get();
    USED.set(Counts { tabs: used.tabs + 1, ..used });
    used.tabs + 1
}

/// Makes the numbers given out so far last. Every reply waits for this.
pub async fn reserve() {
    let (used, reserved) = (USED.get(), RESERVED.get());
    if used.refs <= reserved.refs && used.tabs <= reserved.tabs {
        return;
    }
    let ahead = Counts { refs: used.refs + 500, tabs: used.tabs + 5 };
    // A full disk fails no command: the next reply tries again.
    if Area::Local.set(KEY, json!(ahead)).await.is_ok() {
        RESERVED.set(ahead);
    }
}
