//! The WebSocket to the relay: dials, proves the pairing, and dials again when it drops.

use std::cell::{Cell, RefCell};

use futures::{StreamExt, channel::mpsc};
use serde_json::json;
use tablatch_protocol::{
    VERSION,
    link::{Browser, Handshake, PATH, Pairing, SILENCE_MS, Side, ToExtension, ToRelay},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{MessageEvent, WebSocket};

use crate::{audit, chrome, consent, dispatch, time};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = readPairing)]
    async fn read_pairing() -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    async fn fetch(url: &str, options: &JsValue) -> Result<JsValue, JsValue>;
}

const REDIAL_MS: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing answers on the port.
    Down,
    /// Something answers, but cannot prove that it is our relay.
    Stranger,
    Up,
}

thread_local! {
    static SOCKET: RefCell<Option<WebSocket>> = const { RefCell::new(None) };
    static STATE: Cell<State> = const { Cell::new(State::Down) };
}

pub fn state() -> State {
    STATE.get()
}

fn set_state(state: State) {
    if STATE.replace(state) != state {
        consent::refresh();
    }
}

/// Sends a frame if the link is up.
pub fn send(frame: &ToRelay) {
    SOCKET.with_borrow(|socket| socket.iter().for_each(|socket| write(socket, frame)));
}

fn write(socket: &WebSocket, frame: &ToRelay) {
    if let Ok(text) = serde_json::to_string(frame) {
        let _ = socket.send_with_str(&text);
    }
}

/// Drops the link after a panic, so that the relay answers the calls in flight.
pub fn abandon() {
    if let Some(socket) = SOCKET.with(|socket| socket.try_borrow().ok()?.clone()) {
        hang_up(&socket);
    }
}

fn hang_up(socket: &WebSocket) {
    socket.set_onopen(None);
    socket.set_onmessage(None);
    socket.set_onclose(None);
    let _ = socket.close();
}

pub fn start() {
    // The alarm revives a worker that the browser has stopped, within the few seconds that the
    // relay waits for one. Only an unpacked extension, as ours is, may ring this often.
    chrome::fire("alarms.create", json!(["dial", { "periodInMinutes": 2.0 / 60.0 }]));
    spawn_local(async {
        loop {
            let ended = serve().await.unwrap_or(State::Down);
            SOCKET.take();
            set_state(ended);
            dispatch::cancel_all();
            // Any extension call resets the timer that stops an idle worker.
            chrome::fire("runtime.getPlatformInfo", json!([]));
            time::sleep(REDIAL_MS).await;
        }
    });
}

/// One socket and the messages that it has received. Opening counts as an empty message.
struct Connection {
    socket: WebSocket,
    messages: mpsc::UnboundedReceiver<String>,
    _handlers: [Closure<dyn FnMut(MessageEvent)>; 2],
}

impl Connection {
    async fn open(port: u16) -> Option<Self> {
        // The browser delays a WebSocket by up to five seconds after earlier ones have failed.
        // A refused fetch costs nothing, so one finds out first whether anything listens.
        let options = js_sys::JSON::parse(r#"{"mode":"no-cors","credentials":"omit","redirect":"follow"}"#).ok()?;
        time::within(SILENCE_MS, fetch(&format!("http://127.0.0.1:{port}{PATH}"), &options)).await?.ok()?;
        let socket = WebSocket::new(&format!("ws://127.0.0.1:{port}{PATH}")).ok()?;
        let (inbox, messages) = mpsc::unbounded();
        let closing = inbox.clone();
        let received = Closure::new(move |event: MessageEvent| {
            let _ = inbox.unbounded_send(event.data().as_string().unwrap_or_default());
        });
        let closed = Closure::new(move |_: MessageEvent| closing.close_channel());
        socket.set_onopen(Some(received.as_ref().unchecked_ref()));
        socket.set_onmessage(Some(received.as_ref().unchecked_ref()));
        socket.set_onclose(Some(closed.as_ref().unchecked_ref()));
        let mut connection = Self { socket, messages, _handlers: [received, closed] };
        connection.text().await?;
        Some(connection)
    }

    async fn text(&mut self) -> Option<String> {
        time::within(SILENCE_MS, self.messages.next()).await?
    }

    async fn frame(&mut self) -> Option<ToExtension> {
        serde_json::from_str(&self.text().await?).ok()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        hang_up(&self.socket);
    }
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("a service worker has crypto.getRandomValues");
    hex::encode(bytes)
}

/// Serves one connection to its end, and says what state that leaves.
async fn serve() -> Option<State> {
    let pairing: Pairing = serde_json::from_str(&read_pairing().await.ok()?.as_string()?).ok()?;
    let mut connection = Connection::open(pairing.port).await?;
    let ours = random_hex::<16>();
    write(&connection.socket, &ToRelay::Hello { nonce: ours.clone() });
    let Some(ToExtension::Challenge { nonce, proof }) = connection.frame().await else {
        return Some(State::Stranger);
    };
    let handshake = Handshake { secret: &pairing.secret, extension_nonce: &ours, relay_nonce: &nonce };
    if !handshake.verify(Side::Relay, &proof) {
        return Some(State::Stranger);
    }
    let (id, name) = consent::profile();
    let browser = Browser { id, name, version: VERSION.to_owned(), build: pairing.build.clone() };
    SOCKET.set(Some(connection.socket.clone()));
    send(&ToRelay::Join { proof: handshake.prove(Side::Extension), browser });
    set_state(State::Up);
    audit::linked();
    loop {
        match connection.frame().await? {
            ToExtension::Call(call) => dispatch::accept(call),
            ToExtension::Cancel { seq } => drop(dispatch::cancel(|caller| caller.seq == seq)),
            ToExtension::Ping => send(&ToRelay::Pong),
            ToExtension::AuditStored { through, error } => audit::stored(through, error),
            ToExtension::AuditFile { file } => audit::file(file),
            ToExtension::Challenge { .. } => return None,
        }
    }
}
