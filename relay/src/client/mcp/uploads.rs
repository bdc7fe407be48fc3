//! Which files a model may upload by path. A steered model must not get to read the whole disk.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use serde_json::Value;
use tablatch_protocol::{Code, Error, link::PAIRING_FILE};
use url::Url;

use super::Roots;
use crate::{client::input, home::Home};

/// Reads files that lie under the client's roots, or under the working folder if it names none.
pub fn read(home: &Home, roots: &Roots, paths: &[PathBuf]) -> Result<Value> {
    let folders: Vec<PathBuf> = if roots.roots.is_empty() {
        // Desktop clients start their servers in / or the home folder, which is nobody's project.
        let everything =
            |dir: &PathBuf| dir.parent().is_none() || env::home_dir().is_some_and(|user| within(&user, dir));
        env::current_dir().into_iter().filter(|dir| !everything(dir)).collect()
    } else {
        roots.roots.iter().filter_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok()).collect()
    };
    let file = |path: &PathBuf| {
        let named = folders.first().map_or(path.clone(), |first| first.join(path));
        // A missing file is judged by its nearest folder, so that no reply shows what exists outside.
        let known = named.ancestors().find(|path| path.exists()).unwrap_or(&named);
        let ours = within(known, &home.dir) || known.canonicalize().is_ok_and(|real| real.ends_with(PAIRING_FILE));
        if ours || !folders.iter().any(|folder| within(known, folder)) {
            let list: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            bail!(Error::new(Code::Denied, format!("{} may not be uploaded", path.display())).hint(format!(
                "a file must lie in the project's folders [{}], links resolved, and not be one of Tablatch's own",
                list.join(", ")
            )));
        }
        Ok(named)
    };
    let named: Vec<_> = paths.iter().map(file).collect::<Result<_>>()?;
    Ok(input::files(named.iter().map(PathBuf::as_path))
        .map_err(|error| Error::new(Code::BadRequest, format!("{error:#}")))?)
}

fn within(path: &Path, folder: &Path) -> bool {
    matches!((path.canonicalize(), folder.canonicalize()), (Ok(path), Ok(folder)) if path.starts_with(&folder))
}
