//! A `runtime.Port`, to the popup or to a probe.

use futures::channel::mpsc;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use super::{Failure, Json, apply, is_retired, to_js};
use crate::tabs::TabId;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type RuntimePort;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post(this: &RuntimePort, message: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn disconnect(this: &RuntimePort);
    #[wasm_bindgen(method, getter, js_name = onMessage)]
    fn on_message(this: &RuntimePort) -> Event;
    #[wasm_bindgen(method, getter, js_name = onDisconnect)]
    fn on_disconnect(this: &RuntimePort) -> Event;

    type Event;
    #[wasm_bindgen(method, js_name = addListener)]
    fn add(this: &Event, listener: &Closure<dyn FnMut(JsValue)>);

    type Runtime;
    #[wasm_bindgen(thread_local_v2, js_namespace = chrome, js_name = runtime)]
    static RUNTIME: Runtime;
    #[wasm_bindgen(method, getter, js_name = lastError)]
    fn last_error(this: &Runtime) -> JsValue;
}

/// Disconnects when dropped.
pub struct Port {
    port: RuntimePort,
    _listeners: [Closure<dyn FnMut(JsValue)>; 2],
}

/// What the other end sends, and at last why the port closed.
pub type Inbox = mpsc::UnboundedReceiver<Result<Json, Failure>>;

impl Port {
    /// Takes over the port of a `runtime.onConnect` event.
    pub fn accept(port: Json) -> (Self, Inbox) {
        Self::new(port.0.unchecked_into())
    }

    /// Dials our content scripts in one document.
    pub fn connect(tab: TabId, document: &str) -> Result<(Self, Inbox), Failure> {
        Ok(Self::new(apply("tabs.connect", &json!([tab, { "documentId": document }]))?.unchecked_into()))
    }

    fn new(port: RuntimePort) -> (Self, Inbox) {
        let (sender, inbox) = mpsc::unbounded();
        let stale = port.clone();
        let pass = move |event| match is_retired() {
            // The other end can then reach the instance that has replaced this one.
            true => stale.disconnect(),
            false => drop(sender.unbounded_send(event)),
        };
        let pass_end = pass.clone();
        let received = Closure::new(move |message| pass(Ok(Json(message))));
        let closed = Closure::new(move |_| {
            let cause = RUNTIME.with(Runtime::last_error);
            pass_end(Err(if cause.is_object() { cause.into() } else { Failure::closed() }));
        });
        port.on_message().add(&received);
        port.on_disconnect().add(&closed);
        (Self { port, _listeners: [received, closed] }, inbox)
    }

    pub fn send(&self, message: &Value) -> Result<(), Failure> {
        if is_retired() {
            return Err(Failure::closed());
        }
        Ok(self.port.post(&to_js(message)?)?)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.port.disconnect();
    }
}
