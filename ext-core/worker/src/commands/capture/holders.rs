//! Makes sure that a frame's element holds the document that it is thought to.
//!
//! A frame is matched to its element by a message, which the page can catch and repeat from a
//! decoy. That only misplaces a snapshot's lines, but it would leave the decoy uncovered.

use serde_json::json;
use tablatch_policy::Site;

use crate::{gate::Permit, link::random_hex};

pub enum Proof {
    /// The parent reached into the element and found the document.
    Direct,
    /// The element holds a document of this origin. Another of them could have passed the key on.
    Origin(String),
}

impl Proof {
    /// Whether it stands beside these readable frames, whose own contents are not covered.
    pub fn holds_beside(&self, uncovered: &[&Permit]) -> bool {
        let Self::Origin(origin) = self else {
            return true;
        };
        let is_other = |frame: &&Permit| Site::parse(origin).is_ok_and(|site| !site.same_origin(&frame.place().site));
        uncovered.iter().all(is_other)
    }
}

/// Sends a fresh key from the element `node` to `frame`. The browser delivers it to no other origin.
pub async fn prove(frame: &Permit, node: u32) -> Option<Proof> {
    let key = random_hex::<16>();
    let origin: String = frame.probe("expect", json!({ "key": key })).await.ok()?;
    let greeting = json!({ "key": key, "node": node, "origin": origin });
    if let Some(found) = frame.parent()?.probe::<Option<bool>>("greet", greeting).await.ok()? {
        return found.then_some(Proof::Direct);
    }
    let arrived: bool = frame.probe("greeted", json!({ "key": key })).await.ok()?;
    arrived.then_some(Proof::Origin(origin))
}
