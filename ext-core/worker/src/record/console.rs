//! The `console` command.

use futures::future::join_all;
use serde_json::json;
use tablatch_protocol::{Reply, commands, values::Severity};
use tablatch_record::{
    cdp,
    console::{Logged, Message, Object},
};

use super::{began, catch_up, number, showing};
use crate::{Result, debugger::Session, gate::Permit, time};

/// How deep into a logged object a reply goes, and how many objects it opens at each depth.
const MAX_DEPTH: usize = 4;
const MAX_OPENED: usize = 60;
/// A busy page's objects are shown as they were previewed.
const OPENING_MS: u64 = 1_000;

pub async fn console(permit: &Permit, params: commands::Console) -> Result<Reply> {
    let after = number("after", params.after.as_ref())?;
    let least = params.level.unwrap_or(Severity::Debug);
    let agent = permit.call().agent();
    let session = catch_up(permit).await?;
    let (mut page, newest) = showing(permit, |recorder, judge| {
        let newest = recorder.console.last_id();
        // A number from before the worker restarted can lie past the end.
        let after = after.map(|after| if after > newest { 0 } else { after });
        (recorder.console.page(agent, least, after, judge), newest)
    });
    time::within(OPENING_MS, open_objects(&session, &mut page.messages)).await;
    let (mut lines, data, last) = showing(permit, |recorder, judge| {
        let (lines, data) = page.render(&recorder.network, judge);
        let cut = page.messages.last().filter(|_| page.rest > 0);
        let last = cut.map_or(newest, |message| message.id);
        recorder.console.shown(agent, least, last);
        (lines, data, last)
    });
    let (since, began) = began(permit);
    if lines.is_empty() {
        lines.push("no new messages".to_owned());
    }
    if page.overflowed {
        lines.insert(0, "(some earlier messages were dropped for room)".to_owned());
    }
    if page.rest > 0 {
        lines.push(format!("{} more; continue with after={last}", page.rest));
    }
    lines.push(format!("({since})"));
    Ok(Reply::new(lines.join("\n"))
        .with("messages", data)
        .with("began", began)
        .with("last", last)
        .with("after", (page.rest > 0).then_some(last)))
}

/// Fetches the members that previews left out, one depth at a time.
async fn open_objects(debugger: &Session, messages: &mut [Message]) {
    let mut objects: Vec<(Option<&str>, &mut Object)> = Vec::new();
    for Message { session, parts, .. } in messages {
        let logged = parts.iter_mut().filter_map(Logged::object);
        objects.extend(logged.map(|object| (session.as_deref(), object)));
    }
    for _ in 1..MAX_DEPTH {
        objects.retain(|(_, object)| object.wants().is_some());
        objects.truncate(MAX_OPENED);
        let asked = objects.iter().map(|(session, object)| {
            let query = json!({ "objectId": object.wants(), "ownProperties": true, "generatePreview": true });
            debugger.send_to::<cdp::Properties>(*session, "Runtime.getProperties", query)
        });
        let answers = join_all(asked).await;
        for ((session, object), answer) in std::mem::take(&mut objects).into_iter().zip(answers) {
            // The object is gone once its document is.
            answer.into_iter().for_each(|members| object.fill(members));
            objects.extend(object.inner().map(|inner| (session, inner)));
        }
    }
}
