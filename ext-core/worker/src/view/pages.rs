//! Long answers in pages. The rest is kept, so that paging gives each line once even if the page changes.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use serde_json::{Value, json};
use tablatch_page::{
    fence,
    layout::{self, Shown, Size},
    outline::{Line, Options},
};
use tablatch_protocol::{Code, Error, Reply};

use super::{Reading, refs};
use crate::{
    Result,
    gate::{Child, Permit},
    ids,
};

const MOST_KEPT: usize = 200;
const MOST_KEPT_BYTES: usize = 32_000_000;

pub enum Body {
    /// With the room that a page of them has.
    Lines(Vec<Line>, Size),
    Text(String),
    /// All that a default snapshot did not show. It is collected only if it is asked for.
    Unseen(Shown, Options),
}

struct Kept {
    id: u64,
    body: Body,
    bytes: usize,
    /// Each document that it came from, and the path that it was judged by.
    sources: Vec<(String, String)>,
}

thread_local! {
    static KEPT: RefCell<VecDeque<Rc<Kept>>> = RefCell::default();
}

fn source(permit: &Permit) -> (String, String) {
    (permit.document().to_owned(), permit.url().split(['?', '#']).next().unwrap_or_default().to_owned())
}

fn hold(reading: &Reading, body: Body) -> Rc<Kept> {
    let bytes = match &body {
        Body::Lines(lines, _) => lines.iter().map(|line| size_of::<Line>() + line.text.len()).sum(),
        Body::Text(text) => text.len(),
        Body::Unseen(..) => 0,
    };
    Rc::new(Kept { id: ids::next_ref(), body, bytes, sources: reading.permits.iter().map(source).collect() })
}

/// The value of `after` that goes on from `offset`.
fn cursor(kept: &Rc<Kept>, offset: usize) -> String {
    KEPT.with_borrow_mut(|all| {
        all.retain(|other| other.id != kept.id);
        while all.len() >= MOST_KEPT
            || (!all.is_empty() && all.iter().map(|other| other.bytes).sum::<usize>() + kept.bytes > MOST_KEPT_BYTES)
        {
            all.pop_front();
        }
        all.push_back(kept.clone());
    });
    format!("c{}-{offset}", kept.id)
}

/// The value of `after` that gives all of `body`.
pub(super) fn keep(reading: &Reading, body: Body) -> String {
    cursor(&hold(reading, body), 0)
}

/// Lines in a fence, with their refs also in `data`.
pub(super) fn reply(lines: &[Line]) -> Reply {
    let refs = lines.iter().filter_map(|line| {
        let (number, (role, name)) = (refs::number(line.handle?), line.role_and_name());
        Some(json!({ "ref": format!("e{number}"), "role": role, "name": name }))
    });
    let refs = Value::Array(refs.collect());
    Reply::new(fence(&layout::print(lines, refs::number))).with("refs", refs)
}

pub fn first_page(reading: &Reading, body: Body) -> Reply {
    page(&hold(reading, body), 0).unwrap_or_default()
}

fn page(kept: &Rc<Kept>, offset: usize) -> Option<Reply> {
    let (mut reply, end, all, unit) = match &kept.body {
        Body::Lines(lines, room) => {
            let end = offset + layout::fitting(lines.get(offset..)?, *room);
            (reply(&lines[offset..end]), end, lines.len(), "lines")
        }
        Body::Text(text) => {
            let end = offset + layout::fitting_text(text.get(offset..)?, Size::PAGE);
            let content = &text[offset..end];
            (Reply::new(fence(content)).with("content", content), end, text.len(), "bytes")
        }
        Body::Unseen(..) => return None,
    };
    if end < all {
        let after = cursor(kept, end);
        reply.text += &format!("\n{} more {unit}: continue with after={after}", all - end);
        reply = reply.with("after", after);
    }
    Some(reply)
}

/// Goes on from a cursor, if all that it came from is still there and may still be read.
pub async fn page_after(permit: &Permit, after: &str) -> Result<Reply> {
    let again = "call again without after";
    let stale = || {
        Error::new(
            Code::StaleRef,
            "after belongs to another tab, or to a page that has moved on or may no longer be read",
        )
        .hint(again)
    };
    let parse = || {
        after
            .trim()
            .strip_prefix('c')?
            .split_once('-')
            .and_then(|(id, offset)| Some((id.parse::<u64>().ok()?, offset.parse().ok()?)))
    };
    let malformed = || Error::new(Code::BadRequest, "after is not a value that a reply gave").hint(again);
    let (id, offset) = parse().ok_or_else(malformed)?;
    let kept = KEPT.with_borrow(|all| all.iter().find(|kept| kept.id == id).cloned()).ok_or_else(stale)?;
    let mut readable = vec![source(permit)];
    if kept.sources != readable {
        readable.extend(permit.descendants().await?.iter().filter_map(|child| match child {
            Child::Readable(child) => Some(source(child)),
            Child::Closed(_) => None,
        }));
    }
    permit.check()?;
    match &kept.body {
        Body::Unseen(shown, options) if kept.sources.first() == readable.first() => {
            let reading = Reading::of(permit, json!({})).await?;
            let lines = layout::rest(reading.lines(&reading.tree(), *options), shown.clone());
            let mut reply = first_page(&reading, Body::Lines(lines, Size::PAGE));
            reply.text += &reading.remarks(false);
            Ok(reply)
        }
        _ if kept.sources.iter().all(|source| readable.contains(source)) => page(&kept, offset).ok_or_else(malformed),
        _ => Err(stale()),
    }
}
