//! The front door. tiny_http puts no bound on heads, bodies, connections or time, so the guard
//! owns the port, checks who is calling, and passes on only whole requests, one at a time.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use subtle::ConstantTimeEq;
use tablatch_protocol::{Code, EXTENSION_ID, Error, MAX_BODY_BYTES, link as frames};

use crate::{
    Answer, Relay, limits, link, lock, random,
    wire::{Head, Inner, Timed, read_chunked},
};

/// `GET` of this and a nonce, the one route without a token, returns the relay's [`identity`].
pub const PROOF_PATH: &str = "/proof/";
/// The header that tells a handler which client a request came from.
pub(crate) const TICKET: &str = "tablatch-ticket";
/// The headers about the client's connection, which do not hold for ours.
const HOP: [&str; 7] = ["connection", "content-length", "expect", "te", "transfer-encoding", "upgrade", TICKET];
const IDLE: Duration = Duration::from_secs(120);
const HEAD_TIME: Duration = Duration::from_secs(10);
const BODY_TIME: Duration = Duration::from_secs(60);

/// How a relay shows that it knows the token, before a client sends it. The port is part of the
/// proof, so that a stranger on one port cannot borrow the answer of a relay on another.
pub fn identity<'a>(token: &'a str, nonce: &'a str, port: &'a str) -> frames::Handshake<'a> {
    frames::Handshake { secret: token, extension_nonce: nonce, relay_nonce: port }
}

pub(crate) struct Client {
    pub stream: TcpStream,
    /// Since when it has had no whole, authorised request in progress.
    pub idle: Mutex<Option<Instant>>,
}

pub(crate) struct Guard {
    pub relay: Relay,
    pub clients: Mutex<HashMap<String, Arc<Client>>>,
    token: String,
    inner: Inner,
    calls: AtomicUsize,
    bodies: AtomicUsize,
}

/// A share of a limit, given back when dropped.
struct Share<'a>(&'a AtomicUsize, usize);

impl Share<'_> {
    fn grow(&mut self, by: usize, limit: usize, what: &str) -> Result<(), Error> {
        self.1 += by;
        if self.0.fetch_add(by, Relaxed) + by <= limit {
            return Ok(());
        }
        Err(Error::new(Code::TooLarge, format!("the relay takes {limit} {what} at once"))
            .hint("nothing was done; send it again when other calls have ended"))
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

/// Why a connection ends early.
struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self(Error::new(Code::BadRequest, format!("the request could not be read: {error}")))
    }
}

impl Guard {
    pub fn new(relay: Relay, token: String, inner: Inner) -> Self {
        Self { relay, token, inner, clients: Mutex::default(), calls: 0.into(), bodies: 0.into() }
    }

    pub fn accept(self: Arc<Self>, listener: &TcpListener) {
        loop {
            // Running out of descriptors or threads passes once a client leaves.
            if listener.accept().and_then(|(stream, _)| self.admit(stream)).is_err() {
                thread::sleep(Duration::from_millis(10));
            }
        }
    }

    fn admit(self: &Arc<Self>, stream: TcpStream) -> io::Result<()> {
        // With Nagle's algorithm on, a reply of two segments waits 40 ms for an acknowledgement.
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(HEAD_TIME))?;
        let (guard, ticket) = (Arc::clone(self), random()?);
        let client = Arc::new(Client { stream, idle: Mutex::new(Some(Instant::now())) });
        let mut clients = lock(&self.clients);
        if clients.len() >= limits::CONNECTIONS {
            // The client that has stalled longest makes room, so that stallers lock no one out.
            let idle = clients.iter().filter_map(|(ticket, client)| Some(((*lock(&client.idle))?, ticket.clone())));
            let stalled = idle.min().and_then(|(_, ticket)| clients.remove(&ticket));
            let _ = stalled.ok_or(io::ErrorKind::QuotaExceeded)?.stream.shutdown(Shutdown::Both);
        }
        let entry = (ticket.clone(), Arc::clone(&client));
        thread::Builder::new().spawn(move || {
            guard.serve(&client, &ticket);
            lock(&guard.clients).remove(&ticket);
        })?;
        clients.extend([entry]);
        Ok(())
    }

    fn serve(&self, client: &Client, ticket: &str) {
        let mut reader = BufReader::new(Timed { stream: &client.stream, deadline: Instant::now() + IDLE });
        while reader.fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
            let outcome = self.request(&mut reader, client, ticket);
            *lock(&client.idle) = Some(Instant::now());
            match outcome {
                Ok(true) => reader.get_mut().deadline = Instant::now() + IDLE,
                Ok(false) => return,
                Err(Refusal(error)) => {
                    let Answer { status, body } = error.into();
                    let challenge = if status == 401 { "WWW-Authenticate: Bearer\r\n" } else { "" };
                    let _ = respond(&client.stream, status, &format!("{challenge}Connection: close\r\n"), &body);
                    // Closing with bytes unread resets the connection, and the sender would miss the answer.
                    let _ = client.stream.shutdown(Shutdown::Write);
                    reader.get_mut().deadline = Instant::now() + Duration::from_secs(2);
                    let _ = io::copy(&mut reader, &mut io::sink());
                    return;
                }
            }
        }
    }

    /// Serves one request, and says whether the connection may carry another.
    fn request(&self, reader: &mut BufReader<Timed>, client: &Client, ticket: &str) -> Result<bool, Refusal> {
        reader.get_mut().deadline = Instant::now() + HEAD_TIME;
        let head = Head::read(reader)?;
        let port = self.relay.config.port.to_string();
        // A page that rebinds its own name to 127.0.0.1 still sends that name.
        if !["127.0.0.1", "localhost"].iter().any(|host| head.is("host", &format!("{host}:{port}"))) {
            return Err(Error::new(Code::Denied, format!("the Host header must be 127.0.0.1:{port}")).into());
        }
        if head.target == frames::PATH && head.is("origin", &format!("chrome-extension://{EXTENSION_ID}")) {
            let key = head.get("sec-websocket-key").unwrap_or_default();
            link::serve(&self.relay, client, &key, reader.buffer().to_vec());
            return Ok(false);
        }
        if head.get("origin").is_some() {
            return Err(Error::new(Code::Denied, "a request with an Origin header comes from a web page").into());
        }
        if let Some(nonce) = head.target.strip_prefix(PROOF_PATH).filter(|_| head.method == "GET") {
            let proof = identity(&self.token, nonce, &port).prove(frames::Side::Relay);
            respond(&client.stream, 200, "", &format!("\"{proof}\""))?;
            return Ok(head.keep_alive);
        }
        self.authorise(&head)?;

        reader.get_mut().deadline = Instant::now() + BODY_TIME;
        let (mut call, mut memory) = (Share(&self.calls, 0), Share(&self.bodies, 0));
        let body = read_body(&head, reader, &mut memory)?;
        call.grow(1, limits::CALLS, "calls")?;
        *lock(&client.idle) = None;
        let mut inner = self.forward(&head, ticket, body)?;
        Ok(io::copy(&mut inner, &mut &client.stream).is_ok() && head.keep_alive)
    }

    fn authorise(&self, head: &Head) -> Result<(), Error> {
        let sent = head.get("authorization").unwrap_or_default();
        let (scheme, token) = sent.split_once(' ').unwrap_or_default();
        if scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into() {
            return Ok(());
        }
        Err(Error::new(Code::Unauthorized, "the bearer token is missing or wrong")
            .hint("send `Authorization: Bearer $(tablatch token)`; the token is new at every start of the relay"))
    }

    /// Gives tiny_http a request in one plain form. It closes the socket after its response.
    fn forward(&self, head: &Head, ticket: &str, body: Vec<u8>) -> io::Result<impl Read> {
        let (method, target, length) = (&head.method, &head.target, body.len());
        if !target.is_ascii() {
            return Err(io::Error::other("its path is not percent-encoded"));
        }
        let mut text = format!(
            "{method} {target} HTTP/1.1\r\nconnection: close\r\ncontent-length: {length}\r\n{TICKET}: {ticket}\r\n"
        );
        for (name, value) in &head.headers {
            if value.is_ascii() && !HOP.contains(&name.as_str()) {
                text.extend([name, ": ", value, "\r\n"]);
            }
        }
        let mut inner = self.inner.connect()?;
        inner.write_all((text + "\r\n").as_bytes())?;
        inner.write_all(&body)?;
        Ok(inner)
    }
}

fn read_body(head: &Head, reader: &mut BufReader<Timed>, memory: &mut Share) -> Result<Vec<u8>, Refusal> {
    let mut body = Vec::new();
    let mut take = |reader: &mut BufReader<Timed>, size: usize| -> Result<(), Refusal> {
        if size > MAX_BODY_BYTES - body.len() {
            return Err(Error::new(Code::TooLarge, format!("a body may have {MAX_BODY_BYTES} bytes")).into());
        }
        memory.grow(size, limits::BODIES_BYTES, "bytes of requests")?;
        let start = body.len();
        body.resize(start + size, 0);
        Ok(reader.read_exact(&mut body[start..])?)
    };
    if head.is("expect", "100-continue") {
        reader.get_mut().stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    let length = head.get("content-length").map(|length| length.parse());
    match (length, head.get("transfer-encoding")) {
        (None, None) => {}
        (Some(Ok(length)), None) => take(reader, length)?,
        (None, Some(coding)) if coding.eq_ignore_ascii_case("chunked") => read_chunked(reader, take)?,
        _ => return Err(io::Error::other("send one Content-Length, or a chunked body").into()),
    }
    Ok(body)
}

fn respond(mut stream: &TcpStream, status: u16, headers: &str, body: &str) -> io::Result<()> {
    let (reason, length) = (tiny_http::StatusCode(status).default_reason_phrase(), body.len());
    let response = format!(
        "HTTP/1.1 {status} {reason}\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
    );
    stream.write_all(response.as_bytes())
}
