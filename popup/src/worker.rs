//! The port to the service worker.

use std::{cell::RefCell, collections::BTreeMap, time::Duration};

use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
};
use leptos::prelude::*;
use tablatch_policy::popup::{Intent, Message, Outcome, PORT_PREFIX, ToPopup, ToWorker, View};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

#[wasm_bindgen]
extern "C" {
    type Port;
    #[wasm_bindgen(catch, js_namespace = ["chrome", "runtime"])]
    fn connect(info: &JsValue) -> Result<Port, JsValue>;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post(this: &Port, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = onMessage)]
    fn on_message(this: &Port) -> Event;
    #[wasm_bindgen(method, getter, js_name = onDisconnect)]
    fn on_disconnect(this: &Port) -> Event;

    type Event;
    #[wasm_bindgen(method, js_name = addListener)]
    fn add(this: &Event, listener: &JsValue);
}

const RECONNECT: Duration = Duration::from_millis(200);

type Answer = Result<Outcome, String>;

#[derive(Default)]
struct Line {
    port: Option<Port>,
    /// The worker listens only once it has sent a view. Until then messages wait here.
    held: Option<Vec<String>>,
    last_id: u32,
    awaited: BTreeMap<u32, oneshot::Sender<Answer>>,
}

thread_local! {
    static LINE: RefCell<Line> = RefCell::default();
}

/// The worker's latest view, and the way to speak to it.
#[derive(Clone, Copy)]
pub struct Worker {
    view: RwSignal<View>,
    /// Why the last change was refused.
    pub refusal: RwSignal<Option<String>>,
}

pub fn worker() -> Worker {
    expect_context()
}

impl Worker {
    /// Ends when the first view has come. `tab` is a tab's number, or empty for the one in front.
    pub async fn connect(tab: String) -> Self {
        let (sender, mut views) = mpsc::unbounded();
        LINE.with_borrow_mut(|line| line.held = Some(Vec::new()));
        dial(format!("{PORT_PREFIX}{tab}"), sender);
        let view = RwSignal::new(views.next().await.expect("dialling never ends"));
        spawn_local(async move {
            while let Some(next) = views.next().await {
                view.set(next);
            }
        });
        Self { view, refusal: RwSignal::new(None) }
    }

    /// One part of the view, which notifies only when that part changes.
    pub fn pick<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&View) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.view.with(&part))
    }

    pub fn send(self, intent: Intent) {
        self.tell(Message::Intent(intent));
    }

    pub fn tell(self, message: Message) {
        ask(message, move |answer| self.refusal.set(answer.err()));
    }
}

/// Runs the current effect again whenever the memo changes. `track` would not do: a memo that is
/// never read is never computed, and so hears of no change.
pub fn follow<T: Send + Sync + 'static>(memo: Memo<T>) {
    memo.with(|_| ());
}

/// Sends a message. Answers of one kind come in order, so an older one never replaces a newer.
pub fn ask(message: Message, then: impl FnOnce(Answer) + 'static) {
    let (sender, answer) = oneshot::channel();
    LINE.with_borrow_mut(|line| {
        line.last_id += 1;
        let text = serde_json::to_string(&ToWorker { id: line.last_id, message }).unwrap_or_default();
        match (&mut line.held, &line.port) {
            (Some(held), _) => held.push(text),
            (None, Some(port)) if port.post(&text).is_ok() => {}
            (None, _) => return,
        }
        line.awaited.insert(line.last_id, sender);
    });
    spawn_local(async {
        let lost = |_| Err("The extension restarted. Check whether that took effect.".to_owned());
        then(answer.await.unwrap_or_else(lost));
    });
}

/// Connects, and connects again whenever the worker stops. Connecting wakes it.
fn dial(name: String, views: mpsc::UnboundedSender<View>) {
    let info = js_sys::Object::new();
    let _ = js_sys::Reflect::set(&info, &"name".into(), &name.as_str().into());
    let Ok(port) = connect(&info) else {
        return;
    };
    let inbox = views.clone();
    let received = Closure::<dyn Fn(String)>::new(move |text: String| receive(&text, &inbox));
    port.on_message().add(&received.into_js_value());
    port.on_disconnect().add(&Closure::once_into_js(move || {
        LINE.with_borrow_mut(|line| {
            if line.held.is_none() {
                line.held = Some(Vec::new());
                line.awaited.clear();
            }
        });
        set_timeout(move || dial(name, views), RECONNECT);
    }));
    LINE.with_borrow_mut(|line| line.port = Some(port));
}

fn receive(text: &str, views: &mpsc::UnboundedSender<View>) {
    LINE.with_borrow_mut(|line| match serde_json::from_str(text) {
        Ok(ToPopup::View(view)) => {
            for text in line.held.take().into_iter().flatten() {
                line.port.iter().for_each(|port| drop(port.post(&text)));
            }
            let _ = views.unbounded_send(*view);
        }
        Ok(ToPopup::Reply { id, result }) => {
            line.awaited.remove(&id).map(|sender| sender.send(result));
        }
        Err(error) => leptos::logging::error!("the worker's message cannot be read: {error}"),
    });
}
