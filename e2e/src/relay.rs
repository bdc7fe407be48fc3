//! A relay with a home and a port of its own.

use std::{
    env, fs,
    io::Write,
    net::TcpListener,
    path::PathBuf,
    process::{Command, Stdio},
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use serde_json::Value;

use crate::{
    Agent, Browser, Process,
    process::{Cleanup, Scratch},
    until,
};

/// `TABLATCH_BIN`, else the `tablatch` that was built with the same profile as this program.
pub fn binary() -> PathBuf {
    let beside = || {
        env::current_exe()
            .unwrap()
            .ancestors()
            .skip(1)
            .take(2)
            .map(|dir| dir.join("tablatch"))
            .find(|path| path.is_file())
    };
    env::var_os("TABLATCH_BIN").map(PathBuf::from).or_else(beside).expect("tablatch is not built; use `./dev e2e AREA`")
}

/// What a run of the CLI did.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a command to its end with this standard input.
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A program that fails early has not read it.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The standard output of a run that must have worked.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

pub struct Relay {
    pub home: PathBuf,
    pub port: u16,
    process: Mutex<Option<Process>>,
    /// Also stops a relay that the CLI started on demand.
    _stop: Cleanup,
    _scratch: Scratch,
}

impl Relay {
    /// Installs the extension in a new home and serves it.
    pub fn start() -> Self {
        let relay = Self::stopped();
        relay.cli(&["install"]).ok();
        relay.restart();
        relay
    }

    /// An empty home and a free port, with nothing running.
    pub fn stopped() -> Self {
        let scratch = Scratch::new();
        let (home, port) = (scratch.path().join("home"), free_port());
        let stop = Cleanup::new(r#""$1" stop"#, |shell| {
            shell.arg(binary()).env("TABLATCH_HOME", &home).env("TABLATCH_PORT", port.to_string())
        });
        Self { home, port, process: Mutex::default(), _stop: stop, _scratch: scratch }
    }

    /// Kills the relay, as a crash would.
    pub fn kill(&self) {
        self.process.lock().unwrap().take();
    }

    /// Kills the relay if it runs, and starts it again.
    pub fn restart(&self) {
        self.kill();
        let mut process = Process::spawn(&mut self.command(&["serve"]));
        assert!(process.line().is_some_and(|line| line.starts_with("listening")), "the relay did not start");
        *self.process.lock().unwrap() = Some(process);
    }

    /// The unpacked extension's folder.
    pub fn extension(&self) -> PathBuf {
        self.home.join("extension")
    }

    pub fn token_file(&self) -> PathBuf {
        self.home.join(format!("run/{}.token", self.port))
    }

    pub fn token(&self) -> String {
        fs::read_to_string(self.token_file()).unwrap()
    }

    pub fn agent(&self, name: &str) -> Agent {
        Agent::new(self, name)
    }

    /// What `GET /relay` says: `pid`, `version`, `build` and `browsers`.
    pub fn describe(&self) -> Value {
        self.agent("test").get("/relay")
    }

    /// Waits until exactly this many browsers are connected, and returns them.
    #[track_caller]
    pub fn wait_for_browsers(&self, count: usize) -> Vec<Value> {
        until(&format!("{count} browsers are connected"), || {
            self.describe()["browsers"].as_array().filter(|list| list.len() == count).cloned()
        })
    }

    /// Any program, with the environment that leads to this relay.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("TABLATCH_HOME", &self.home).env("TABLATCH_PORT", self.port.to_string());
        command.env_remove("TABLATCH_AGENT").env_remove("TABLATCH_TOKEN");
        let path = env::var_os("PATH").unwrap();
        command.env(
            "PATH",
            env::join_paths(binary().parent().map(Into::into).into_iter().chain(env::split_paths(&path))).unwrap(),
        );
        command
    }

    /// `tablatch` with these arguments, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(args);
        command
    }

    /// Runs `tablatch launch --headless` with these arguments, up to its line `ready`.
    #[track_caller]
    pub fn launch(&self, args: &[&str]) -> Process {
        let mut process =
            Process::spawn(self.command(&["launch", "--headless"]).args(args).arg("--").args(Browser::OFFLINE));
        assert!(process.line().is_some_and(|line| line.starts_with("ready")), "launch failed");
        process
    }

    /// Runs the CLI as the agent `test`.
    pub fn cli(&self, args: &[&str]) -> Output {
        Output::of(self.command(args).env("TABLATCH_AGENT", "test"), "")
    }
}

/// A port below the range that the system hands out, so that nothing takes it while a relay is down.
fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next =
        || 10_000 + (std::process::id().wrapping_mul(211).wrapping_add(TAKEN.fetch_add(1, Relaxed)) % 22_000) as u16;
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
