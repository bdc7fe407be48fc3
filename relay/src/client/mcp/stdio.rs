//! `tablatch mcp`: one message a line. Each tool call has a thread and a connection of its own.

use std::{
    collections::HashMap,
    io::{self, BufRead, Read, Write},
    net::{Shutdown, TcpStream},
    path::PathBuf,
    process,
    sync::{Condvar, Mutex, OnceLock},
    thread,
    time::Duration,
};

use anyhow::{Result, bail};
use serde_json::{Value, json, value::to_raw_value};
use tablatch_protocol::{Code, Envelope, Error, MAX_BODY_BYTES};
use tablatch_server::lock;

use super::{Fault, INVALID_REQUEST, Incoming, Message, Roots, tools, uploads};
use crate::{
    client::{Connection, output},
    home::{Home, setting},
};

/// How long calls that need no one's answer may run on after the client has closed our input.
const LAST_CALLS: Duration = Duration::from_secs(2);

/// A call in progress. Dropping it closes its connection, which cancels it.
#[derive(Default)]
struct Flight {
    socket: Option<TcpStream>,
    asking: bool,
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.socket.iter().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }
}

#[derive(Default)]
struct State {
    flights: HashMap<String, Flight>,
    closed: bool,
    /// Whether a 2025 client said that it has roots, and its answers to our requests for them.
    has_roots: bool,
    roots: HashMap<String, Option<Roots>>,
}

struct Session<'a> {
    home: &'a Home,
    agent: OnceLock<String>,
    state: Mutex<State>,
    changed: Condvar,
}

pub fn run(home: &Home) -> Result<()> {
    let session = &Session { home, agent: OnceLock::new(), state: Mutex::default(), changed: Condvar::new() };
    thread::scope(|scope| {
        let mut input = io::stdin().lock();
        loop {
            let mut line = Vec::new();
            if input.by_ref().take(MAX_BODY_BYTES as u64 + 1).read_until(b'\n', &mut line).unwrap_or(0) == 0 {
                break;
            }
            if line.len() > MAX_BODY_BYTES {
                let _ = input.skip_until(b'\n');
                send(
                    &Fault::new(INVALID_REQUEST, format!("a message may have {MAX_BODY_BYTES} bytes"))
                        .response(&Value::Null),
                );
            } else if !line.trim_ascii().is_empty() {
                let Ok(incoming) = Incoming::parse(&line).map_err(|fault| send(&fault)) else {
                    continue;
                };
                // This much is done in order, so that a cancellation always finds its call.
                incoming.messages.iter().for_each(|message| session.note(message));
                let slow = incoming.messages.iter().any(|message| message.method == "tools/call");
                let answer = move || session.answer(&incoming);
                if slow { drop(scope.spawn(answer)) } else { answer() }
            }
        }
        // The client has left. What waits for the person must never run.
        let mut state = lock(&session.state);
        state.closed = true;
        state.flights.retain(|_, flight| !flight.asking);
        drop(session.changed.wait_timeout_while(state, LAST_CALLS, |state| !state.flights.is_empty()));
        lock(&session.state).flights.clear();
    });
    Ok(())
}

fn send(message: &Value) {
    let _ = io::stdout().write_all(format!("{message}\n").as_bytes());
}

impl Session<'_> {
    fn note(&self, message: &Message) {
        let mut state = lock(&self.state);
        if let Some(client) = message.client() {
            self.name(&client);
        }
        match (message.method.as_str(), message.cancels()) {
            (_, Some(id)) => drop(state.flights.remove(&id)),
            ("initialize", _) => state.has_roots = message.params().capabilities.roots.is_some(),
            ("", _) => {
                let asked = state.roots.get_mut(message.id.as_str().unwrap_or_default());
                asked.into_iter().for_each(|roots| *roots = Some(message.result.clone().unwrap_or_default()));
                self.changed.notify_all();
            }
            _ => {}
        }
        if message.is_request() {
            state.flights.insert(message.id.to_string(), Flight::default());
        }
    }

    fn name(&self, client: &str) -> &str {
        self.agent.get_or_init(|| setting("TABLATCH_AGENT").unwrap_or_else(|| format!("{client}-{}", process::id())))
    }

    fn answer(&self, incoming: &Incoming) {
        let response = incoming.answer(|message| {
            let response = message.is_request().then(|| message.respond(true, |call| self.call(message, call)))?;
            // A cancelled request gets no response.
            lock(&self.state).flights.remove(&message.id.to_string()).map(|_| response)
        });
        response.iter().for_each(send);
        self.changed.notify_all();
    }

    fn call(&self, message: &Message, mut call: tools::Call) -> Value {
        let paths = call.params.get("files").and_then(|files| serde_json::from_str::<Vec<PathBuf>>(files.get()).ok());
        let outcome = match paths {
            Some(paths) => {
                let Some(roots) = self.roots(message) else {
                    return json!({ "resultType": "input_required", "inputRequests": { "roots": { "method": "roots/list" } } });
                };
                uploads::read(self.home, &roots, &paths).and_then(|files| {
                    call.params.insert("files".to_owned(), to_raw_value(&files)?);
                    self.carry(message, call)
                })
            }
            None => self.carry(message, call),
        };
        tools::result(outcome.unwrap_or_else(|error| output::as_error(error).into()))
    }

    fn carry(&self, message: &Message, call: tools::Call) -> Result<Envelope> {
        let (id, request) = (message.id.to_string(), call.request(self.name("mcp").to_owned())?);
        let mut connection = Connection::open(self.home)?;
        match lock(&self.state).flights.get_mut(&id) {
            Some(flight) => flight.socket = Some(connection.socket()?),
            None => bail!(Error::new(Code::Cancelled, "the client cancelled it")),
        }
        let mut step = 0;
        let mut envelope = connection.call(&request, &mut |news| {
            step += 1;
            message.progress(step, news).iter().for_each(send);
            let mut state = lock(&self.state);
            if state.closed {
                state.flights.remove(&id);
            }
            state.flights.entry(id.clone()).and_modify(|flight| flight.asking = true);
        });
        // A model cannot read a PDF's base64, but it can open a file.
        if request.method == "pdf" {
            output::save(&request.method, &mut envelope, None)?;
        }
        Ok(envelope)
    }

    /// The client's roots, or none if it must be asked for them and then repeat the call.
    fn roots(&self, message: &Message) -> Option<Roots> {
        if let Some(capabilities) = &message.params().meta.capabilities {
            return message
                .params()
                .input_responses
                .roots
                .clone()
                .or_else(|| capabilities.roots.is_none().then(Roots::default));
        }
        let (mut state, id) = (lock(&self.state), format!("roots-{}", message.id));
        if state.has_roots {
            state.roots.insert(id.clone(), None);
            drop(state);
            send(&json!({ "jsonrpc": "2.0", "id": id, "method": "roots/list" }));
            let unanswered = |state: &mut State| !state.closed && state.roots[&id].is_none();
            drop(self.changed.wait_timeout_while(lock(&self.state), Duration::from_secs(10), unanswered));
            state = lock(&self.state);
        }
        Some(state.roots.remove(&id).flatten().unwrap_or_default())
    }
}
