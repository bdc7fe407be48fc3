//! One browser's WebSocket. Only its writer thread writes, so a frozen browser holds up no caller,
//! and a call that is still queued can be withdrawn.

use std::{
    collections::HashMap,
    error::Error,
    io::Write,
    net::{Shutdown, TcpStream},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use tablatch_protocol::{
    MAX_BODY_BYTES,
    link::{Browser, Call, HEARTBEAT_MS, Handshake, SILENCE_MS, Side, ToExtension, ToRelay},
};
use tungstenite::{
    Message, WebSocket,
    handshake::derive_accept_key,
    protocol::{Role, WebSocketConfig},
};

use crate::{Answer, Relay, guard::Client, lock, random};

type Socket<'a> = WebSocket<&'a TcpStream>;
type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub enum Event {
    Waiting(String),
    Reply(Answer),
    Lost,
}

enum Outgoing {
    Frame(ToExtension),
    Call(u64),
}

struct Pending {
    /// Until the writer takes it, the browser cannot have seen the call.
    unsent: Option<String>,
    events: Sender<Event>,
}

#[derive(Default)]
struct State {
    closed: bool,
    seq: u64,
    pending: HashMap<u64, Pending>,
}

pub struct Link {
    browser: Mutex<Browser>,
    state: Mutex<State>,
    queue: Sender<Outgoing>,
    stream: TcpStream,
}

impl Link {
    pub fn browser(&self) -> Browser {
        lock(&self.browser).clone()
    }

    pub fn is_open(&self) -> bool {
        !lock(&self.state).closed
    }

    /// Numbers a call and queues it.
    pub fn send(&self, call: &mut Call) -> Receiver<Event> {
        call.seq = {
            let mut state = lock(&self.state);
            state.seq += 1;
            state.seq
        };
        // `ToExtension::Call`, without giving up the call, which may have to go out again.
        let unsent = serde_json::to_string(&HashMap::from([("call", &*call)])).ok();
        let (events, receiver) = mpsc::channel();
        let mut state = lock(&self.state);
        if state.closed {
            let _ = events.send(Event::Lost);
        }
        state.pending.insert(call.seq, Pending { unsent, events });
        let _ = self.queue.send(Outgoing::Call(call.seq));
        receiver
    }

    /// Gives up on a call, and says whether the browser may have seen it.
    pub fn withdraw(&self, seq: u64) -> bool {
        let delivered = lock(&self.state).pending.remove(&seq).is_none_or(|call| call.unsent.is_none());
        if delivered {
            self.post(ToExtension::Cancel { seq });
        }
        delivered
    }

    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.closed = true;
        let _ = self.stream.shutdown(Shutdown::Both);
        for call in state.pending.values() {
            let _ = call.events.send(Event::Lost);
        }
        // This wakes the writer, whose write then fails.
        self.post(ToExtension::Ping);
    }

    fn post(&self, frame: ToExtension) {
        let _ = self.queue.send(Outgoing::Frame(frame));
    }

    fn write(&self, queue: &Receiver<Outgoing>) -> Result<()> {
        let mut socket = WebSocket::from_raw_socket(&self.stream, Role::Server, Some(small()));
        let mut beat = Instant::now();
        loop {
            let wait = beat.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout);
            match wait.and_then(|wait| queue.recv_timeout(wait)) {
                Ok(Outgoing::Frame(frame)) => write(&mut socket, &frame)?,
                Ok(Outgoing::Call(seq)) => {
                    let mut state = lock(&self.state);
                    let open = !state.closed;
                    let text = state.pending.get_mut(&seq).and_then(|call| call.unsent.take_if(|_| open));
                    drop(state);
                    let large = text.as_ref().is_some_and(|text| text.len() > 1 << 20);
                    text.map_or(Ok(()), |text| socket.send(Message::text(text)))?;
                    if large {
                        // The socket's buffer would stay as large as the largest upload.
                        socket = WebSocket::from_raw_socket(&self.stream, Role::Server, Some(small()));
                    }
                }
                Err(_) => {
                    write(&mut socket, &ToExtension::Ping)?;
                    beat = Instant::now() + Duration::from_millis(HEARTBEAT_MS);
                }
            }
        }
    }

    fn read(&self, socket: &mut Socket, disk: &mpsc::SyncSender<ToRelay>) -> Result<()> {
        loop {
            match read(socket)? {
                ToRelay::Reply { seq, status, body } => {
                    let answer = Answer { status: status.clamp(200, 599), body: Box::<str>::from(body).into() };
                    let call = lock(&self.state).pending.remove(&seq);
                    call.map(|call| call.events.send(Event::Reply(answer)));
                }
                ToRelay::Waiting { seq, message } => {
                    lock(&self.state).pending.get(&seq).map(|call| call.events.send(Event::Waiting(message)));
                }
                ToRelay::Renamed { name } => lock(&self.browser).name = name,
                frame @ (ToRelay::Audit { .. } | ToRelay::AuditRead { .. }) => disk.send(frame)?,
                ToRelay::Pong | ToRelay::Hello { .. } | ToRelay::Join { .. } => {}
            }
        }
    }
}

/// Upgrades a connection and runs it as a link until it breaks or goes silent.
pub(crate) fn serve(relay: &Relay, client: &Client, key: &str, early: Vec<u8>) {
    let Ok((mut socket, browser)) = pair(&relay.config.secret, &client.stream, key, early) else {
        return;
    };
    let Ok(stream) = client.stream.try_clone() else {
        return;
    };
    *lock(&client.idle) = None;
    let id = browser.id.clone();
    let (queue, outgoing) = mpsc::channel();
    let link = &Arc::new(Link { browser: Mutex::new(browser), state: Mutex::default(), queue, stream });
    relay.join(link);
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = link.write(&outgoing);
            link.close();
        });
        // The disk has a thread of its own, so that no reply waits for it.
        let (disk, jobs) = mpsc::sync_channel(1024);
        scope.spawn(move || {
            jobs.iter().filter_map(|job| relay.audit.serve(&id, job)).for_each(|frame| link.post(frame))
        });
        let _ = link.read(&mut socket, &disk);
        link.close();
    });
}

fn pair<'a>(secret: &str, mut stream: &'a TcpStream, key: &str, early: Vec<u8>) -> Result<(Socket<'a>, Browser)> {
    let accept = derive_accept_key(key.as_bytes());
    let response = format!(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
    );
    stream.write_all(response.as_bytes())?;
    stream.set_read_timeout(Some(Duration::from_millis(SILENCE_MS)))?;
    let mut socket = WebSocket::from_partially_read(stream, early, Role::Server, Some(small()));
    let ToRelay::Hello { nonce: theirs } = read(&mut socket)? else {
        return Err("expected hello".into());
    };
    let nonce = random()?;
    let handshake = Handshake { secret, extension_nonce: &theirs, relay_nonce: &nonce };
    write(&mut socket, &ToExtension::Challenge { nonce: nonce.clone(), proof: handshake.prove(Side::Relay) })?;
    match read(&mut socket)? {
        ToRelay::Join { proof, browser } if handshake.verify(Side::Extension, &proof) => {
            let limit = Some(MAX_BODY_BYTES + 1024);
            socket.set_config(|config| *config = config.max_message_size(limit).max_frame_size(limit));
            Ok((socket, browser))
        }
        _ => Err("not paired".into()),
    }
}

/// The limits for a peer that has proved nothing yet.
fn small() -> WebSocketConfig {
    WebSocketConfig::default().read_buffer_size(16 * 1024).max_message_size(Some(4096)).max_frame_size(Some(4096))
}

fn read(socket: &mut Socket) -> Result<ToRelay> {
    Ok(serde_json::from_str(socket.read()?.to_text()?)?)
}

fn write(socket: &mut Socket, frame: &ToExtension) -> Result<()> {
    Ok(socket.send(Message::text(serde_json::to_string(frame)?))?)
}
