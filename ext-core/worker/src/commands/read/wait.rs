//! Waiting until the page shows something.

use std::pin::pin;

use futures::{FutureExt, future::maybe_done};
use serde::de::IgnoredAny;
use serde_json::json;
use tablatch_page::{fence, mask, quote};
use tablatch_protocol::{Code, Error, Level, Reply, commands::Wait, values::LoadState};

use crate::{
    Result, chrome,
    gate::{self, Permit},
    time,
    view::{self, Reading},
};

/// Changes in frames, shadow roots and styles wake no one, so the page is looked at this often anyway.
const LOOK_AGAIN_MS: u64 = 250;

struct Condition<'a> {
    target: Option<&'a str>,
    text: Option<&'a str>,
    url: Option<&'a str>,
    load: Option<LoadState>,
    gone: bool,
}

impl Condition<'_> {
    /// `gone` is about the address only where nothing else is waited for.
    fn leaves_url(&self) -> bool {
        self.gone && self.target.or(self.text).is_none()
    }

    fn describe(&self) -> String {
        let verb = if self.gone { "to go" } else { "to appear" };
        let parts = [
            self.load.map(|_| "the page to load".to_owned()),
            self.url.map(|url| {
                format!("the address {} {}", if self.leaves_url() { "to lose" } else { "to hold" }, quote(url, 100))
            }),
            self.target.map(|target| format!("the target {} {verb}", quote(target, 100))),
            self.text.map(|text| format!("the text {} {verb}", quote(text, 100))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" and ")
    }

    /// If it holds, the target's line or nothing.
    async fn holds(&self, permit: &Permit) -> Result<Option<String>> {
        // Matching the masked address keeps its tokens from being guessed at.
        if self.url.is_some_and(|url| mask::url(permit.url()).contains(url) == self.leaves_url()) {
            return Ok(None);
        }
        if let Some(load) = self.load {
            let state: String = permit.probe("ready", json!({})).await?;
            if state == "loading" || (load == LoadState::Load && state != "complete") {
                return Ok(None);
            }
        }
        if let Some(text) = self.text {
            let reading = Reading::of(permit, json!({})).await?;
            let shown = reading.tree().shows(text);
            if !shown && !reading.is_complete() {
                return Err(Error::new(Code::TooLarge, "the page is too large to be searched for text")
                    .hint("wait for a CSS selector"));
            }
            if shown == self.gone {
                return Ok(None);
            }
        }
        let Some(target) = self.target else {
            return Ok(Some(String::new()));
        };
        let line = match view::resolve(permit, target, Level::Read).await {
            Ok(element) => Some(element).filter(|element| !element.is("unseen")).map(|element| element.line),
            Err(error) if error.code == Code::Ambiguous => Some(String::new()),
            Err(error) if error.code == Code::NotFound => None,
            Err(error) if error.code == Code::StaleRef && self.gone && !Permit::is_gone(&error) => None,
            Err(error) => return Err(error),
        };
        Ok(if self.gone { line.is_none().then(String::new) } else { line })
    }

    /// Follows the tab from page to page. One that may not be read is waited out, and raises no request.
    async fn met(&self, first: &Permit) -> Result<String> {
        let (call, tab) = (first.call(), first.tab());
        let mut permit = Some(first.clone());
        loop {
            let started = time::now();
            if let Some(permit) = &permit {
                // Listening starts before looking, so that no change falls between the two.
                let mut changed =
                    pin!(maybe_done(permit.probe::<IgnoredAny>("changed", json!({ "ms": LOOK_AGAIN_MS }))));
                changed.as_mut().now_or_never();
                match self.holds(permit).await {
                    Ok(Some(line)) => return Ok(line),
                    Err(error) if !Permit::is_gone(&error) && !permit.document().is_empty() => {
                        return Err(error);
                    }
                    _ => {}
                }
                // A page that never rests keeps half of its time for itself.
                let rest = time::now().saturating_sub(started).clamp(5, LOOK_AGAIN_MS);
                futures::future::join(time::within(LOOK_AGAIN_MS, changed), time::sleep(rest)).await;
            } else {
                chrome::tabs::get(tab).await?;
                time::sleep(LOOK_AGAIN_MS).await;
            }
            call.check()?;
            permit = gate::look(call, tab).await;
        }
    }
}

pub async fn wait(permit: &Permit, params: Wait) -> Result<Reply> {
    let (target, text, url) = (params.target.as_deref(), params.text.as_deref(), params.url.as_deref());
    if [target, text, url].into_iter().flatten().any(|value| value.trim().is_empty())
        || (params.gone && target.or(text).or(url).is_none())
    {
        return Err(Error::new(Code::BadRequest, "there is nothing to wait for")
            .hint("give a target, text or url that is not empty"));
    }
    let load = params.load.or(target.or(text).or(url).is_none().then_some(LoadState::Load));
    let condition = Condition { target, text, url, load, gone: params.gone };
    let timeout = Error::new(Code::Timeout, format!("still waiting for {}", condition.describe()));
    let _stall = permit.call().stall(timeout.hint("take a snapshot to see what is there, or pass a larger timeout_ms"));
    let started = time::now();
    let line = condition.met(permit).await?;
    let waited = time::now().saturating_sub(started);
    let found = if line.is_empty() { line } else { format!("\n{}", fence(&line)) };
    Ok(Reply::new(format!("Waited {waited} ms for {}.{found}", condition.describe())).with("waited_ms", waited))
}
