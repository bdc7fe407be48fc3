//! One request and its response, which turns into an event stream if there is news before the end.

use std::{
    io::{ErrorKind, Write},
    sync::Arc,
    time::Duration,
};

use serde_json::json;
use tablatch_protocol::{Code, Error, Request};
use tiny_http::{HTTPVersion, Header, Response};

use crate::{
    Answer, Caller, Relay,
    guard::{Client, Guard, TICKET},
    limits, lock,
};

pub struct Exchange {
    pub method: String,
    pub path: String,
    /// Headers to add to the response.
    pub response_headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    headers: Vec<Header>,
    writer: Box<dyn Write + Send>,
    client: Arc<Client>,
    streaming: bool,
}

impl Exchange {
    pub(crate) fn new(mut request: tiny_http::Request, guard: &Guard) -> Option<Self> {
        let headers = request.headers().to_vec();
        let client = Arc::clone(lock(&guard.clients).get(find(&headers, TICKET)?)?);
        let mut body = vec![0; request.body_length()?];
        request.as_reader().read_exact(&mut body).ok()?;
        Some(Self {
            method: request.method().to_string(),
            path: request.url().split('?').next()?.to_owned(),
            response_headers: Vec::new(),
            body,
            headers,
            writer: request.into_writer(),
            client,
            streaming: false,
        })
    }

    pub fn header(&self, name: &'static str) -> Option<&str> {
        find(&self.headers, name)
    }

    /// Takes the body, unless it nests too deep.
    pub fn take_json(&mut self) -> Result<Vec<u8>, Error> {
        let mut body = std::mem::take(&mut self.body);
        if body.starts_with("\u{feff}".as_bytes()) {
            body.drain(..3);
        }
        if nesting(&body) > limits::NESTING {
            return Err(Error::new(Code::TooLarge, format!("JSON may nest {} deep", limits::NESTING)));
        }
        Ok(body)
    }

    /// Sends JSON ahead of the response, if the client accepts an event stream.
    pub fn notify(&mut self, json: &str) {
        if !self.header("accept").is_some_and(|types| types.contains("text/event-stream")) {
            return;
        }
        if !std::mem::replace(&mut self.streaming, true) {
            let _ = self.writer.write_all(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\nTransfer-Encoding: chunked\r\n\r\n",
            );
        }
        let event = format!("data: {json}\n\n");
        let _ = write!(self.writer, "{:x}\r\n{event}\r\n", event.len()).and_then(|()| self.writer.flush());
    }

    /// Ends the exchange with one line of JSON. A client that has left is no one's loss.
    pub fn respond(mut self, status: u16, json: String) {
        let _ = if self.streaming {
            self.notify(&json);
            self.writer.write_all(b"0\r\n\r\n")
        } else {
            let kind = (!json.is_empty()).then(|| ("Content-Type", "application/json".to_owned()));
            let headers = self.response_headers.into_iter().chain(kind);
            let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
            Response::new(status.into(), headers.collect(), json.as_bytes(), Some(json.len()), None)
                .with_chunked_threshold(usize::MAX)
                .raw_print(&mut self.writer, HTTPVersion(1, 1), &[], self.method == "HEAD", None)
        }
        .and_then(|()| self.writer.flush());
    }

    pub fn fail(self, error: Error) {
        let Answer { status, body } = error.into();
        self.respond(status, body);
    }

    /// Answers 405.
    pub fn only_post(mut self) {
        let error = Error::new(Code::BadRequest, format!("{} takes POST", self.path));
        self.response_headers.push(("Allow", "POST".to_owned()));
        self.respond(405, Answer::from(error).body);
    }

    pub(crate) fn rpc(mut self, relay: &Relay) {
        if self.method != "POST" {
            return self.only_post();
        }
        let answer = self.take_json().and_then(parse).and_then(|request| relay.call(request, &mut self));
        let Answer { status, body } = answer.unwrap_or_else(Answer::from);
        self.respond(status, body);
    }
}

impl Caller for Exchange {
    fn waiting(&mut self, message: &str) {
        self.notify(&json!({ "waiting": message }).to_string());
    }

    /// tiny_http hides a disconnect, so this looks at the client's own socket.
    fn gone(&self) -> bool {
        let stream = &self.client.stream;
        match stream.set_read_timeout(Some(Duration::from_micros(1))).and_then(|()| stream.peek(&mut [0])) {
            Ok(count) => count == 0,
            Err(error) => !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted),
        }
    }
}

fn parse(body: Vec<u8>) -> Result<Request, Error> {
    // Serde would also fill a struct from a list, by position.
    let parsed = if body.trim_ascii_start().starts_with(b"{") {
        serde_json::from_slice(&body).map_err(|error| error.to_string())
    } else {
        Err("it must be a JSON object".to_owned())
    };
    parsed.map_err(|cause| {
        Error::new(Code::BadRequest, format!("the body is not a request: {cause:.400}"))
            .hint(r#"for example {"method":"click","params":{"target":"e5"}}"#)
    })
}

fn find<'a>(headers: &'a [Header], name: &'static str) -> Option<&'a str> {
    headers.iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

/// How deep JSON nests. serde_json counts this only for the parts that it builds.
fn nesting(json: &[u8]) -> usize {
    let (mut depth, mut deepest, mut quoted) = (0_usize, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
