//! Child processes that end with the test.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use tempfile::TempDir;

/// Runs a shell command once this process drops it or dies, which `Drop` alone cannot promise.
pub(crate) struct Cleanup(Child);

impl Cleanup {
    pub fn new(script: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("trap '' INT TERM; read -r _; {script}"), "cleanup"]);
        Self(configure(&mut shell).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.0.wait();
    }
}

/// A temporary folder that also goes when the test is killed.
pub(crate) struct Scratch {
    dir: TempDir,
    _cleanup: Cleanup,
}

impl Scratch {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("tablatch-e2e-").tempdir().unwrap();
        // If it is still there, the test died, and whatever writes in it needs a moment to end.
        let cleanup = Cleanup::new(r#"[ -e "$1" ] && sleep 3 && rm -rf "$1""#, |shell| shell.arg(dir.path()));
        Self { dir, _cleanup: cleanup }
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

/// A child that is killed when dropped.
pub struct Process {
    pub child: Child,
    stdout: Option<BufReader<ChildStdout>>,
}

impl Process {
    /// Starts a command whose output is read with [`Self::line`].
    pub fn spawn(command: &mut Command) -> Self {
        Self::from(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    /// The next line of its output, or none once it has ended.
    pub fn line(&mut self) -> Option<String> {
        self.stdout.as_mut()?.lines().next()?.ok()
    }

    /// Asks it to end, and says whether it then exited with success.
    pub fn terminate(mut self) -> bool {
        self.signal("TERM");
        self.child.wait().unwrap().success()
    }

    /// Sends a signal by name, such as `TERM`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        signal(self.child.id().into(), name);
    }
}

/// Sends a signal to a process that the test started.
pub fn signal(pid: u64, name: &str) {
    let status = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid.to_string()]).status();
    assert!(status.unwrap().success(), "could not send {name}");
}

impl From<Child> for Process {
    fn from(mut child: Child) -> Self {
        Self { stdout: child.stdout.take().map(BufReader::new), child }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
