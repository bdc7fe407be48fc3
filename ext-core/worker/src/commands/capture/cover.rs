//! Keeps secret fields and unreadable frames out of a capture.
//!
//! Boxes drawn afterwards would miss whatever moved, so the elements themselves are restyled
//! while the browser captures. The capture is kept only if nothing could have slipped out.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join, join_all},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tablatch_policy::{Place, Site};
use tablatch_protocol::{Code, Error, Level};

use super::holders;
use crate::{
    Result,
    chrome::{self, Listener},
    commands::heading,
    consent,
    gate::{self, Child, Permit},
    signal::Finally,
    tabs::TabId,
    time, view,
};

const ATTEMPTS: usize = 3;
const MAX_STYLED: usize = 2_000;

thread_local! {
    /// The documents that have the style sheet.
    static STYLED: RefCell<BTreeSet<String>> = RefCell::default();
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Medium {
    Screen,
    Print,
}

/// A frame has got a new document or a new address.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Move {
    tab_id: TabId,
    document_id: String,
    parent_document_id: Option<String>,
    url: String,
}

/// Runs `capture` under cover. Also says how many elements were covered.
pub async fn covered<T>(permit: &Permit, medium: Medium, capture: impl AsyncFn() -> Result<T>) -> Result<(T, usize)> {
    let (tab, is_tidy) = (permit.tab(), Rc::new(Cell::new(false)));
    let was_tidied = is_tidy.clone();
    // A call that is stopped has no permit left to take its covers off with.
    let _tidy = Finally::new(move || {
        if !was_tidied.get() {
            gate::undo(tab, None, "cover");
        }
    });
    for _ in 0..ATTEMPTS {
        let (moves, _listeners) = watch(tab);
        let Covered { shown, is_partial } = cover(permit, medium).await?;
        let captured = capture().await;
        heading::prepare(permit.call(), tab);
        let counts = join_all(shown.iter().map(uncover)).await;
        if let Some(count) = counts.into_iter().sum::<Option<usize>>()
            && moves.borrow().iter().all(|moved| is_harmless(moved, &shown))
        {
            is_tidy.set(!is_partial);
            return Ok((captured?, count));
        }
        permit.verify().await?;
    }
    Err(Error::new(
        Code::PageError,
        "the capture was dropped: the page kept changing its frames or lifting the masks over what must stay hidden",
    )
    .hint("try again when the page is still, or use snapshot"))
}

fn watch(tab: TabId) -> (Rc<RefCell<Vec<Move>>>, [Listener; 2]) {
    let moves = Rc::<RefCell<Vec<Move>>>::default();
    let events = ["webNavigation.onCommitted", "webNavigation.onHistoryStateUpdated"];
    let listeners = events.map(|event| {
        let moves = moves.clone();
        chrome::listen(event, move |args| {
            let moved = args.get(0).filter(|moved: &Move| moved.tab_id == tab);
            moves.borrow_mut().extend(moved);
        })
    });
    (moves, listeners)
}

fn is_harmless(moved: &Move, shown: &[Permit]) -> bool {
    let showing = |document: &str| shown.iter().find(|permit| permit.document() == document);
    if let Some(permit) = showing(&moved.document_id) {
        let place = permit.place().clone();
        let place = Site::parse(&moved.url).map_or(place.clone(), |site| Place { site, ..place });
        return consent::level(permit.call(), &place) >= Level::Read;
    }
    // What happens inside a covered frame does not show.
    let parent = moved.parent_document_id.as_deref();
    parent.is_some_and(|parent| showing(parent).is_none())
}

#[derive(Default)]
struct Covered {
    /// The documents that the capture shows.
    shown: Vec<Permit>,
    /// A readable frame could not vouch for its own cover, and is hidden whole.
    is_partial: bool,
}

/// Covers a document's readable frames, and then the document itself.
fn cover(permit: &Permit, medium: Medium) -> LocalBoxFuture<'_, Result<Covered>> {
    async move {
        let (frames, children) = join(view::readable_frames(permit), permit.children()).await;
        let (frames, children) = (frames?, children?);
        let inner = frames.iter().map(async |(node, frame)| {
            let both = join(cover(frame, medium), holders::prove(frame, *node));
            let (inner, proof) = time::within(view::PATIENCE_MS, both).await?;
            Some((*node, inner.ok().filter(|it| !it.shown.is_empty())?, proof?))
        });
        let (inner, styled) = join(join_all(inner), style(permit)).await;
        let mut inner: Vec<_> = inner.into_iter().flatten().collect();
        let is_covered = |frame: &Permit| {
            let mut shown = inner.iter().flat_map(|(_, inner, _)| &inner.shown);
            shown.any(|it| it.document() == frame.document())
        };
        let uncovered = children.iter().filter_map(|child| match child {
            Child::Readable(frame) if !is_covered(frame) => Some(frame),
            _ => None,
        });
        let uncovered: Vec<_> = uncovered.collect();
        inner.retain(|(.., proof)| proof.holds_beside(&uncovered));
        let (mut all, mut open) = (Covered::default(), Vec::new());
        all.is_partial = !uncovered.is_empty();
        for (node, inner, _) in inner {
            open.push(node);
            all.shown.extend(inner.shown);
            all.is_partial |= inner.is_partial;
        }
        let ms = permit.call().remaining_ms();
        let is_drawn: bool = permit.probe("cover", json!({ "open": open, "ms": ms, "medium": medium })).await?;
        styled?;
        all.shown.push(permit.clone());
        if !is_drawn {
            (all.shown, all.is_partial) = (Vec::new(), true);
        }
        Ok(all)
    }
    .boxed_local()
}

async fn style(permit: &Permit) -> Result<()> {
    let document = permit.document();
    if STYLED.with_borrow(|styled| styled.contains(document)) {
        return Ok(());
    }
    permit.check()?;
    let target = json!({ "tabId": permit.tab(), "documentIds": [document] });
    let sheet = json!([{ "target": target, "origin": "USER", "css": include_str!("cover.css") }]);
    chrome::run("scripting.insertCSS", sheet).await?;
    STYLED.with_borrow_mut(|styled| {
        if styled.len() >= MAX_STYLED {
            styled.clear();
        }
        styled.insert(document.to_owned());
    });
    Ok(())
}

/// How many elements the document covered; `None` if the cover did not hold or the document has gone.
async fn uncover(permit: &Permit) -> Option<usize> {
    let count = time::within(view::PATIENCE_MS, permit.probe("uncover", json!({})));
    let (count, verified) = join(count, permit.verify()).await;
    verified.and(count?).ok()?
}
