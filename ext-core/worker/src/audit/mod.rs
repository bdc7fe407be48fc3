//! The audit trail. An entry is queued, sealed and stored by [`writer`], and only then sent to the
//! relay by [`delivery`].

mod command;
mod delivery;
mod store;
mod writer;

pub use command::show;
use delivery::Answer;
use tablatch_audit::{Entry, Filter, Kind};
use tablatch_protocol::{Code, link::AuditFile};

use crate::{call::Call, time};

/// How many lines are read, stored or sent at a time.
const PAGE: u32 = 1_000;

pub fn start() {
    writer::start();
    delivery::start();
}

/// Records a command that has been answered.
pub fn command(call: &Call, failure: Option<Code>) {
    let trail = call.trail.borrow().clone();
    let refused = failure.is_some_and(Code::is_refusal);
    writer::push(Entry {
        n: 0,
        time: time::now(),
        kind: if refused { Kind::Refusal } else { Kind::Command },
        agent: call.agent().to_owned(),
        method: call.method.to_owned(),
        site: trail.site,
        supplied: trail.named,
        outcome: failure.map_or("ok", Code::name).to_owned(),
        decided_by: trail.decided_by,
        ms: time::now().saturating_sub(call.started),
        count: 1,
    });
}

/// Records a change of permission. Its `site` shows in the popup alone, so `what` must name none.
pub fn change(what: &str, site: Option<&str>) {
    writer::push(Entry {
        time: time::now(),
        kind: Kind::Change,
        method: what.to_owned(),
        site: site.map(str::to_owned),
        outcome: "ok".to_owned(),
        count: 1,
        ..Entry::default()
    });
}

/// The link has come up.
pub fn linked() {
    delivery::answer(None);
    delivery::wake();
}

pub fn stored(through: u64, error: Option<String>) {
    delivery::answer(Some(Answer::Stored { through, error }));
}

pub fn file(file: Option<AuditFile>) {
    delivery::answer(Some(Answer::File(file)));
}

/// Why lines are not being stored, if they are not.
pub fn trouble() -> Option<String> {
    let cause = writer::trouble().or_else(delivery::trouble)?;
    Some(format!("the audit trail is behind: {cause}"))
}

/// The entries that `filter` admits, newest first and with every site.
pub async fn search(filter: Filter) -> Vec<Entry> {
    writer::flush().await;
    let mut found = Vec::new();
    let Some((store, head)) = writer::stored() else {
        return found;
    };
    let mut last = head.n.min(filter.before.unwrap_or(u64::MAX));
    let mut step = filter.limit.min(PAGE as usize - 1) as u64;
    while found.len() < filter.limit {
        let first = last.saturating_sub(step);
        let lines = store.lines(first, last, PAGE).await.unwrap_or_default();
        if lines.is_empty() {
            break;
        }
        let entries = lines.into_iter().rev().map(|line| line.entry);
        found.extend(entries.filter(|entry| filter.admits(entry)));
        (last, step) = (first.saturating_sub(1), u64::from(PAGE) - 1);
    }
    found.truncate(filter.limit);
    found
}
