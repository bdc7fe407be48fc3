//! The relay. It carries an agent's JSON to the extension and the answer back, and decides nothing.
//!
//! The guard owns the port and hands each checked request to tiny_http, whose handlers pass calls
//! to [`Relay`], which picks a browser's link.

mod audit;
mod exchange;
pub mod files;
mod guard;
mod link;
mod relay;
mod wire;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

pub use exchange::Exchange;
pub use guard::{PROOF_PATH, identity};
pub use relay::{Answer, Caller, Relay, reads_only};
use socket2::{Domain, Socket, Type};
pub use wire::read_chunked;

/// What the relay refuses past. The largest body is `tablatch_protocol::MAX_BODY_BYTES`.
pub mod limits {
    pub const HEAD_BYTES: usize = 16 * 1024;
    pub const HEADERS: usize = 64;
    pub const NESTING: usize = 64;
    /// Of an agent's name or a call's id.
    pub const LABEL_CHARS: usize = 200;
    pub const CONNECTIONS: usize = 256;
    pub const CALLS: usize = 128;
    /// All the request bodies in flight, together.
    pub const BODIES_BYTES: usize = 160 * 1024 * 1024;
}

pub struct Config {
    pub home: PathBuf,
    /// 0 takes any free port.
    pub port: u16,
    /// The pairing secret that the extension holds.
    pub secret: String,
    /// The build of the extension that shipped with this relay.
    pub build: String,
}

/// A relay that holds its port and has stored its token.
pub struct Server {
    listener: TcpListener,
    http: tiny_http::Server,
    guard: Arc<guard::Guard>,
}

impl Server {
    pub fn bind(mut config: Config) -> io::Result<Self> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        // On Unix this only allows a quick restart. On Windows it would let two programs share the port.
        socket.set_reuse_address(cfg!(unix))?;
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, config.port)).into())?;
        socket.listen(1024)?;
        let listener = TcpListener::from(socket);
        config.port = listener.local_addr()?.port();

        // Holding the port makes the files that are named after it ours to replace.
        let run_file = |kind| files::run_file(&config.home, config.port, kind);
        let token = random()?;
        files::write(&run_file("token"), token.as_bytes())?;
        let (http, inner) = wire::Inner::listen(run_file("sock"))?;
        let guard = Arc::new(guard::Guard::new(Relay::new(config), token, inner));
        Ok(Self { listener, http, guard })
    }

    pub fn port(&self) -> u16 {
        self.guard.relay.config.port
    }

    /// Serves until tiny_http fails. `other` gets each request that is not for `/rpc` or `/relay`.
    pub fn run(self, other: impl Fn(&Relay, Exchange) + Send + Sync + 'static) -> io::Result<()> {
        let Self { listener, http, guard } = self;
        let front = Arc::clone(&guard);
        thread::Builder::new().spawn(move || front.accept(&listener))?;
        let other = Arc::new(other);
        loop {
            let request = http.recv()?;
            let (guard, other) = (Arc::clone(&guard), Arc::clone(&other));
            // If there is no thread to be had, the request is dropped, which answers 500.
            let _ = thread::Builder::new().spawn(move || {
                let Some(exchange) = Exchange::new(request, &guard) else {
                    return;
                };
                match exchange.path.as_str() {
                    "/rpc" => exchange.rpc(&guard.relay),
                    "/relay" => exchange.respond(200, guard.relay.describe().to_string()),
                    _ => other(&guard.relay, exchange),
                }
            });
        }
    }
}

/// 256 random bits in hex.
pub fn random() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Locks a mutex whose data is whole after every statement, so a panic elsewhere does not matter.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
