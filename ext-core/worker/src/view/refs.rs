//! The refs that have been given out. The oldest are forgotten, and are then simply stale.

use std::{cell::RefCell, collections::BTreeMap};

use tablatch_page::{Handle, target};

use crate::{gate::Permit, ids, tabs::TabId};

const MOST_REFS: usize = 100_000;
const MOST_DOCUMENTS: usize = 2_000;

/// Here a handle's `document` is a key of `documents`, not a place in one reading.
#[derive(Default)]
struct Refs {
    handles: BTreeMap<u64, Handle>,
    numbers: BTreeMap<Handle, u64>,
    documents: BTreeMap<usize, (TabId, String)>,
}

thread_local! {
    static REFS: RefCell<Refs> = RefCell::default();
}

/// The number that stands for a permit's document in handles.
pub fn document_key(permit: &Permit) -> usize {
    REFS.with_borrow_mut(|Refs { documents, .. }| {
        if let Some((key, _)) = documents.iter().rev().find(|(_, (_, id))| id == permit.document()) {
            return *key;
        }
        let key = documents.last_key_value().map_or(0, |(last, _)| last + 1);
        documents.insert(key, (permit.tab(), permit.document().to_owned()));
        if documents.len() > MOST_DOCUMENTS {
            documents.pop_first();
        }
        key
    })
}

/// The number in a handle's ref, which is made on first use.
pub fn number(handle: Handle) -> u64 {
    REFS.with_borrow_mut(|Refs { handles, numbers, .. }| {
        let number = *numbers.entry(handle).or_insert_with(ids::next_ref);
        handles.insert(number, handle);
        if handles.len() > MOST_REFS
            && let Some((_, oldest)) = handles.pop_first()
        {
            numbers.remove(&oldest);
        }
        number
    })
}

/// A ref's tab, the browser's id of its document, and its element.
pub fn find(number: u64) -> Option<(TabId, String, Handle)> {
    REFS.with_borrow(|refs| {
        let handle = *refs.handles.get(&number)?;
        let (tab, document) = refs.documents.get(&handle.document)?;
        Some((*tab, document.clone(), handle))
    })
}

/// The element that `target` stands for, if it is a ref in the permit's own document. It may be stale.
pub fn handle_in(permit: &Permit, target: &str) -> Option<Handle> {
    let (_, document, handle) = find(target::reference(target)?)?;
    (document == permit.document()).then_some(handle)
}

pub fn is_ref(target: &str) -> bool {
    target::reference(target).is_some()
}

/// The tab that `target` belongs to, if it is a ref.
pub fn tab_of(target: &str) -> Option<TabId> {
    Some(find(target::reference(target)?)?.0)
}
