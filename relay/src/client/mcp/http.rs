//! `/mcp`: the Streamable HTTP transport.

use std::{collections::BTreeSet, sync::Mutex};

use serde_json::Value;
use tablatch_protocol::{Code, Envelope, Error};
use tablatch_server::{Caller, Exchange, Relay, lock, random};

use super::{
    CURRENT, Fault, HANDSHAKES, HEADER_MISMATCH, INVALID_REQUEST, Incoming, Message, NO_METHOD, incomplete_meta, tools,
};

/// The session and id of each call that a 2025 client could cancel. Cancelling takes it out.
static FLIGHTS: Mutex<BTreeSet<(String, String)>> = Mutex::new(BTreeSet::new());

pub fn serve(relay: &Relay, mut exchange: Exchange) {
    if exchange.method != "POST" {
        return exchange.only_post();
    }
    let body = exchange.take_json().map_err(|error| Fault::new(INVALID_REQUEST, error.message).response(&Value::Null));
    let incoming = match body.and_then(|body| Incoming::parse(&body)) {
        Ok(incoming) => incoming,
        Err(fault) => return exchange.respond(400, fault.to_string()),
    };
    let mut status = 200;
    let response = incoming.answer(|message| {
        let session = exchange.header("mcp-session-id").map(str::to_owned);
        if let Some(flight) = session.clone().zip(message.cancels()) {
            lock(&FLIGHTS).remove(&flight);
        }
        if !message.is_request() {
            return None;
        }
        if let Err(fault) = check_headers(&exchange, message) {
            status = 400;
            return Some(fault.response(&message.id));
        }
        let client = message.client().unwrap_or_else(|| "mcp".to_owned());
        if message.method == "initialize" {
            // The session is only the agent's name, so it needs no table and outlives a restart.
            exchange
                .response_headers
                .push(("Mcp-Session-Id", format!("{client}-{:.12}", random().unwrap_or_default())));
        }
        let agent = exchange.header("tablatch-agent").or(session.as_deref()).unwrap_or(&client).to_owned();
        let flight = session.map(|session| (session, message.id.to_string()));
        let mut caller = Waiter { exchange: &mut exchange, message, flight, step: 0 };
        let response = message
            .respond(false, |call| tools::result(caller.call(relay, call, agent).unwrap_or_else(Envelope::from)));
        if let Some(code) = response["error"]["code"].as_i64().filter(|_| message.is_current()) {
            status = if code == i64::from(NO_METHOD) { 404 } else { 400 };
        }
        Some(response)
    });
    match response {
        Some(response) => exchange.respond(status, response.to_string()),
        None => exchange.respond(202, String::new()),
    }
}

/// The current revision mirrors parts of the body in headers, and the two must agree.
fn check_headers(exchange: &Exchange, message: &Message) -> Result<(), Fault> {
    let (params, declared) = (message.params(), exchange.header("mcp-protocol-version"));
    let Some(version) = &params.meta.version else {
        return match declared {
            Some(CURRENT) => Err(incomplete_meta()),
            Some(other) if !HANDSHAKES.contains(&other) => Err(Fault::unsupported(other)),
            _ => Ok(()),
        };
    };
    let name = (message.method == "tools/call").then_some(("Mcp-Name", &params.name));
    let mut mirrored = [("MCP-Protocol-Version", version), ("Mcp-Method", &message.method)].into_iter().chain(name);
    match mirrored.find(|(header, value)| exchange.header(header) != Some(value)) {
        Some((header, _)) => {
            Err(Fault::new(HEADER_MISMATCH, format!("the {header} header is missing or differs from the body")))
        }
        None => Ok(()),
    }
}

struct Waiter<'a> {
    exchange: &'a mut Exchange,
    message: &'a Message,
    flight: Option<(String, String)>,
    step: u32,
}

impl Waiter<'_> {
    fn call(&mut self, relay: &Relay, call: tools::Call, agent: String) -> Result<Envelope, Error> {
        let request = call.request(agent)?;
        lock(&FLIGHTS).extend(self.flight.clone());
        let answer = relay.call(request, self);
        self.flight.as_ref().map(|flight| lock(&FLIGHTS).remove(flight));
        serde_json::from_str(&answer?.body)
            .map_err(|error| Error::new(Code::Internal, format!("the browser's reply is malformed: {error}")))
    }
}

impl Caller for Waiter<'_> {
    fn waiting(&mut self, news: &str) {
        self.step += 1;
        if let Some(progress) = self.message.progress(self.step, news) {
            self.exchange.notify(&progress.to_string());
        }
    }

    fn gone(&self) -> bool {
        self.exchange.gone() || self.flight.as_ref().is_some_and(|flight| !lock(&FLIGHTS).contains(flight))
    }
}
