//! Talking to the probe in a permit's document.

use std::{cell::RefCell, collections::BTreeMap};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tablatch_protocol::{Code, Error};

use super::{
    Permit,
    permit::{no_document, replaced},
};
use crate::{
    Result,
    chrome::{self, Failure, Json},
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

type Injection = Shared<LocalBoxFuture<'static, Result<(), Failure>>>;

thread_local! {
    /// Injections under way, by document, so that two callers do not both inject.
    static INJECTING: RefCell<BTreeMap<String, Injection>> = RefCell::default();
}

impl Permit {
    /// Runs one of the probe's operations in this document, injecting the probe on first use.
    pub async fn probe<R: DeserializeOwned>(&self, op: &str, args: Value) -> Result<R> {
        let value = self.exchange(op, args).boxed_local().await?;
        value.parse().ok_or_else(|| Error::new(Code::PageError, format!("the page gave a malformed answer to {op}")))
    }

    async fn exchange(&self, op: &str, args: Value) -> Result<Json> {
        if self.document().is_empty() {
            return Err(no_document());
        }
        let mut message = json!([self.tab(), { "op": op, "deadline": self.call().caller.deadline }, { "documentId": self.document() }]);
        message[1]["args"] = args;
        let mut address = self.url().to_owned();
        let mut injected = false;
        loop {
            self.check_address(&address)?;
            message[1]["address"] = address.as_str().into();
            match chrome::call_with::<Answer>("tabs.sendMessage", &message).await {
                Ok(Answer { moved: true, href, .. }) => address = href,
                Ok(answer) => {
                    self.check_address(&answer.href)?;
                    return answer.error.map_or(Ok(answer.value), |error| Err(distrust(error)));
                }
                Err(failure) if failure.says("Receiving end does not exist") && !injected => {
                    injected = true;
                    if let Err(failure) = self.inject().await {
                        return Err(self.explain(&failure).await);
                    }
                }
                Err(failure) => return Err(self.explain(&failure).await),
            }
        }
    }

    async fn inject(&self) -> Result<(), Failure> {
        let document = self.document().to_owned();
        let injection = INJECTING.with_borrow_mut(|all| {
            all.retain(|_, injection| injection.strong_count().is_some_and(|holders| holders > 1));
            let files: Vec<_> = env!("PROBE_FILES").split(' ').collect();
            let target = json!({ "tabId": self.tab(), "documentIds": [document] });
            // Without `injectImmediately`, a page that never finishes loading is never reached.
            let script = json!([{ "target": target, "files": files, "injectImmediately": true }]);
            let start = || chrome::run("scripting.executeScript", script).boxed_local().shared();
            all.entry(document).or_insert_with(start).clone()
        });
        injection.await
    }

    /// Says what kind of page cannot be reached.
    async fn explain(&self, failure: &Failure) -> Error {
        if let Err(error) = self.is_present().await {
            return error;
        }
        let reload = "use navigate with reload, or go elsewhere";
        if self.0.frame.error_occurred || failure.says("error page") {
            Error::new(Code::PageError, "the page failed to load, and the browser shows its error page").hint(reload)
        } else if failure.says("closed") {
            replaced()
        } else if failure.says("annot access") || failure.says("cannot be scripted") {
            Error::new(Code::PageError, "the browser does not let extensions into this page")
        } else {
            Error::new(Code::PageError, "the page has crashed or been put to sleep").hint(reload)
        }
    }
}

/// Keeps the probe from posing as the gate, or from writing lines of its own.
fn distrust(error: Error) -> Error {
    let code = if error.code.is_refusal() { Code::PageError } else { error.code };
    let message = error.message.chars().take(300).map(|c| if c.is_control() { ' ' } else { c });
    let error = Error::new(code, String::from_iter(message));
    if code == Code::StaleRef { error.hint("take a new snapshot") } else { error }
}
