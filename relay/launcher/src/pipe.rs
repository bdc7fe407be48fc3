//! The DevTools Protocol over a pipe: JSON messages, each ended by a zero byte.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

/// How long the browser may take over anything, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct State {
    closed: bool,
    last_id: u64,
    pending: HashMap<u64, Sender<Value>>,
    listeners: Vec<Sender<Value>>,
}

/// A running browser's debugging pipe. Clones share it.
#[derive(Clone)]
pub struct Pipe {
    writer: Arc<Mutex<PipeWriter>>,
    state: Arc<Mutex<State>>,
}

impl Pipe {
    /// Starts a browser whose own output goes to `log`.
    pub fn spawn(program: &Path, args: &[OsString], log: Stdio) -> Result<(Child, Self)> {
        let ((commands, writer), (reader, replies)) = (io::pipe()?, io::pipe()?);
        let mut flags = vec!["--remote-debugging-pipe", "--no-first-run", "--no-default-browser-check"];
        flags.extend(is_root().then_some("--no-sandbox"));
        let args: Vec<_> = flags.into_iter().map(OsString::from).chain(args.iter().cloned()).collect();
        let child = start(program, &args, commands, replies, log)
            .with_context(|| format!("cannot start {}", program.display()))?;
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for message in BufReader::new(reader).split(0).map_while(Result::ok) {
                let message: Value = serde_json::from_slice(&message).unwrap_or_default();
                let mut state = lock(&shared);
                match message["id"].as_u64() {
                    Some(id) => drop(state.pending.remove(&id).map(|caller| caller.send(message))),
                    None => state.listeners.retain(|listener| listener.send(message.clone()).is_ok()),
                }
            }
            *lock(&shared) = State { closed: true, ..State::default() };
        });
        Ok((child, Self { writer: Arc::new(Mutex::new(writer)), state }))
    }

    /// Sends a command to the browser itself.
    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.send(json!({ "method": method, "params": params }))
    }

    /// Every event from now on.
    pub fn events(&self) -> Receiver<Value> {
        let (sender, receiver) = mpsc::channel();
        lock(&self.state).listeners.push(sender);
        receiver
    }

    pub fn attach(&self, target: &str) -> Result<Tab> {
        let attached = self.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))?;
        let session = attached["sessionId"].as_str().unwrap_or_default().to_owned();
        Ok(Tab { pipe: self.clone(), target: target.to_owned(), session })
    }

    /// Opens a tab, without waiting for it to load.
    pub fn open(&self, url: &str, background: bool) -> Result<Tab> {
        let created = self.call("Target.createTarget", json!({ "url": url, "background": background }))?;
        self.attach(created["targetId"].as_str().unwrap_or_default())
    }

    fn send(&self, mut message: Value) -> Result<Value> {
        let (sender, receiver) = mpsc::channel();
        let mut state = lock(&self.state);
        if state.closed {
            bail!("the browser has quit");
        }
        state.last_id += 1;
        let id = state.last_id;
        state.pending.insert(id, sender);
        drop(state);
        message["id"] = id.into();
        lock(&self.writer).write_all(format!("{message}\0").as_bytes()).context("the browser has quit")?;
        let mut reply =
            receiver.recv_timeout(PATIENCE).map_err(|_| anyhow!("the browser did not answer {}", message["method"]))?;
        match reply["error"]["message"].as_str() {
            Some(error) => bail!("{} failed: {error}", message["method"]),
            None => Ok(reply["result"].take()),
        }
    }
}

/// A debugging session with one tab.
#[derive(Clone)]
pub struct Tab {
    pub pipe: Pipe,
    pub target: String,
    pub session: String,
}

impl Tab {
    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.pipe.send(json!({ "method": method, "params": params, "sessionId": self.session }))
    }

    /// The value of an expression, with a promise awaited.
    pub fn eval(&self, code: &str) -> Result<Value> {
        let mut reply =
            self.call("Runtime.evaluate", json!({ "expression": code, "awaitPromise": true, "returnByValue": true }))?;
        if let Some(details) = reply.get("exceptionDetails") {
            bail!("the script threw {}", details["exception"].get("description").unwrap_or(details));
        }
        Ok(reply["result"]["value"].take())
    }

    /// The first truthy value of an expression. Errors count as "not yet": the page may be loading.
    pub fn wait_for(&self, code: &str) -> Result<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.eval(&format!("(async () => (await ({code})) || null)()")) {
                Ok(value) if !value.is_null() => return Ok(value),
                last if Instant::now() > deadline || lock(&self.pipe.state).closed => {
                    return last.and(Err(anyhow!("it stayed false"))).with_context(|| format!("waiting for {code}"));
                }
                _ => thread::sleep(Duration::from_millis(20)),
            }
        }
    }

    pub fn close(&self) -> Result<()> {
        self.pipe.call("Target.closeTarget", json!({ "targetId": self.target })).map(drop)
    }
}

/// Chromium will not start as root with its sandbox on.
pub fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

/// Chromium wants the pipe on descriptors 3 and 4, and a shell can put it there without unsafe code.
#[cfg(unix)]
fn start(
    program: &Path,
    args: &[OsString],
    commands: PipeReader,
    replies: PipeWriter,
    log: Stdio,
) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
        .arg(program)
        .args(args)
        .stdin(commands)
        .stdout(replies)
        .stderr(log)
        .spawn()
}

/// On Windows Chromium takes the numbers of two inherited handles.
#[cfg(windows)]
#[allow(unsafe_code)]
fn start(
    program: &Path,
    args: &[OsString],
    commands: PipeReader,
    replies: PipeWriter,
    log: Stdio,
) -> io::Result<Child> {
    use std::os::windows::io::{AsRawHandle, RawHandle};
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    const INHERIT: u32 = 1;
    let handles = [commands.as_raw_handle(), replies.as_raw_handle()];
    // SAFETY: both handles are open, and stay so until this function returns.
    if handles.iter().any(|&handle| unsafe { SetHandleInformation(handle, INHERIT, INHERIT) } == 0) {
        return Err(io::Error::last_os_error());
    }
    Command::new(program)
        .arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize))
        .args(args)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log)
        .spawn()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
