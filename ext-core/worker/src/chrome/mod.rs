//! Thin typed bindings to the browser's extension APIs. `JsValue` stays in here.

mod events;
pub mod navigation;
mod port;
pub mod storage;
pub mod tabs;

use std::{cell::Cell, fmt, future::Future};

pub use events::{Json, Listener, announce, deliver, listen, on};
use js_sys::{Array, Function, Promise, Reflect};
pub use port::{Inbox, Port};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tablatch_protocol::{Code, Error};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

/// What the browser said when a call failed.
#[derive(Clone, Debug)]
pub struct Failure(String);

impl Failure {
    pub fn closed() -> Self {
        Self("the port has closed".to_owned())
    }

    pub fn says(&self, words: &str) -> bool {
        self.0.contains(words)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

impl From<JsValue> for Failure {
    fn from(thrown: JsValue) -> Self {
        let message = Reflect::get(&thrown, &"message".into()).ok().and_then(|text| text.as_string());
        // The browser is stopping this worker. The relay will ask the next one, or say that it does not know.
        if message.as_deref() == Some("No SW") {
            crate::recover();
        }
        Self(message.unwrap_or_else(|| "the browser gave no cause".to_owned()))
    }
}

impl From<serde_wasm_bindgen::Error> for Failure {
    fn from(error: serde_wasm_bindgen::Error) -> Self {
        JsValue::from(error).into()
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        if failure.says("No tab with") {
            return Self::new(Code::NoTab, "the tab has been closed").hint("list the open ones with tabs");
        }
        // The browser's messages can quote the address of a page that the agent may not read.
        let words = failure.0.split(' ').map(|word| if word.contains("://") { "…" } else { word });
        let words: Vec<_> = words.take(40).collect();
        Self::new(Code::Internal, format!("the browser refused: {}", words.join(" ")))
    }
}

thread_local! {
    static RETIRED: Cell<bool> = const { Cell::new(false) };
}

/// Cuts this instance off from the browser. After a panic its tasks may still be woken, and they
/// must not act beside the fresh instance.
pub fn retire() {
    RETIRED.set(true);
}

pub fn is_retired() -> bool {
    RETIRED.get()
}

/// Calls `chrome.<path>` with the members of the array `args`.
///
/// The call is made at once, not when the future is first polled, so several can be in flight
/// together, and one whose answer does not matter need not be awaited.
pub fn call<R: DeserializeOwned>(path: &str, args: Value) -> impl Future<Output = Result<R, Failure>> + use<R> {
    let answer = invoke(path, &args);
    async move { Ok(serde_wasm_bindgen::from_value(answer.await?)?) }
}

/// Like [`call`], for a function whose answer is of no use.
pub fn run(path: &str, args: Value) -> impl Future<Output = Result<(), Failure>> + use<> {
    let answer = invoke(path, &args);
    async move { Ok(answer.await.map(drop)?) }
}

/// Like [`run`], but the call is made only when the future is polled.
pub async fn run_later(path: &str, args: Value) -> Result<(), Failure> {
    run(path, args).await
}

/// Calls a function whose failure needs no handling, such as one about a tab that may be gone.
pub fn fire(path: &str, args: Value) {
    drop(invoke(path, &args));
}

fn invoke(path: &str, args: &Value) -> JsFuture {
    if is_retired() {
        return Promise::new(&mut |_, _| {}).into();
    }
    apply(path, args).map_or_else(|thrown| Promise::reject(&thrown), |value| Promise::resolve(&value)).into()
}

fn apply(path: &str, args: &Value) -> Result<JsValue, JsValue> {
    let mut owner = JsValue::UNDEFINED;
    let mut member = Reflect::get(&js_sys::global(), &"chrome".into())?;
    for name in path.split('.') {
        owner = member;
        member = Reflect::get(&owner, &name.into())?;
    }
    Reflect::apply(member.unchecked_ref::<Function>(), &owner, to_js(args)?.unchecked_ref::<Array>())
}

fn to_js(value: &Value) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}
