//! The default name of whoever runs the CLI.

use crate::home::setting;

/// Programs that only start another, and are new for each command.
const WRAPPERS: &[&str] = &[
    "ash",
    "bash",
    "busybox",
    "cmd",
    "csh",
    "dash",
    "doas",
    "env",
    "fish",
    "ksh",
    "nice",
    "nohup",
    "nu",
    "powershell",
    "pwsh",
    "setsid",
    "sh",
    "stdbuf",
    "sudo",
    "tablatch",
    "tcsh",
    "time",
    "timeout",
    "xargs",
    "zsh",
];

/// `TABLATCH_AGENT`, else the nearest ancestor that is not a shell, so that each program keeps its
/// own tab from one command to the next.
pub fn name() -> String {
    setting("TABLATCH_AGENT").unwrap_or_else(|| {
        let mut pid = process(std::process::id()).map_or(0, |own| own.1);
        for _ in 0..64 {
            let Some((program, parent)) = process(pid) else {
                break;
            };
            let program = program.trim_start_matches('-').trim_end_matches(".exe");
            if !WRAPPERS.contains(&program) {
                return format!("{program:.40}-{pid}");
            }
            pid = parent;
        }
        "cli".to_owned()
    })
}

/// A process's program and its parent.
#[cfg(target_os = "linux")]
fn process(pid: u32) -> Option<(String, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (title, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    // A script's title is its own file name; only the executable shows that it is a shell.
    let executable = std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    let shell = executable.file_name().and_then(|name| name.to_str()).filter(|name| WRAPPERS.contains(name));
    Some((shell.unwrap_or(title).to_owned(), rest.split_whitespace().nth(1)?.parse().ok()?))
}

#[cfg(not(target_os = "linux"))]
fn process(pid: u32) -> Option<(String, u32)> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    let process = system.process(pid)?;
    Some((process.name().to_string_lossy().into_owned(), process.parent().map_or(0, Pid::as_u32)))
}
