//! `eval`: the agent's script in the page's own world.

use serde::Deserialize;
use serde_json::{Value, json};
use tablatch_page::{mask, quote};
use tablatch_protocol::{Code, Error, Reply, commands::Eval};

use super::{bounded, context, known_context};
use crate::{Result, chrome::Json, commands::act, debugger::Session, gate::Permit};

const MAX_CODE_BYTES: usize = 1 << 20;
const MAX_PEEK_BYTES: usize = 500;
const PEEK_MS: u64 = 100;
const MAX_VALUE_CHARS: usize = 20_000;

/// Runs in the page on the value of an `eval`, so that a huge one is cut before it is sent.
const DESCRIBE: &str = include_str!("../../../../../manifest/page/describe.js");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: Remote,
    exception_details: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote {
    r#type: String,
    object_id: Option<String>,
    value: Option<Value>,
    description: Option<String>,
}

impl Remote {
    fn into_reply(self) -> Reply {
        let json = match (self.value, self.description) {
            (Some(value), _) => value.to_string(),
            (None, Some(description)) => description,
            (None, None) if self.r#type == "object" => "null".to_owned(),
            (None, None) => "undefined".to_owned(),
        };
        bounded(&json, MAX_VALUE_CHARS, "value")
    }
}

/// Answers an `eval` that only reads, such as `document.title`, which needs no hold and has no
/// effects to wait for. V8 gives up before the first side effect, so trying changes nothing.
pub async fn peek(permit: &Permit, code: &str) -> Option<Reply> {
    if code.len() > MAX_PEEK_BYTES {
        return None;
    }
    let session = permit.debugger().await.ok()?;
    let context = match known_context(permit) {
        Some(context) => context,
        None => context(permit, &session).await.ok()?,
    };
    let params = json!({
        "expression": code, "uniqueContextId": context, "objectGroup": "peek",
        "throwOnSideEffect": true, "timeout": PEEK_MS, "silent": true,
    });
    let value = thrown(session.send("Runtime.evaluate", params).await.ok()?).ok()?;
    if value.object_id.is_some() {
        // Describing an object runs its getters.
        drop(session.send::<Json>("Runtime.releaseObjectGroup", json!({ "objectGroup": "peek" })));
        return None;
    }
    Some(value.into_reply())
}

pub async fn eval(permit: &Permit, Eval { code, .. }: Eval) -> Result<Reply> {
    if code.len() > MAX_CODE_BYTES {
        return Err(Error::new(Code::TooLarge, "code is longer than 1 MB"));
    }
    let session = permit.debugger().await?;
    let mut value = None;
    let work = async {
        value = Some(evaluate(permit, &session, &code).await?);
        Ok("ran".to_owned())
    };
    let mut reply = act::with_effects(permit, work).await?;
    if let Some(value) = value {
        reply.text = format!("{}\n{}", value.text, reply.text);
        reply.data.extend(value.data);
    }
    Ok(reply)
}

async fn evaluate(permit: &Permit, session: &Session, code: &str) -> Result<Reply> {
    let context = context(permit, session).await?;
    let call = permit.call();
    let group = format!("eval-{}", call.serial);
    let run = async |expression: &str| {
        // `timeout` ends a script that never yields, so that the tab does not stay frozen.
        let params = json!({
            "expression": expression, "uniqueContextId": context, "objectGroup": group, "replMode": true,
            "awaitPromise": true, "timeout": call.remaining_ms(),
        });
        thrown(session.send("Runtime.evaluate", params).await?)
    };
    let mut value = match run(code).await {
        // The parser rejected it, so none of it has run.
        Err(error) if error.message.contains("threw \"SyntaxError: Illegal return statement") => {
            run(&format!("(async () => {{\n{code}\n}})()")).await
        }
        other => other,
    }?;
    if let Some(object) = value.object_id.take() {
        let params = json!({
            "objectId": object, "functionDeclaration": DESCRIBE, "arguments": [{ "value": MAX_VALUE_CHARS }],
            "awaitPromise": true, "returnByValue": true,
        });
        let described = session.send("Runtime.callFunctionOn", params).await;
        drop(session.send::<Json>("Runtime.releaseObjectGroup", json!({ "objectGroup": group })));
        value.description = thrown(described?)?.value.and_then(|json| json.as_str().map(str::to_owned));
        (value.value, value.r#type) = (None, String::new());
    }
    Ok(value.into_reply())
}

fn thrown(Evaluated { result, exception_details }: Evaluated) -> Result<Remote> {
    let Some(details) = exception_details else {
        return Ok(result);
    };
    let exception = &details["exception"];
    let cause = exception["description"].as_str().map_or_else(|| exception["value"].to_string(), str::to_owned);
    Err(Error::new(Code::PageError, format!("the script threw {}", quote(&mask::text(&cause), 600))))
}
