//! The agent's side: calls over HTTP, and checks on their replies.

use std::{
    fs,
    path::PathBuf,
    thread::{self, JoinHandle},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::Relay;

/// A named caller. Its clones share a pool of connections.
#[derive(Clone)]
pub struct Agent {
    http: ureq::Agent,
    port: u16,
    token_file: PathBuf,
    /// The members that go beside `method` and `params`.
    beside: Value,
}

impl Agent {
    pub(crate) fn new(relay: &Relay, name: &str) -> Self {
        let http = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { http, port: relay.port, token_file: relay.token_file(), beside: json!({ "agent": name }) }
    }

    pub fn timeout(&self, ms: u64) -> Self {
        self.with("timeout_ms", ms)
    }

    /// The same agent with another member in its requests, such as `browser` or `id`.
    pub fn with(&self, member: &str, value: impl Into<Value>) -> Self {
        let mut agent = self.clone();
        agent.beside[member] = value.into();
        agent
    }

    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Reply {
        self.try_rpc(method, params).expect("the relay did not answer")
    }

    /// A call that must work.
    #[track_caller]
    pub fn ok(&self, method: &str, params: Value) -> Reply {
        let reply = self.rpc(method, params.clone());
        assert!(reply.ok, "{method} {params} failed:\n{}", reply.text);
        reply
    }

    /// Fails if the relay is down or dies meanwhile.
    pub fn try_rpc(&self, method: &str, params: Value) -> Result<Reply, ureq::Error> {
        let mut body = self.beside.clone();
        (body["method"], body["params"]) = (method.into(), params);
        self.post(&body.to_string())
    }

    /// Posts a body just as it is written, which keeps the order of its members.
    pub fn post(&self, body: &str) -> Result<Reply, ureq::Error> {
        let mut response = self.http.post(self.url("/rpc")).header("Authorization", self.bearer()).send(body)?;
        let raw = response.body_mut().with_config().limit(u64::MAX).read_to_string()?;
        let mut envelope: Value = serde_json::from_str(&raw).unwrap_or_else(|_| panic!("not JSON: {raw}"));
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Ok(Reply {
            status: response.status().as_u16(),
            ok: envelope["ok"] == true,
            text: text(&envelope["text"]),
            code: text(&envelope["error"]["code"]),
            data: envelope["data"].take(),
            raw,
        })
    }

    /// Starts a call in the background.
    pub fn spawn(&self, method: &str, params: Value) -> Pending {
        let (agent, method) = (self.clone(), method.to_owned());
        Pending(thread::spawn(move || agent.rpc(&method, params)))
    }

    /// The JSON at one of the relay's other routes.
    pub fn get(&self, path: &str) -> Value {
        let response = self.http.get(self.url(path)).header("Authorization", self.bearer()).call();
        serde_json::from_str(&response.unwrap().body_mut().read_to_string().unwrap()).unwrap()
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", fs::read_to_string(&self.token_file).unwrap())
    }
}

pub struct Pending(JoinHandle<Reply>);

impl Pending {
    pub fn is_done(&self) -> bool {
        self.0.is_finished()
    }

    pub fn wait(self) -> Reply {
        self.0.join().unwrap()
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub ok: bool,
    pub text: String,
    pub data: Value,
    /// The error's code; empty when the call worked.
    pub code: String,
    /// The whole body.
    pub raw: String,
}

impl Reply {
    /// Asserts that the call failed with this code.
    #[track_caller]
    pub fn fails(&self, code: &str) -> &Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    /// Asserts that the text holds this.
    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "{text:?} is not in:\n{}", self.text);
        self
    }

    /// Asserts that this is nowhere in the reply, its data included.
    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text) && !self.raw.contains(text), "{text:?} is in:\n{}", self.raw);
        self
    }

    /// The ref on the first line that holds this text and has one.
    #[track_caller]
    pub fn ref_of(&self, text: &str) -> String {
        let lines = self.text.lines().filter(|line| line.contains(text));
        let found = lines.flat_map(str::split_whitespace).find(|word| numbered(word, 'e'));
        found.unwrap_or_else(|| panic!("no ref for {text:?} in:\n{}", self.text)).to_owned()
    }

    /// The handle that the reply starts with.
    #[track_caller]
    pub fn tab(&self) -> String {
        let first = self.text.split(|c: char| !c.is_alphanumeric()).next().filter(|word| numbered(word, 't'));
        first.unwrap_or_else(|| panic!("no handle starts:\n{}", self.text)).to_owned()
    }

    /// The image or PDF.
    #[track_caller]
    pub fn bytes(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(self.data["base64"].as_str().expect("the reply has no file")).unwrap()
    }
}

fn numbered(word: &str, letter: char) -> bool {
    word.strip_prefix(letter).is_some_and(|digits| digits.parse::<u64>().is_ok())
}
