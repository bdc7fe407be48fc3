//! Who made the `about:` and `data:` documents that the parent page did not.
//!
//! A frame that showed a site can send itself to such an address and fill it with that site's
//! content. The browser does not tell extensions who did it, so we follow each frame's commits.

use std::{cell::RefCell, collections::BTreeMap};

use serde_json::json;
use tablatch_policy::Site;
use wasm_bindgen_futures::spawn_local;

use crate::{
    chrome::{
        self, Failure,
        navigation::{self, Frame, TOP},
        storage::Area,
    },
    tabs::TabId,
};

const KEY: &str = "creators";

/// By tab and frame.
type Addresses = BTreeMap<(TabId, i32), String>;

thread_local! {
    /// The last web address of each frame.
    static LAST: RefCell<Addresses> = RefCell::default();
    /// Those that have since moved to an address with no site. They are few, and they are stored.
    static MOVED: RefCell<Addresses> = RefCell::default();
}

pub async fn start() -> Result<(), Failure> {
    let stored: Vec<_> = Area::Session.get(KEY).await?.unwrap_or_default();
    MOVED.set(stored.into_iter().collect());
    navigation::on("webNavigation.onCommitted", |event| committed(event.tab_id, event.frame_id, event.url));
    chrome::on("tabs.onRemoved", |args| {
        let closed = args.get(0);
        for addresses in [&LAST, &MOVED] {
            addresses.with_borrow_mut(|all| all.retain(|(tab, _), _| Some(*tab) != closed));
        }
    });
    spawn_local(async {
        for tab in chrome::tabs::all().await.unwrap_or_default() {
            let frames = navigation::frames(tab.id).await.unwrap_or_default();
            for frame in frames.into_iter().filter(|frame| frame.frame_id != TOP) {
                committed(tab.id, frame.frame_id, frame.url);
            }
        }
    });
    Ok(())
}

fn committed(tab: TabId, frame: i32, url: String) {
    if frame == TOP {
        // The old page's frames may come back from the cache, but then they commit again.
        LAST.with_borrow_mut(|all| all.retain(|(other, _), _| *other != tab));
    } else if url.starts_with("http") {
        LAST.with_borrow_mut(|all| all.insert((tab, frame), url));
    } else if let Some(last) = LAST.with_borrow_mut(|all| all.remove(&(tab, frame))) {
        MOVED.with_borrow_mut(|all| {
            all.insert((tab, frame), last);
            drop(Area::Session.set(KEY, json!(Vec::from_iter(all))));
        });
    }
}

/// The site that a frame with no address of its own showed last, if it ever showed one.
pub fn of(tab: TabId, frame: &Frame) -> Option<Site> {
    let key = (tab, frame.frame_id);
    [&LAST, &MOVED].into_iter().find_map(|addresses| addresses.with_borrow(|all| Site::parse(all.get(&key)?).ok()))
}
