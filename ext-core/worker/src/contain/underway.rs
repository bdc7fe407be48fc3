//! Navigations that left before an action began.
//!
//! The hold cannot stop those, and input goes to whatever page has arrived by then. So an action
//! sends none while one is under way.

use std::{cell::RefCell, collections::BTreeMap};

use tablatch_protocol::{Code, Error};

use crate::{
    Result,
    chrome::{
        self,
        navigation::{self, TOP},
    },
    gate::Permit,
    signal::Signal,
    tabs::TabId,
    time,
};

const PATIENCE_MS: u64 = 10_000;

thread_local! {
    /// By tab, how many top-level navigations have begun and not ended. One that replaces another
    /// can begin before that one's end is reported.
    static BEGUN: RefCell<BTreeMap<TabId, u32>> = RefCell::default();
    static ENDED: Signal = Signal::default();
}

pub fn start() {
    let count = |name, change: fn(u32) -> u32| {
        navigation::on(name, move |event| {
            if event.frame_id == TOP {
                set(event.tab_id, change);
            }
        });
    };
    count("webNavigation.onBeforeNavigate", |begun| begun + 1);
    count("webNavigation.onCommitted", |begun| begun.saturating_sub(1));
    count("webNavigation.onErrorOccurred", |begun| begun.saturating_sub(1));
    chrome::on("tabs.onRemoved", |args| args.get(0).into_iter().for_each(|tab| set(tab, |_| 0)));
}

fn set(tab: TabId, change: fn(u32) -> u32) {
    BEGUN.with_borrow_mut(|all| match change(all.get(&tab).copied().unwrap_or(0)) {
        0 => all.remove(&tab),
        begun => all.insert(tab, begun),
    });
    ENDED.with(Signal::raise);
}

/// Ends when the tab is not on its way anywhere.
pub async fn over(permit: &Permit) -> Result<()> {
    let tab = permit.tab();
    let is_underway = || BEGUN.with_borrow(|all| all.contains_key(&tab));
    let give_up = time::now() + PATIENCE_MS;
    while is_underway() {
        let ended = ENDED.with(Signal::next);
        // Not every navigation's end is reported, so the browser has the last word.
        if !chrome::tabs::get(tab).await?.is_loading() {
            set(tab, |_| 0);
        } else if time::now() >= give_up {
            return Err(Error::new(Code::TabBusy, "the tab is on its way to another page, so nothing was done")
                .hint("wait for it, or use navigate"));
        } else {
            time::race(ended, permit.call().sleep(250)).await;
            permit.is_present().await?;
        }
    }
    Ok(())
}
