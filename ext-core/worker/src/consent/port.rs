//! A `runtime.Port` from the popup. No other sender gets one.

use futures::{StreamExt, channel::mpsc};
use serde::Deserialize;
use tablatch_policy::popup::{PORT_PREFIX, ToPopup, ToWorker};
use tablatch_protocol::EXTENSION_ID;
use wasm_bindgen::prelude::*;

use crate::{
    chrome::{self, Json},
    tabs::TabId,
};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type RuntimePort;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post(this: &RuntimePort, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn disconnect(this: &RuntimePort);
    #[wasm_bindgen(method, getter, js_name = onMessage)]
    fn on_message(this: &RuntimePort) -> Event;
    #[wasm_bindgen(method, getter, js_name = onDisconnect)]
    fn on_disconnect(this: &RuntimePort) -> Event;

    type Event;
    #[wasm_bindgen(method, js_name = addListener)]
    fn add(this: &Event, listener: &Closure<dyn FnMut(JsValue)>);
}

#[derive(Deserialize)]
struct Introduction {
    name: String,
    sender: Sender,
}

/// The browser fills this in, so a subverted page cannot forge it.
#[derive(Deserialize)]
struct Sender {
    id: String,
    origin: String,
    url: String,
}

impl Sender {
    /// The probe's ports carry our id too, but the origin of the page that it runs in.
    fn is_popup(&self) -> bool {
        let origin = format!("chrome-extension://{EXTENSION_ID}");
        self.id == EXTENSION_ID
            && self.origin == origin
            && self.url.split(['?', '#']).next() == Some(&format!("{origin}/popup.html"))
    }
}

pub struct Port {
    port: RuntimePort,
    /// The tab that the popup speaks of. Without one it is the tab in front.
    pub tab: Option<TabId>,
    _listeners: [Closure<dyn FnMut(JsValue)>; 2],
}

/// What the popup sends, until it closes.
pub struct Inbox(mpsc::UnboundedReceiver<String>);

impl Port {
    pub fn accept(port: &Json) -> Option<(Self, Inbox)> {
        let Introduction { name, sender } = port.parse()?;
        let tab = name.strip_prefix(PORT_PREFIX)?.parse().ok();
        let port: RuntimePort = port.object().clone().unchecked_into();
        if !sender.is_popup() {
            port.disconnect();
            return None;
        }
        let (inbox, messages) = mpsc::unbounded();
        let (closing, stale) = (inbox.clone(), port.clone());
        let received = Closure::new(move |message: JsValue| {
            // The popup connects again, and so reaches the instance that has replaced this one.
            if chrome::is_retired() {
                return stale.disconnect();
            }
            let _ = inbox.unbounded_send(message.as_string().unwrap_or_default());
        });
        let closed = Closure::new(move |_| closing.close_channel());
        port.on_message().add(&received);
        port.on_disconnect().add(&closed);
        Some((Self { port, tab, _listeners: [received, closed] }, Inbox(messages)))
    }

    /// Returns whether the popup is still there.
    pub fn send(&self, message: &ToPopup) -> bool {
        serde_json::to_string(message).is_ok_and(|text| self.port.post(&text).is_ok())
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.port.disconnect();
    }
}

impl Inbox {
    /// None once the popup has closed or sent something that it never would.
    pub async fn next(&mut self) -> Option<ToWorker> {
        serde_json::from_str(&self.0.next().await?).ok()
    }
}
