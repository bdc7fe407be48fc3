//! `tablatch install` and `tablatch uninstall`.

use std::{
    fs,
    path::{self, PathBuf},
};

use anyhow::{Result, ensure};
use tablatch_server::files;

use super::extension::{self, BUILD};
use crate::{
    client::{self, Connection, output::say},
    home::{Home, Installed},
};

pub fn install(home: &Home, dir: Option<&PathBuf>) -> Result<()> {
    let earlier = home.installed().map(|installed| installed.dir);
    let dir = path::absolute(dir.cloned().or(earlier.clone()).unwrap_or_else(|| home.dir.join("extension")))?;
    let upgrade = extension::pairing(&dir).is_some();
    let ours = upgrade || dir == home.dir.join("extension") || earlier.as_ref() == Some(&dir);
    ensure!(
        ours || fs::read_dir(&dir).map_or(true, |mut entries| entries.next().is_none()),
        "{} holds other files; name a new or empty folder",
        dir.display()
    );
    extension::write(home, &dir)?;
    files::write(&home.install_file(), &serde_json::to_vec(&Installed { dir: dir.clone(), port: home.port })?)?;

    // An extension looks at its folder each time it dials, so a restart is what reloads it.
    let served = home.run_file("token").exists();
    let running = served.then(|| Connection::existing(home).ok()??.running().ok()).flatten();
    if running.is_some_and(|relay| relay.build != BUILD || relay.browsers.iter().any(|browser| browser.build != BUILD))
    {
        client::stop(home)?;
        Connection::open(home)?;
    }
    let dir = dir.display();
    say(&if upgrade {
        format!("The extension in {dir} is up to date. A browser that has it reloads it and keeps its rules.")
    } else {
        format!("Wrote the extension to {dir}")
    });
    say(&format!(
        "\nTo load it in Chrome, Chromium, Edge or Brave:\n  \
         1. Open chrome://extensions and turn on Developer mode.\n  \
         2. Press \"Load unpacked\" and choose {dir}\n     \
         (to type that path, press Ctrl+L, or Cmd+Shift+G on macOS).\n  \
         3. Pin Tablatch to the toolbar: that is where you answer an agent's requests.\n\n\
         Then check it with `tablatch doctor`."
    ));
    Ok(())
}

pub fn uninstall(home: &Home) -> Result<()> {
    client::stop(home)?;
    if let Some(Installed { dir, .. }) = home.installed() {
        // Only our own files go, and then only the folders that this leaves empty.
        for path in extension::names().map(|name| dir.join(name)) {
            let _ = fs::remove_file(&path);
            path.ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&dir))
                .for_each(|folder| drop(fs::remove_dir(folder)));
        }
        ensure!(extension::pairing(&dir).is_none(), "cannot remove the files in {}", dir.display());
        say(&format!("Removed the extension from {}. Remove it on chrome://extensions too.", dir.display()));
    }
    let _ = (fs::remove_file(home.install_file()), fs::remove_file(home.secret_file()));
    let _ = (fs::remove_dir_all(home.dir.join("run")), fs::remove_dir_all(home.dir.join("captures")));
    say(&format!("The pairing is gone. Any audit files remain in {}.", home.dir.join("audit").display()));
    Ok(())
}
