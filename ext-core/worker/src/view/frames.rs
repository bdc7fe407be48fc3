//! Which element holds which frame. One that is not positively matched counts as unreadable.

use std::{cell::RefCell, collections::BTreeMap};

use futures::future::join_all;
use serde::de::IgnoredAny;
use serde_json::json;
use tablatch_protocol::{Code, Error, Level};

use super::places::Place;
use crate::{
    Result,
    gate::{Child, Permit},
    time,
};

/// How long a frame may take to answer before the rest of the page goes on without it.
pub const PATIENCE_MS: u64 = 4_000;
const MOST_KNOWN: usize = 2_000;

thread_local! {
    /// The element that holds each document. Moving a frame's element reloads it, so this never changes.
    static HOLDERS: RefCell<BTreeMap<String, u32>> = RefCell::default();
}

/// The element in `parent` that holds `child`.
async fn holder(parent: &Permit, child: &Permit) -> Option<u32> {
    if let Some(node) = HOLDERS.with_borrow(|known| known.get(child.document()).copied()) {
        return Some(node);
    }
    let mut key = [0; 16];
    getrandom::fill(&mut key).ok()?;
    let key = json!({ "key": hex::encode(key) });
    parent.probe::<IgnoredAny>("listen", key.clone()).await.ok()?;
    time::within(PATIENCE_MS, child.probe::<IgnoredAny>("announce", key.clone())).await?.ok()?;
    let node = parent.probe::<Option<u32>>("heard", key).await.ok()??;
    HOLDERS.with_borrow_mut(|known| {
        if known.len() >= MOST_KNOWN {
            known.clear();
        }
        known.insert(child.document().to_owned(), node);
    });
    Some(node)
}

/// The readable frames directly in a document, by the element that holds each.
pub async fn readable(permit: &Permit) -> Result<BTreeMap<u32, Permit>> {
    let children = permit.children().await?.into_iter().filter_map(|child| match child {
        Child::Readable(child) => Some(async move { Some((holder(permit, &child).await?, child)) }),
        Child::Closed(_) => None,
    });
    Ok(join_all(children).await.into_iter().flatten().collect())
}

/// Each document around a permit's, with the element that holds the one inside it; innermost first.
pub async fn chain(mut permit: &Permit) -> Result<Vec<(Permit, u32)>> {
    let mut chain = Vec::new();
    while let Some(parent) = permit.parent() {
        let node = holder(parent, permit).await;
        chain.push((
            parent.clone(),
            node.ok_or_else(|| Error::new(Code::StaleRef, "the element's frame is gone").hint("take a new snapshot"))?,
        ));
        permit = parent;
    }
    Ok(chain)
}

/// A permit for the frame in the element `node`. The person is asked if that could help.
pub async fn enter(permit: &Permit, node: u32, level: Level) -> Result<Permit> {
    if let Some(child) = readable(permit).await?.remove(&node) {
        return child.raise(level).await;
    }
    let place: Place = permit.probe("place", json!({ "node": node })).await?;
    let source = place.frame.map(|frame| frame.src).unwrap_or_default();
    let closed = permit.children().await?.into_iter().filter_map(|child| match child {
        Child::Closed(closed) => Some(closed),
        Child::Readable(_) => None,
    });
    let closed: Vec<_> = closed.collect();
    let unknown = || {
        Error::new(Code::Denied, "the frame cannot be read, and its site cannot be told")
            .hint("if you know the site, name it in request_access")
    };
    // A closed frame cannot be asked where it is, so the address that it was opened with has to do.
    let likely =
        closed.iter().find(|frame| frame.has_origin_of(&source)).or(closed.first().filter(|_| closed.len() == 1));
    likely.ok_or_else(unknown)?.request(level).await?;
    readable(permit).await?.remove(&node).ok_or_else(unknown)?.raise(level).await
}
