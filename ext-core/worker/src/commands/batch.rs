//! `batch`: several commands in one call, each through the gate by itself.

use std::rc::Rc;

use serde_json::{Value, json};
use tablatch_protocol::{
    Code, Command, Envelope, Error, Reply,
    commands::{Batch, Wait},
    values::{Expect, Step},
};

use crate::{Result, audit, call::Call, dispatch::supervise, gate, time};

const MAX_STEPS: usize = 100;
/// How long an expectation may take to come true, after its step has settled.
const EXPECT_MS: u64 = 3_000;

/// A step that has been run, and the calls that it took.
struct Ran {
    method: &'static str,
    calls: Vec<Rc<Call>>,
    reply: Reply,
}

pub async fn run(batch: &Rc<Call>, Batch { steps, tab }: Batch) -> Envelope {
    let total = steps.len();
    let prepare = async {
        let steps = parse(steps)?;
        if let Some(name) = tab {
            super::choose_tab(batch, &name).await?;
        }
        Ok::<_, Error>(steps)
    };
    let steps = match prepare.await {
        Ok(steps) => steps,
        Err(error) => return error.into(),
    };
    let (mut ran, mut failure) = (Vec::new(), None);
    for (command, expect) in steps {
        let (number, method) = (ran.len() + 1, command.name());
        if let Err(error) = step(batch, command, expect, &mut ran).await {
            let message = format!("step {number} of {total} ({method}): {}", error.message);
            failure = Some(Error { message, ..error });
            break;
        }
    }
    report(ran, total, failure)
}

/// Every step is checked before the first one runs.
fn parse(steps: Vec<Step>) -> Result<Vec<(Command, Option<Expect>)>> {
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        let code = if steps.is_empty() { Code::BadRequest } else { Code::TooLarge };
        return Err(Error::new(code, format!("a batch takes 1 to {MAX_STEPS} steps, not {}", steps.len())));
    }
    let parse = |(index, step): (usize, Step)| {
        let bad = |cause| Err(Error::new(Code::BadRequest, cause));
        let command = match (Command::parse(&step.method, step.params.as_deref()), &step.expect) {
            (Ok(Command::Batch(_)), _) => bad("a batch cannot hold a batch"),
            (Ok(_), Some(Expect { text: None, url: None, target: None })) => bad("expect needs text, url or target"),
            (command, _) => command,
        };
        let number =
            |error: Error| Error { message: format!("step {}: {}; no step ran", index + 1, error.message), ..error };
        Ok((command.map_err(number)?, step.expect))
    };
    steps.into_iter().enumerate().map(parse).collect()
}

async fn step(batch: &Call, command: Command, expect: Option<Expect>, ran: &mut Vec<Ran>) -> Result<()> {
    let method = command.name();
    let call = Call::new(batch.caller.clone(), method);
    let result = supervise(&call, super::run(&call, command)).await;
    audit::command(&call, result.as_ref().err().map(|error| error.code));
    let mut step = Ran { method, calls: vec![call], reply: result? };
    let mut outcome = Ok(());
    if let Some(Expect { text, url, target }) = expect {
        let unmet = unmet([("text", text.as_deref()), ("url", url.as_deref()), ("target", target.as_deref())]);
        let tab = step.reply.data.get("tab").and_then(Value::as_str).map(str::to_owned);
        let wait = Command::Wait(Wait { target, text, url, load: None, gone: false, tab });
        let call = Call::new(batch.caller.clone(), wait.name());
        let give_up = async {
            call.sleep(EXPECT_MS).await;
            Err(unmet)
        };
        outcome = supervise(&call, time::race(super::run(&call, wait), give_up)).await.map(drop);
        audit::command(&call, outcome.as_ref().err().map(|error| error.code));
        step.calls.push(call);
    }
    ran.push(step);
    outcome
}

fn unmet(wanted: [(&str, Option<&str>); 3]) -> Error {
    let wanted =
        wanted.iter().filter_map(|(kind, value)| Some(format!("{kind} {}", tablatch_page::quote((*value)?, 80))));
    let wanted = Vec::from_iter(wanted).join(" with ");
    Error::new(Code::ExpectationFailed, format!("it ran, but the expected {wanted} did not appear"))
}

fn report(ran: Vec<Ran>, total: usize, failure: Option<Error>) -> Envelope {
    let (mut lines, mut rows, mut last_tab) = (Vec::new(), Vec::new(), None);
    for (index, Ran { method, calls, mut reply }) in ran.into_iter().enumerate() {
        // What an early step read is held here for a while, and the person may have withdrawn it since.
        if calls.iter().any(|call| gate::still_allowed(call).is_err()) {
            reply = Reply::new("done; its reply is withheld, because access was withdrawn");
        }
        let tab = reply.data.get("tab").and_then(Value::as_str).map(|tab| format!("{tab}\n"));
        let repeated = tab.as_deref().filter(|_| tab == last_tab).and_then(|tab| reply.text.strip_prefix(tab));
        lines.push(format!("{}. {}", index + 1, repeated.unwrap_or(&reply.text)));
        last_tab = tab;
        rows.push(json!({ "method": method, "text": reply.text, "data": reply.data }));
    }
    let count = rows.len();
    if let Some(error) = &failure {
        lines.push(format!("{error}\n{count} of {total} steps ran"));
    }
    let Reply { text, data } = Reply::new(lines.join("\n")).with("ran", count).with("steps", rows);
    Envelope { ok: failure.is_none(), text, data: Some(data), error: failure }
}
