//! The `audit` command.

use std::{fmt::Write, rc::Rc};

use serde_json::{Value, json};
use tablatch_audit::{Entry, Fault, Filter, Kind, Verified, Verifier, timestamp};
use tablatch_page::quote;
use tablatch_policy::{Place, Site};
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use super::{
    PAGE,
    delivery::{self, Files},
    search, trouble, writer,
};
use crate::{Result, call::Call, chrome, consent, gate, time};

const DEFAULT_LINES: u32 = 20;
const MAX_LINES: u32 = 10_000;

pub async fn show(call: &Rc<Call>, params: commands::Audit) -> Result<Reply> {
    if params.verify {
        return verify().await;
    }
    let last = params.last.unwrap_or(DEFAULT_LINES);
    if last > MAX_LINES {
        let message = format!("last is at most {MAX_LINES}");
        return Err(Error::new(Code::BadRequest, message).hint("the audit files hold every line"));
    }
    let filter = Filter { kind: params.denied.then_some(Kind::Refusal), limit: last as usize, ..Filter::default() };
    let mut entries = search(filter).await;
    entries.reverse();
    hide_sites(call, &mut entries).await?;
    let mut lines: Vec<_> = entries.iter().map(line).collect();
    if lines.is_empty() {
        let what = if params.denied { "refusals" } else { "lines" };
        lines.push(format!("no {what}"));
    }
    lines.extend(trouble());
    Ok(Reply::new(lines.join("\n")).with("lines", Vec::from_iter(entries.iter().map(data))))
}

/// Leaves only the sites that the agent supplied or may read now.
async fn hide_sites(call: &Call, entries: &mut [Entry]) -> Result<()> {
    let tabs = chrome::tabs::all().await?;
    let shared: Vec<_> = tabs
        .iter()
        .filter(|tab| gate::level_of(call, tab) >= Level::Read)
        .filter_map(|tab| Site::parse(&tab.url).ok())
        .collect();
    let is_readable = |site: Site| {
        shared.iter().any(|other| other.same_origin(&site))
            || consent::level(call, &Place::anywhere(site)) >= Level::Read
    };
    for entry in entries {
        let Some(site) = &entry.site else { continue };
        if entry.kind == Kind::Change || !Site::parse(site).is_ok_and(is_readable) {
            entry.decided_by.take_if(|_| !entry.supplied);
            entry.site.take_if(|_| !entry.supplied);
        }
    }
    Ok(())
}

fn line(entry: &Entry) -> String {
    let mut line = format!("{} {:.19}Z ", entry.n, timestamp(entry.time));
    if entry.kind == Kind::Change {
        return line + "change: " + &entry.method;
    }
    let _ = write!(line, "{} {}", quote(&entry.agent, 64), entry.method);
    line.extend(entry.site.iter().flat_map(|site| [" ", site]));
    let _ = write!(line, " {} {} ms", entry.outcome, entry.ms);
    line.extend(entry.decided_by.iter().flat_map(|why| [" (", why, ")"]));
    if entry.count > 1 {
        let _ = write!(line, " ×{}", entry.count);
    }
    line
}

fn data(entry: &Entry) -> Value {
    json!({
        "n": entry.n,
        "time": timestamp(entry.time),
        "kind": entry.kind,
        "agent": entry.agent,
        "method": entry.method,
        "site": entry.site,
        "outcome": entry.outcome,
        "decided_by": entry.decided_by,
        "ms": entry.ms,
        "count": entry.count,
    })
}

async fn verify() -> Result<Reply> {
    let unable = || {
        let cause = trouble().unwrap_or_else(|| "the relay did not answer".to_owned());
        Error::new(Code::Internal, format!("nothing was verified; {cause}"))
    };
    let tampered = |fault: Fault| {
        Error::new(Code::ExpectationFailed, format!("the audit trail does not verify: {fault}"))
            .hint("the activity log in Tablatch's popup shows the extension's own copy")
    };
    writer::flush().await;
    let files = Files::take().await;
    files.catch_up().await;
    let (store, head) = writer::stored().ok_or_else(unable)?;
    let delivered = delivery::delivered();
    let mut verifier = Verifier::new(&consent::profile().0, time::now());
    let mut next = 1;
    while let lines @ [.., last] = &store.lines(next, head.n, PAGE).await?[..] {
        for line in lines {
            verifier.know(line, line.entry.n <= delivered).map_err(tampered)?;
        }
        next = last.entry.n + 1;
    }
    let mut after = String::new();
    while let Some(file) = files.next(&after).await.ok_or_else(unable)? {
        verifier.check(&file.name, &file.text).map_err(tampered)?;
        after = file.name;
    }
    let Verified { lines, files } = verifier.finish(&head).map_err(tampered)?;
    let plural = if files == 1 { "" } else { "s" };
    let mut text = format!("verified: {lines} lines in {files} file{plural} match the chain");
    text.extend(trouble().map(|trouble| format!("\n{trouble}")));
    Ok(Reply::new(text).with("verified", true).with("lines", lines).with("files", files))
}
