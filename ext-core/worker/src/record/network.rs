//! The `network` command.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tablatch_page::{clip, fence, quote};
use tablatch_protocol::{Code, Error, Level, Reply, commands};
use tablatch_record::{
    cdp,
    network::{Request, mask_body},
};

use super::{began, catch_up, number, showing};
use crate::{Result, debugger::Session, gate::Permit, time};

const MAX_BODY_CHARS: usize = 20_000;
const BODY_MS: u64 = 5_000;

pub async fn network(permit: &Permit, params: commands::Network) -> Result<Reply> {
    let id = number("id", params.id.as_ref())?;
    let session = catch_up(permit).await?;
    match id {
        Some(id) => detail(permit, &session, id).await,
        None => Ok(list(permit, params.filter.as_deref().unwrap_or_default())),
    }
}

fn list(permit: &Permit, filter: &str) -> Reply {
    let (since, began) = began(permit);
    showing(permit, |recorder, judge| {
        let listing = recorder.network.list(filter, judge);
        let mut lines = Vec::new();
        if listing.earlier > 0 {
            let earlier = listing.earlier;
            lines.push(format!("({earlier} earlier ones left out; narrow with filter)"));
        } else if listing.overflowed {
            lines.push("(the oldest requests were dropped for room)".to_owned());
        }
        lines.extend(listing.requests.iter().map(|(_, line)| line.clone()));
        if listing.requests.is_empty() {
            let which = if filter.is_empty() { "" } else { "matching " };
            lines.push(format!("no {which}requests"));
        }
        lines.push(format!("({since}; nothing is known of requests before that)"));
        let data = listing.requests.iter().map(|(it, _)| it.data(judge));
        Reply::new(lines.join("\n")).with("requests", Vec::from_iter(data)).with("began", began)
    })
}

async fn detail(permit: &Permit, session: &Session, id: u64) -> Result<Reply> {
    let found = || {
        showing(permit, |recorder, judge| {
            let request = recorder.network.get(id, judge)?;
            let levels = [request.request_level(judge), request.response_level(judge)];
            Some((request.clone(), levels.map(|level| level == Level::Full)))
        })
        .ok_or_else(|| {
            Error::new(Code::NotFound, format!("no request {id} is kept in this tab")).hint("list them with network")
        })
    };
    let (request, [may_send, may_receive]) = found()?;
    let mut sent = request.body.clone().map(Ok);
    if may_send && request.has_body && sent.is_none() {
        sent = Some(fetch(session, &request, "Network.getRequestPostData").await);
    }
    let mut received = None;
    if may_receive && request.is_finished() {
        received = Some(fetch(session, &request, "Network.getResponseBody").await);
    }
    // The levels are judged again, since they can fall while a body is on its way.
    let (_, [may_send, may_receive]) = found()?;
    let allowed = |may: bool, body: Option<Body>, exists: bool| match body {
        Some(body) if may => Some(body),
        _ => exists.then(|| {
            Err("needs the level full on the site that it came from; request_access can ask for it".to_owned())
        }),
    };
    let sent = allowed(may_send, sent, request.has_body);
    let received = allowed(may_receive, received, request.is_finished());
    Ok(showing(permit, |_, judge| {
        let mut reply = Reply::new(request.line(judge));
        if let Value::Object(data) = request.data(judge) {
            reply.data = data;
        }
        add_side(&mut reply, "request", request.request_headers(judge), sent);
        add_side(&mut reply, "response", request.response_headers(judge), received);
        reply
    }))
}

/// Its text, or why there is none.
type Body = Result<String, String>;

async fn fetch(session: &Session, request: &Request, method: &str) -> Body {
    let query = json!({ "requestId": request.key });
    let asked = session.send_to::<cdp::Body>(request.session.as_deref(), method, query);
    let answer = time::within(BODY_MS, asked).await;
    let answer = answer.ok_or("the page is too busy to give it")?;
    let answer = answer.map_err(|_| "the browser no longer has it")?;
    if !answer.base64_encoded {
        return Ok(answer.body);
    }
    let bytes = BASE64_STANDARD.decode(answer.body).unwrap_or_default();
    String::from_utf8(bytes).map_err(|binary| {
        let length = binary.as_bytes().len();
        format!("{length} bytes that are not text")
    })
}

fn add_side(reply: &mut Reply, side: &str, headers: Option<cdp::Headers>, body: Option<Body>) {
    let Reply { text, data } = reply;
    if let Some(headers) = headers {
        *text += &format!("\n{side} headers:");
        for (name, value) in &headers {
            *text += &format!("\n  {}: {}", name.escape_default(), quote(value, 500));
        }
        data.insert(format!("{side}_headers"), json!(headers));
    }
    match body {
        Some(Ok(body)) => {
            // More is masked than is shown, so that the cut does not fall inside a secret's name.
            let masked = mask_body(clip(&body, 2 * MAX_BODY_CHARS));
            let shown = clip(&masked, MAX_BODY_CHARS);
            *text += &format!("\n{side} body:\n{}", fence(&shown.replace("\r\n", "\n")));
            if shown.len() < masked.len() || clip(&body, 2 * MAX_BODY_CHARS) != body {
                *text += &format!("\n(cut; it has {} bytes in all)", body.len());
            }
            data.insert(format!("{side}_body"), shown.into());
        }
        Some(Err(why)) => *text += &format!("\n{side} body: {why}"),
        None => {}
    }
}
