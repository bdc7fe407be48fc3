//! `tablatch serve`: the relay, with the routes that are generated from the command table.

use std::{env, io::ErrorKind, process};

use anyhow::{Context, Result, bail};
use tablatch_protocol::{Code, Error};
use tablatch_server::{Config, Exchange, Relay, Server};

use crate::{
    client::{mcp, openapi, output},
    home::Home,
    setup::extension::BUILD,
};

pub fn run(home: &Home, detach: bool) -> Result<()> {
    prepare_process(detach);
    let secret = home.secret()?;
    // A Unix socket's path may have only about 100 bytes, so the relay names its files relatively.
    env::set_current_dir(&home.dir)?;
    let server = match Server::bind(Config { home: ".".into(), port: home.port, secret, build: BUILD.to_owned() }) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!(
                "port {} is taken; `tablatch stop` ends a relay of yours, and TABLATCH_PORT picks another port",
                home.port
            )
        }
        bound => bound.with_context(|| format!("cannot serve port {} from {}", home.port, home.dir.display()))?,
    };
    output::say(&format!("listening on http://127.0.0.1:{}", server.port()));
    let port = server.port();
    Ok(server.run(move |relay, exchange| route(relay, exchange, port))?)
}

fn route(relay: &Relay, exchange: Exchange, port: u16) {
    match (exchange.method.as_str(), exchange.path.as_str()) {
        (_, "/mcp") => mcp::http::serve(relay, exchange),
        ("GET", "/openapi.json") => exchange.respond(200, openapi::document(port).to_string()),
        ("POST", "/stop") => {
            // The caller learns that the port is free when its connection closes.
            process::exit(0)
        }
        (_, "/stop") => exchange.only_post(),
        _ => exchange.fail(
            Error::new(Code::NotFound, "there is no such route").hint("POST to /rpc or /mcp, or GET /openapi.json"),
        ),
    }
}

#[cfg(unix)]
fn prepare_process(detach: bool) {
    use rustix::process::{Resource, getrlimit, setrlimit, setsid};
    if detach {
        let _ = setsid();
    }
    // macOS allows 256 descriptors by default, which is fewer than the relay's limits need.
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.current.map(|now| now.max(limit.maximum.unwrap_or(u64::MAX).min(2048)));
    let _ = setrlimit(Resource::Nofile, limit);
}

#[cfg(not(unix))]
fn prepare_process(_detach: bool) {}
