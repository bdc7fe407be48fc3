//! A `runtime.Port` from the popup. No other sender gets one.

use futures::StreamExt;
use serde::Deserialize;
use tablatch_policy::popup::{PORT_PREFIX, ToPopup, ToWorker};
use tablatch_protocol::EXTENSION_ID;

use crate::{
    chrome::{self, Json},
    tabs::TabId,
};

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
    port: chrome::Port,
    /// The tab that the popup speaks of. Without one it is the tab in front.
    pub tab: Option<TabId>,
}

/// What the popup sends, until it closes.
pub struct Inbox(chrome::Inbox);

impl Port {
    pub fn accept(port: Json) -> Option<(Self, Inbox)> {
        let Introduction { name, sender } = port.parse()?;
        let tab = name.strip_prefix(PORT_PREFIX)?.parse().ok();
        let (port, inbox) = chrome::Port::accept(port);
        sender.is_popup().then_some((Self { port, tab }, Inbox(inbox)))
    }

    /// Returns whether the popup is still there.
    pub fn send(&self, message: &ToPopup) -> bool {
        serde_json::to_string(message).is_ok_and(|text| self.port.send(&text.into()).is_ok())
    }
}

impl Inbox {
    /// None once the popup has closed or sent something that it never would.
    pub async fn next(&mut self) -> Option<ToWorker> {
        serde_json::from_str(&self.0.next().await?.ok()?.parse::<String>()?).ok()
    }
}
