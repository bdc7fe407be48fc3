//! Where state lives, and the port.

use std::{
    env, fs,
    io::ErrorKind,
    path::{self, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tablatch_protocol::{Code, DEFAULT_PORT, Error};
use tablatch_server::{files, random};

#[derive(Clone)]
pub struct Home {
    pub dir: PathBuf,
    pub port: u16,
}

/// What the last `install` did.
#[derive(Serialize, Deserialize)]
pub struct Installed {
    pub dir: PathBuf,
    pub port: u16,
}

/// An environment variable, with an empty one counted as unset.
pub fn setting(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Home {
    pub fn from_env() -> Result<Self> {
        let dir = match env::var_os("TABLATCH_HOME").filter(|dir| !dir.is_empty()) {
            Some(dir) => path::absolute(dir)?,
            None => env::home_dir().context("there is no home folder; set TABLATCH_HOME")?.join(".tablatch"),
        };
        let mut home = Self { dir, port: DEFAULT_PORT };
        home.port = match setting("TABLATCH_PORT") {
            Some(text) => text.parse().ok().filter(|port| *port > 0).ok_or_else(|| {
                Error::new(
                    Code::BadRequest,
                    format!("TABLATCH_PORT is {text:?}, and a port is a number from 1 to 65535"),
                )
            })?,
            None => home.installed().map_or(DEFAULT_PORT, |installed| installed.port),
        };
        Ok(home)
    }

    pub fn run_file(&self, kind: &str) -> PathBuf {
        files::run_file(&self.dir, self.port, kind)
    }

    pub fn install_file(&self) -> PathBuf {
        self.dir.join("install.json")
    }

    pub fn installed(&self) -> Option<Installed> {
        serde_json::from_slice(&fs::read(self.install_file()).ok()?).ok()
    }

    pub fn secret_file(&self) -> PathBuf {
        self.dir.join("secret")
    }

    /// The pairing secret, made on first use.
    pub fn secret(&self) -> Result<String> {
        let path = self.secret_file();
        if !path.exists() {
            let cannot = || format!("cannot write in {}", self.dir.display());
            files::create_dir(&self.dir).with_context(cannot)?;
            let draft = tempfile::NamedTempFile::new_in(&self.dir).with_context(cannot)?;
            fs::write(&draft, random()?).with_context(cannot)?;
            // Of two first runs at once, one wins and both read what it wrote.
            if let Err(lost) = draft.persist_noclobber(&path) {
                ensure!(lost.error.kind() == ErrorKind::AlreadyExists, "{}: {lost}", cannot());
            }
        }
        let secret = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(secret.trim().len() >= 32, "{} is damaged; delete it and run `tablatch install`", path.display());
        Ok(secret.trim().to_owned())
    }
}
