//! What the CLI prints and writes, and how it exits.

use std::{
    fmt::Write as _,
    fs,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use tablatch_protocol::{Code, Envelope, Error};
use tablatch_server::files;

use crate::home::Home;

/// Prints a line. A reader that has left, as `head` does, is not an error.
pub fn say(text: &str) {
    let _ = io::stdout().write_all(inert(text).as_bytes());
}

pub fn warn(text: &str) {
    let _ = io::stderr().write_all(inert(text).as_bytes());
}

/// One line or more that a terminal can only show. Controls are written as JSON would, so JSON stays JSON.
fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len() + 1);
    for line in text.lines() {
        for c in line.chars() {
            match c {
                '\t' => shown.push(c),
                _ if c.is_control() || matches!(c, '\u{202d}' | '\u{202e}') => shown += &format!("\\u{:04x}", c as u32),
                _ => shown.push(c),
            }
        }
        shown.push('\n');
    }
    shown
}

pub fn as_error(error: anyhow::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::new(Code::Internal, format!("{error:#}")))
}

/// Reports the failure of a command that is not a method.
pub fn fail(error: anyhow::Error) -> ExitCode {
    warn(&format!("tablatch: {error:#}"));
    exit_code(as_error(error).code).into()
}

pub fn exit_code(code: Code) -> u8 {
    match code {
        Code::BadRequest | Code::UnknownMethod => 2,
        Code::Denied | Code::Declined | Code::Paused => 3,
        Code::ApprovalPending => 4,
        Code::NotFound | Code::NoTab | Code::StaleRef => 5,
        Code::NoBrowser | Code::AmbiguousBrowser => 6,
        _ => 1,
    }
}

pub fn report(method: &str, mut envelope: Envelope, json: bool, out: Option<&PathBuf>) -> ExitCode {
    let mut code = envelope.error.as_ref().map_or(ExitCode::SUCCESS, |error| exit_code(error.code).into());
    match deliver(method, &mut envelope, json, out) {
        Ok(true) => return code,
        Ok(false) => {}
        // The command has run, so its reply is still printed.
        Err(error) => code = fail(error),
    }
    match (json, envelope.ok) {
        (true, _) => say(&serde_json::to_string(&envelope).unwrap_or_default()),
        (false, true) => say(&envelope.text),
        (false, false) => warn(&envelope.text),
    }
    code
}

/// Writes the file that a reply calls for, and says whether that leaves nothing to print.
fn deliver(method: &str, envelope: &mut Envelope, json: bool, out: Option<&PathBuf>) -> Result<bool> {
    let piped = out.is_some_and(|out| out == Path::new("-"));
    match (attachment(envelope)?, out) {
        (Some(bytes), _) if piped => {
            ensure!(!io::stdout().is_terminal(), "standard output is a terminal; name a file");
            io::stdout().write_all(&bytes)?;
            Ok(true)
        }
        (Some(_), None) if json => Ok(false),
        (Some(_), _) => save(method, envelope, out).map(|()| false),
        (None, Some(out)) if envelope.ok => {
            // `text` has the content by itself, which is what a CSV or Markdown file should hold.
            let content =
                envelope.data.as_ref().filter(|_| method == "text").and_then(|data| data.get("content")?.as_str());
            let text =
                if json { serde_json::to_string(envelope)? } else { content.unwrap_or(&envelope.text).to_owned() };
            if piped {
                say(&text);
            } else {
                let end = if text.ends_with('\n') { "" } else { "\n" };
                write(out, (text + end).as_bytes())?;
                warn(&format!("saved {}", out.display()));
            }
            Ok(true)
        }
        (None, _) => Ok(false),
    }
}

fn attachment(envelope: &Envelope) -> Result<Option<Vec<u8>>> {
    let base64 = envelope.data.as_ref().and_then(|data| data.get("base64")?.as_str());
    Ok(base64.map(|text| BASE64_STANDARD.decode(text)).transpose()?)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Moves a reply's image or PDF into a file, and names the file in its place.
pub fn save(method: &str, envelope: &mut Envelope, out: Option<&PathBuf>) -> Result<()> {
    let (Some(bytes), Some(data)) = (attachment(envelope)?, &mut envelope.data) else {
        return Ok(());
    };
    let extension = match data.get("mime").and_then(|mime| mime.as_str()) {
        Some("image/png") => "png",
        Some("image/jpeg") => "jpg",
        Some("image/webp") => "webp",
        Some("application/pdf") => "pdf",
        _ => "bin",
    };
    let path = out.cloned().map_or_else(|| capture_path(method, extension), Ok)?;
    write(&path, &bytes)?;
    let named = path.extension().map(|named| named.to_string_lossy().to_lowercase().replace("jpeg", "jpg"));
    if named.is_some_and(|named| named != extension) {
        warn(&format!("note: the file holds {} data, whatever its name says", extension.to_uppercase()));
    }
    data.remove("base64");
    data.insert("path".to_owned(), path.to_string_lossy().into());
    Ok(write!(envelope.text, "\nsaved {}", path.display())?)
}

/// A new private file. Captures show signed-in pages, so they are kept for a day only.
fn capture_path(method: &str, extension: &str) -> Result<PathBuf> {
    let dir = Home::from_env()?.dir.join("captures");
    files::create_dir(&dir)?;
    for entry in fs::read_dir(&dir)?.flatten() {
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(Duration::from_secs(24 * 60 * 60)) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(tempfile::Builder::new()
        .prefix(&format!("{method}-"))
        .suffix(&format!(".{extension}"))
        .tempfile_in(dir)?
        .keep()?
        .1)
}
