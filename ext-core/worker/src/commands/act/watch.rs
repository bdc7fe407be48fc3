//! What the browser reports of a tab while an action lasts.

use std::{cell::RefCell, rc::Rc};

use serde::Deserialize;
use tablatch_input::Activity;

use super::{dialog, download};
use crate::{
    chrome::{
        self, Listener,
        navigation::{self, TOP},
    },
    debugger::{self, Event},
    signal::Signal,
    tabs::TabId,
};

/// The function in page/work.js that the requests which it has judged pass through.
const TRACKER: &str = "tablatchFollow";

#[derive(Default)]
pub struct Seen {
    /// Input has been sent. What began before it is not the action's.
    open: bool,
    /// The input went to a frame. Otherwise what other processes request is their own business.
    pub in_frame: bool,
    pub activity: Activity,
    /// The browser's name for why the tab's last navigation failed.
    pub failure: Option<String>,
    /// Where the tab set out for. Downloads name no tab, so they are matched by these.
    pub destinations: Vec<String>,
    /// The addresses that the debugger has said became downloads.
    pub downloading: Vec<String>,
    /// Each download that began anywhere in the browser.
    pub downloads: Vec<download::Item>,
    dialog: bool,
}

#[derive(Default)]
struct Shared {
    seen: RefCell<Seen>,
    changed: Signal,
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut Seen)) {
        change(&mut self.seen.borrow_mut());
        self.changed.raise();
    }
}

pub struct Watch {
    shared: Rc<Shared>,
    _listeners: Vec<Listener>,
}

impl Watch {
    pub fn start(tab: TabId) -> Self {
        let shared = Rc::new(Shared::default());
        let mut listeners = Vec::new();
        for name in [
            "webNavigation.onBeforeNavigate",
            "webNavigation.onCommitted",
            "webNavigation.onErrorOccurred",
            "webNavigation.onHistoryStateUpdated",
            "webNavigation.onReferenceFragmentUpdated",
        ] {
            let shared = shared.clone();
            listeners.push(chrome::listen(name, move |args| {
                if let Some(event) = args.get::<navigation::Event>(0).filter(|event| event.tab_id == tab) {
                    shared.update(|seen| seen.navigation(name, event));
                }
            }));
        }
        let for_debugger = shared.clone();
        listeners.push(debugger::listen(move |event| {
            if event.tab == tab {
                for_debugger.update(|seen| seen.debugger(&event).unwrap_or_default());
            }
        }));
        let for_downloads = shared.clone();
        listeners.push(chrome::listen("downloads.onCreated", move |args| {
            let item = args.get::<download::Item>(0);
            for_downloads.update(|seen| seen.downloads.extend(item));
        }));
        listeners.push(chrome::listen("downloads.onChanged", {
            let shared = shared.clone();
            move |_| shared.changed.raise()
        }));
        Self { shared, _listeners: listeners }
    }

    pub fn open(&self) {
        self.update(|seen| seen.open = true);
    }

    pub fn update(&self, change: impl FnOnce(&mut Seen)) {
        self.shared.update(change);
    }

    pub fn get<T>(&self, look: impl FnOnce(&Seen) -> T) -> T {
        look(&self.shared.seen.borrow())
    }

    pub fn changed(&self) -> impl Future<Output = ()> + use<> {
        self.shared.changed.next()
    }

    pub async fn until(&self, holds: impl Fn(&Seen) -> bool) {
        while !self.get(&holds) {
            self.changed().await;
        }
    }

    /// Ends when a dialog opens.
    pub async fn dialog(&self) {
        self.until(|seen| seen.dialog).await;
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Network {
    request_id: String,
    #[serde(default, rename = "type")]
    kind: String,
    #[serde(default, rename = "documentURL")]
    document: String,
    initiator: Option<Initiator>,
    request: Option<Destination>,
    redirect_response: Option<Destination>,
}

#[derive(Deserialize)]
struct Initiator {
    stack: Option<Stack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<CallFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
}

#[derive(Deserialize)]
struct Destination {
    url: String,
    disposition: Option<String>,
}

impl Seen {
    fn navigation(&mut self, name: &str, event: navigation::Event) {
        let frame = event.frame_id;
        // A tab that `open` has just made may still be reporting its blank page.
        if !self.open || event.url.starts_with("about:") {
            return;
        }
        match (name, event.error) {
            ("webNavigation.onBeforeNavigate", _) => {
                self.activity.begin(frame, &event.url);
                self.destinations.push(event.url);
            }
            ("webNavigation.onCommitted", _) => {
                self.failure.take_if(|_| frame == TOP);
                self.activity.commit(frame);
            }
            (_, Some(error)) if frame == TOP && error != "net::ERR_ABORTED" => {
                self.failure = Some(error);
                self.activity.commit(frame);
            }
            _ => self.activity.stay(frame, &event.url),
        }
    }

    fn debugger(&mut self, event: &Event) -> Option<()> {
        let network = || event.params.parse::<Network>();
        match event.method.as_str() {
            dialog::OPENING => self.dialog = true,
            _ if !self.open => {}
            "Page.frameRequestedNavigation" => {
                let Destination { url, disposition } = event.params.parse()?;
                if url.starts_with("http") && disposition? == "currentTab" {
                    self.activity.announce(Some(&url));
                }
            }
            "Page.downloadWillBegin" => {
                self.downloading.push(event.params.parse::<Destination>()?.url);
                self.activity.divert();
            }
            "Network.requestWillBeSent" if event.child.is_some() && !self.in_frame => {}
            "Network.requestWillBeSent" => {
                let Network { request_id, kind, document, initiator, request, redirect_response } = network()?;
                let url = request?.url;
                if let Some(from) = redirect_response {
                    self.activity.redirect(&from.url, &url);
                }
                let mut callers = initiator?.stack.into_iter().flat_map(|stack| stack.call_frames);
                if matches!(kind.as_str(), "Fetch" | "XHR" | "Script" | "Stylesheet") {
                    let judged = callers.any(|caller| caller.function_name == TRACKER);
                    self.activity.request(&request_id, &kind, &url, &document, judged);
                }
            }
            "Network.responseReceived" => self.activity.answer(&network()?.request_id),
            "Network.loadingFinished" | "Network.loadingFailed" => self.activity.finish(&network()?.request_id),
            _ => {}
        }
        Some(())
    }
}
