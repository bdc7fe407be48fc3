//! The extension that the build script embedded.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use tablatch_protocol::link::{PAIRING_FILE, Pairing};
use tablatch_server::files;

use crate::home::Home;

include!(concat!(env!("OUT_DIR"), "/extension.rs"));

/// Writes the unpacked extension, paired with this home's relay.
pub fn write(home: &Home, dir: &Path) -> Result<()> {
    let pairing = serde_json::to_vec(&Pairing { port: home.port, secret: home.secret()?, build: BUILD.to_owned() })?;
    // The pairing goes last: a running extension reloads itself when it sees another build there.
    for (name, bytes) in FILES.iter().copied().chain([(PAIRING_FILE, &pairing[..])]) {
        let path = dir.join(name);
        files::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The pairing in a folder, which marks the folder as ours.
pub fn pairing(dir: &Path) -> Option<Pairing> {
    serde_json::from_slice(&fs::read(dir.join(PAIRING_FILE)).ok()?).ok()
}

/// The names of the extension's files.
pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|file| file.0).chain([PAIRING_FILE])
}
