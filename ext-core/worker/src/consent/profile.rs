//! This browser profile's lasting id and name.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tablatch_policy::one_line;
use tablatch_protocol::link::ToRelay;

use crate::{agents, chrome::storage::Area, link};

const KEY: &str = "profile";

#[derive(Default, Serialize, Deserialize)]
struct Profile {
    id: String,
    name: String,
    /// An agent has called at some time.
    used: bool,
}

thread_local! {
    static PROFILE: RefCell<Profile> = RefCell::default();
}

pub async fn start() {
    if let Ok(Some(profile)) = Area::Local.get(KEY).await {
        return PROFILE.set(profile);
    }
    let id = link::random_hex::<8>();
    PROFILE.set(Profile { name: format!("browser-{}", &id[..4]), id, used: false });
    // Should this fail, the next start makes another id, and nothing else is lost.
    let _ = save().await;
}

fn save() -> impl Future<Output = Result<(), crate::chrome::Failure>> {
    PROFILE.with_borrow(|profile| Area::Local.set(KEY, json!(profile)))
}

/// This profile's lasting random id, and its name.
pub fn profile() -> (String, String) {
    PROFILE.with_borrow(|profile| (profile.id.clone(), profile.name.clone()))
}

pub async fn rename(name: &str) -> Result<String, String> {
    let name = one_line(name, 40);
    if name.is_empty() {
        return Err("The browser needs a name.".to_owned());
    }
    PROFILE.with_borrow_mut(|profile| profile.name.clone_from(&name));
    link::send(&ToRelay::Renamed { name: name.clone() });
    save().await.map_err(|failure| format!("The name could not be saved: {failure}"))?;
    Ok(name)
}

/// Whether no agent has ever called. The first time that one has, that is stored.
pub fn is_unused() -> bool {
    if !PROFILE.with_borrow(|profile| profile.used) && !agents::all().is_empty() {
        PROFILE.with_borrow_mut(|profile| profile.used = true);
        drop(save());
    }
    PROFILE.with_borrow(|profile| !profile.used)
}
