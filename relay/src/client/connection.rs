//! A connection to this user's relay, which is started if it is down.

use std::{
    env,
    fs::{self, OpenOptions},
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::{Ipv4Addr, TcpStream},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tablatch_protocol::{
    Code, DEFAULT_TIMEOUT_MS, Envelope, Error, Request,
    link::{Browser, Side},
    spec,
};
use tablatch_server::{PROOF_PATH, files, identity, random, read_chunked, reads_only};

use crate::home::{Home, setting};

/// How long a relay may take over anything that needs no browser.
const PATIENCE: Duration = Duration::from_secs(8);

/// What `GET /relay` says.
#[derive(Deserialize)]
pub struct Running {
    pub version: String,
    pub build: String,
    pub pid: u32,
    pub browsers: Vec<Browser>,
}

pub struct Connection {
    pub token: String,
    port: u16,
    stream: BufReader<TcpStream>,
}

impl Connection {
    pub fn open(home: &Home) -> Result<Self> {
        if let Some(connection) = Self::existing(home)? {
            return Ok(connection);
        }
        if setting("TABLATCH_TOKEN").is_some() {
            bail!(
                Error::new(Code::NoBrowser, format!("nothing listens on port {}", home.port))
                    .hint("TABLATCH_TOKEN is set, so no relay is started here; bring up the tunnel to it")
            );
        }
        start(home)
    }

    /// Connects if something listens, and has it prove that it knows the token before sending that.
    pub fn existing(home: &Home) -> Result<Option<Self>> {
        let port = home.port;
        let stream = match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            // A reset is a relay that was stopping.
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset) => {
                return Ok(None);
            }
            connected => connected.with_context(|| format!("cannot connect to port {port}"))?,
        };
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut connection = Self { token: String::new(), port, stream: BufReader::new(stream) };
        let nonce = random()?;
        let proof = connection.exchange("GET", &format!("{PROOF_PATH}{nonce}"), &[], 1024, &mut |_| {});
        // A relay stores its token before it answers anyone, so the file is read second.
        let token = setting("TABLATCH_TOKEN").or_else(|| fs::read_to_string(home.run_file("token")).ok());
        match (proof, token) {
            (Ok(proof), Some(token)) if identity(&token, &nonce, &port.to_string()).verify(Side::Relay, proof.trim_matches('"')) => {
                Ok(Some(Self { token, ..connection }))
            }
            (Err(_), _) if TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() => Ok(None),
            _ => bail!(Error::new(Code::NoBrowser, format!("the program on port {port} did not prove to be your relay, so it was sent nothing")).hint(
                match setting("TABLATCH_TOKEN") {
                    Some(_) => "TABLATCH_TOKEN may be out of date: the token is new at every start of the relay",
                    None => "if it is a relay, set the TABLATCH_HOME that it runs with; if not, pick a free TABLATCH_PORT and run `tablatch install`",
                }
            )),
        }
    }

    pub fn running(&mut self) -> Result<Running> {
        Ok(serde_json::from_str(&self.exchange("GET", "/relay", &[], u64::MAX, &mut |_| {})?)?)
    }

    /// Another handle on the socket. Shutting it down cancels the call in progress.
    pub fn socket(&self) -> io::Result<TcpStream> {
        self.stream.get_ref().try_clone()
    }

    /// Makes one call. `waiting` hears when the call waits for the person.
    pub fn call(&mut self, request: &Request, waiting: &mut dyn FnMut(&str)) -> Envelope {
        let mut call = || -> Result<Envelope> {
            let timeout = Duration::from_millis(request.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
            self.stream.get_ref().set_read_timeout(Some(timeout + PATIENCE))?;
            Ok(serde_json::from_str(&self.exchange(
                "POST",
                "/rpc",
                &serde_json::to_vec(request)?,
                u64::MAX,
                waiting,
            )?)?)
        };
        call().unwrap_or_else(|error| {
            let (method, cause) = (&request.method, format!("the relay went away ({error})"));
            if spec(method).is_ok_and(reads_only) {
                return Error::new(Code::NoBrowser, format!("{cause}; nothing was changed")).hint("try again").into();
            }
            Error::new(Code::OutcomeUnknown, format!("{cause}; {method} may or may not have happened"))
                .hint("look at the page before you repeat it")
                .into()
        })
    }

    fn exchange(
        &mut self,
        method: &str,
        path: &str,
        body: &[u8],
        limit: u64,
        waiting: &mut dyn FnMut(&str),
    ) -> Result<String> {
        let mut head = format!("{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n", self.port);
        if !self.token.is_empty() {
            head += &format!("Authorization: Bearer {}\r\nAccept: application/json, text/event-stream\r\n", self.token);
        }
        head += &format!("Content-Length: {}\r\n\r\n", body.len());
        self.stream.get_mut().write_all(&[head.as_bytes(), body].concat())?;

        let mut reader = self.stream.by_ref().take(limit);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            ensure!(reader.read_until(b'\n', &mut head)? > 0, "the connection closed");
        }
        let mut headers = [httparse::EMPTY_HEADER; 16];
        httparse::Response::new(&mut headers).parse(&head)?;
        let mut text = String::new();
        match headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length")) {
            Some(length) => drop(reader.take(str::from_utf8(length.value)?.parse()?).read_to_string(&mut text)?),
            // The relay sends one event a chunk, and the last is the envelope.
            None => read_chunked(&mut reader, |reader, size| -> Result<()> {
                #[derive(Deserialize)]
                struct News {
                    waiting: String,
                }
                let mut event = String::new();
                reader.take(size as u64).read_to_string(&mut event)?;
                if let Some(json) = event.strip_prefix("data: ") {
                    match serde_json::from_str::<News>(json) {
                        Ok(news) => waiting(&news.waiting),
                        Err(_) => json.clone_into(&mut text),
                    }
                }
                Ok(())
            })?,
        }
        Ok(text)
    }
}

/// Stops the relay, and says whether there was one.
pub fn stop(home: &Home) -> Result<bool> {
    let Some(mut connection) = Connection::existing(home)? else {
        return Ok(false);
    };
    let pid = connection.running()?.pid;
    // The relay exits in place of an answer. Its port may outlive this connection by a moment.
    let _ = connection.exchange("POST", "/stop", &[], u64::MAX, &mut |_| {});
    let still = Connection::existing(home).ok().flatten().and_then(|mut next| next.running().ok());
    ensure!(still.is_none_or(|relay| relay.pid != pid), "the relay, process {pid}, did not stop");
    Ok(true)
}

fn start(home: &Home) -> Result<Connection> {
    let log = home.run_file("log");
    let file = files::open(&log, OpenOptions::new().write(true).truncate(true));
    let mut command = Command::new(env::current_exe()?);
    command.args(["serve", "--detach"]).env("TABLATCH_HOME", &home.dir).env("TABLATCH_PORT", home.port.to_string());
    command.stdin(Stdio::null()).stdout(Stdio::null());
    command.stderr(file.with_context(|| format!("cannot write {}", log.display()))?);
    // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP: closing the console must not end the relay.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x8 | 0x200);
    let mut child = command.spawn().context("cannot start the relay")?;
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(connection) = Connection::existing(home)? {
            thread::spawn(move || child.wait());
            return Ok(connection);
        }
        // One that has exited may have lost the port to a relay that another client started.
        if child.try_wait()?.is_some() {
            deadline = deadline.min(Instant::now() + Duration::from_millis(500));
        }
        ensure!(
            Instant::now() < deadline,
            "the relay did not start: {}",
            fs::read_to_string(&log).unwrap_or_default().trim()
        );
        thread::sleep(Duration::from_millis(2));
    }
}
