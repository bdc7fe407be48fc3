//! The relay over real sockets, with a stand-in for the extension.

#![allow(clippy::unwrap_used, clippy::panic)]

mod audit;
mod guard;
mod link;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    thread::{self, JoinHandle},
    time::Duration,
};

use serde_json::{Value, json};
use tablatch_protocol::{
    EXTENSION_ID, VERSION,
    link::{Handshake, Side},
};
use tablatch_server::{Config, Server, files};
use tungstenite::{Message, WebSocket, client::IntoClientRequest};

const SECRET: &str = "the pairing secret";

#[derive(Clone)]
struct Relay {
    port: u16,
    token: String,
}

/// Runs a test against a new relay.
fn with_relay(test: impl FnOnce(Relay, &Path)) {
    let home = tempfile::tempdir().unwrap();
    test(Relay::start(home.path()), home.path());
}

impl Relay {
    fn start(home: &Path) -> Self {
        let server =
            Server::bind(Config { home: home.into(), port: 0, secret: SECRET.into(), build: "b".into() }).unwrap();
        let port = server.port();
        thread::spawn(|| server.run(|_, exchange| exchange.only_post()));
        Self { port, token: fs::read_to_string(files::run_file(home, port, "token")).unwrap() }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    }

    /// The start of an authorised `POST /rpc`, up to its last header.
    fn head(&self) -> String {
        format!("POST /rpc HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: Bearer {}\r\n", self.port, self.token)
    }

    fn send(&self, body: &str) -> TcpStream {
        let mut stream = self.connect();
        write!(stream, "{}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", self.head(), body.len()).unwrap();
        stream
    }

    fn raw(&self, request: &str) -> (u16, Value) {
        let mut stream = self.connect();
        stream.write_all(request.as_bytes()).unwrap();
        response(stream)
    }

    fn rpc(&self, body: Value) -> (u16, Value) {
        response(self.send(&body.to_string()))
    }

    fn spawn(&self, body: Value) -> JoinHandle<Value> {
        let stream = self.send(&body.to_string());
        thread::spawn(|| response(stream).1)
    }

    fn dial(&self, origin: &str) -> Option<Extension> {
        let mut request = format!("ws://127.0.0.1:{}/link", self.port).into_client_request().unwrap();
        request.headers_mut().insert("Origin", origin.parse().unwrap());
        let config = tungstenite::protocol::WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        Some(Extension(tungstenite::client::client_with_config(request, self.connect(), Some(config)).ok()?.0))
    }

    /// Goes through the handshake, proving `secret`.
    fn offer(&self, id: &str, version: &str, secret: &str) -> Extension {
        let mut extension = self.dial(&format!("chrome-extension://{EXTENSION_ID}")).unwrap();
        extension.send(json!({ "hello": { "nonce": "n" } }));
        let challenge = extension.next("challenge");
        let handshake =
            |secret| Handshake { secret, extension_nonce: "n", relay_nonce: challenge["nonce"].as_str().unwrap() };
        assert!(handshake(SECRET).verify(Side::Relay, challenge["proof"].as_str().unwrap()));
        let browser = json!({ "id": id, "name": format!("Name of {id}"), "version": version, "build": "b" });
        extension.send(json!({ "join": { "proof": handshake(secret).prove(Side::Extension), "browser": browser } }));
        extension
    }

    fn join(&self, id: &str) -> Extension {
        let mut extension = self.offer(id, VERSION, SECRET);
        assert_eq!(extension.frame(), Some(json!("ping")));
        extension
    }
}

fn response(mut stream: TcpStream) -> (u16, Value) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    (text[9..12].parse().unwrap(), serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap())
}

fn code(envelope: &Value) -> &str {
    envelope["error"]["code"].as_str().unwrap_or("ok")
}

fn click() -> Value {
    json!({ "method": "click", "params": { "target": "e1" } })
}

struct Extension(WebSocket<TcpStream>);

impl Extension {
    fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).unwrap();
    }

    fn frame(&mut self) -> Option<Value> {
        serde_json::from_str(self.0.read().ok()?.to_text().ok()?).ok()
    }

    /// The next frame but for pings, which must be of this kind.
    #[track_caller]
    fn next(&mut self, kind: &str) -> Value {
        loop {
            match self.frame().unwrap() {
                frame if frame == "ping" => self.send(json!("pong")),
                frame => {
                    return frame.get(kind).unwrap_or_else(|| panic!("expected {kind}, got {frame}")).clone();
                }
            }
        }
    }

    /// Answers the next call with this text, and returns the call.
    fn answer(&mut self, text: &str) -> Value {
        let call = self.next("call");
        self.reply(&call, text);
        call
    }

    fn reply(&mut self, call: &Value, text: &str) {
        self.send(json!({ "reply": { "seq": call["seq"], "status": 200, "body": { "ok": true, "text": text } } }));
    }
}
