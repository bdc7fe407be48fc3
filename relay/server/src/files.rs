//! Files that only this user may read. On Windows they inherit that from the user's profile folder.

#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::{
    fs::{self, DirBuilder, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// A file of the relay on `port`, such as its `token`.
pub fn run_file(home: &Path, port: u16, kind: &str) -> PathBuf {
    home.join("run").join(format!("{port}.{kind}"))
}

pub fn create_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for writing, and creates it and its folder if need be.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<fs::File> {
    path.parent().map_or(Ok(()), create_dir)?;
    #[cfg(unix)]
    options.mode(0o600);
    options.create(true).open(path)
}

/// Replaces a file in one step, so that no reader sees half of it.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    open(&draft, OpenOptions::new().write(true).truncate(true))?.write_all(bytes)?;
    fs::rename(draft, path)
}
