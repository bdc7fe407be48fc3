//! Where browsers are installed.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

const ON_PATH: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
    "brave-browser",
    "brave",
];
const ON_MACOS: &[&str] = &["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];
const ON_WINDOWS: &[&str] = &[
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"BraveSoftware\Brave-Browser\Application\brave.exe",
];

/// The browser that `TABLATCH_CHROME` names, else the first Chrome, Chromium, Edge or Brave found.
pub fn find_browser() -> Result<PathBuf> {
    if let Some(name) = env::var_os("TABLATCH_CHROME").filter(|name| !name.is_empty()) {
        let name = Path::new(&name);
        return std::iter::once(std::path::absolute(name)?)
            .chain(on_path(name))
            .find(|path| path.is_file())
            .with_context(|| format!("TABLATCH_CHROME is {}, and there is no such program", name.display()));
    }
    let applications = [Some(PathBuf::from("/")), env::home_dir()].into_iter().flatten();
    let macos = applications.flat_map(|root| {
        ON_MACOS.iter().map(move |name| root.join(format!("Applications/{name}.app/Contents/MacOS/{name}")))
    });
    let programs = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(env::var_os);
    let windows = programs.flat_map(|root| ON_WINDOWS.iter().map(move |path| Path::new(&root).join(path)));
    ON_PATH
        .iter()
        .flat_map(|name| on_path(Path::new(name)))
        .chain(macos)
        .chain(windows)
        .find(|path| path.is_file())
        .context("found no Chrome, Chromium, Edge or Brave; install one, or set TABLATCH_CHROME to its path")
}

fn on_path(name: &Path) -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|dir| dir.join(name)).collect()
}
