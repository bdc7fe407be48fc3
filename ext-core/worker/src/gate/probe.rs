//! Talking to the probe in a permit's document.

use futures::{FutureExt, future::try_join};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tablatch_protocol::{Code, Error};

use super::{
    Permit,
    line::Line,
    permit::{RELOAD, crashed, no_document, replaced},
};
use crate::{
    Result,
    chrome::{Failure, Json},
};

/// The probe shares a process with the page, so nothing in its answer is trusted to raise a level.
#[derive(Deserialize)]
struct Answer {
    href: String,
    /// The operation did not run, because the path was not the one that it was allowed for.
    #[serde(default)]
    moved: bool,
    #[serde(default)]
    value: Json,
    error: Option<Error>,
}

impl Permit {
    /// Runs one of the probe's operations in this document, injecting the probe on first use.
    pub async fn probe<R: DeserializeOwned>(&self, op: &str, args: Value) -> Result<R> {
        let value = self.exchange(op, args).boxed_local().await?;
        value.parse().ok_or_else(|| malformed(op))
    }

    async fn exchange(&self, op: &str, args: Value) -> Result<Json> {
        if self.document().is_empty() {
            return Err(no_document());
        }
        self.check()?;
        let mut message = json!({ "op": op, "deadline": self.call().caller.deadline });
        message["args"] = args;
        let mut address = self.url().to_owned();
        let failure = loop {
            let line = match Line::to(self.tab(), self.document()).await {
                Ok(line) => line,
                Err(failure) => break failure,
            };
            self.check_address(&address)?;
            message["address"] = address.into();
            let answer: Answer = match line.ask(message.clone()).await {
                Ok(answer) => answer.parse().ok_or_else(|| malformed(op))?,
                Err(failure) => break failure,
            };
            if !answer.moved {
                self.check_address(&answer.href)?;
                return answer.error.map_or(Ok(answer.value), |error| Err(distrust(error)));
            }
            address = answer.href;
        };
        Err(self.explain(&failure).await)
    }

    /// Says what kind of page cannot be reached.
    async fn explain(&self, failure: &Failure) -> Error {
        if let Err(error) = try_join(self.is_present(), self.is_alive()).await {
            return error;
        }
        if self.0.frame.error_occurred || failure.says("error page") {
            Error::new(Code::PageError, "the page failed to load, and the browser shows its error page").hint(RELOAD)
        } else if failure.says("closed") {
            replaced()
        } else if failure.says("annot access") || failure.says("cannot be scripted") {
            Error::new(Code::PageError, "the browser does not let extensions into this page")
        } else {
            crashed()
        }
    }
}

fn malformed(op: &str) -> Error {
    Error::new(Code::PageError, format!("the page gave a malformed answer to {op}"))
}

/// Keeps the probe from posing as the gate, or from writing lines of its own.
fn distrust(error: Error) -> Error {
    let code = if error.code.is_refusal() { Code::PageError } else { error.code };
    let message = error.message.chars().take(300).map(|c| if c.is_control() { ' ' } else { c });
    let error = Error::new(code, String::from_iter(message));
    if code == Code::StaleRef { error.hint("take a new snapshot") } else { error }
}
