//! The audit files: `<day>.<browser id>.jsonl`, holding the lines just as the extension wrote them.

use std::{
    collections::HashMap,
    fs::{self, File, OpenOptions},
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
    sync::Mutex,
    time::{Duration, SystemTime},
};

use serde::Deserialize;
use tablatch_protocol::link::{AuditFile, AuditLine, ToExtension, ToRelay};

use crate::{files, lock};

const KEEP: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct Audit {
    dir: PathBuf,
    /// The number of each browser's last stored line.
    stored: Mutex<HashMap<String, u64>>,
}

impl Audit {
    pub fn new(dir: PathBuf) -> Self {
        let audit = Self { dir, stored: Mutex::default() };
        audit.prune();
        audit
    }

    pub fn serve(&self, id: &str, frame: ToRelay) -> Option<ToExtension> {
        let mut stored = lock(&self.stored);
        match frame {
            ToRelay::Audit { lines } => {
                let through = stored.entry(id.to_owned()).or_insert_with(|| self.recover(id));
                let error = self.append(id, &lines, through).err().map(|error| error.to_string());
                Some(ToExtension::AuditStored { through: *through, error })
            }
            ToRelay::AuditRead { after } => {
                let file = self.names(id).into_iter().find(|name| *name > after).map(|name| {
                    // A file that cannot be read comes back empty, which fails verification.
                    let bytes = fs::read(self.dir.join(&name)).unwrap_or_default();
                    AuditFile { name, text: String::from_utf8_lossy(&bytes).into_owned() }
                });
                Some(ToExtension::AuditFile { file })
            }
            _ => None,
        }
    }

    fn append(&self, id: &str, lines: &[AuditLine], through: &mut u64) -> io::Result<()> {
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(io::Error::other("the browser's id cannot be part of a file name"));
        }
        for lines in lines.chunk_by(|a, b| a.day == b.day) {
            let (day, mut last, mut text) = (&lines[0].day, *through, String::new());
            for line in lines {
                if start_of(day).is_none() || line.text.contains('\n') {
                    return Err(io::Error::other(format!("line {} has a bad day or a line break", line.n)));
                }
                if line.n > last {
                    text.extend([&line.text, "\n"]);
                    last = line.n;
                }
            }
            if text.is_empty() {
                continue;
            }
            let path = self.dir.join(format!("{day}.{id}.jsonl"));
            let mut file = files::open(&path, OpenOptions::new().append(true))?;
            let length = file.metadata()?.len();
            if let Err(error) = file.write_all(text.as_bytes()).and_then(|()| file.sync_data()) {
                OpenOptions::new().write(true).open(path)?.set_len(length)?;
                return Err(error);
            }
            *through = last;
            if length == 0 {
                self.prune();
            }
        }
        Ok(())
    }

    /// Finds the last stored line, and cuts off any half line that a crash left.
    fn recover(&self, id: &str) -> u64 {
        #[derive(Deserialize)]
        struct Numbered {
            n: u64,
        }
        let last_of = |name: &String| -> Option<u64> {
            let path = self.dir.join(name);
            let mut reader = BufReader::new(File::open(&path).ok()?);
            let (mut whole, mut last, mut line) = (0, Vec::new(), Vec::new());
            while reader.read_until(b'\n', &mut line).ok()? > 0 && line.ends_with(b"\n") {
                whole += line.len() as u64;
                last = std::mem::take(&mut line);
            }
            if !line.is_empty() {
                let _ = OpenOptions::new().write(true).open(path).and_then(|file| file.set_len(whole));
            }
            serde_json::from_slice::<Numbered>(&last).ok().map(|line| line.n)
        };
        self.names(id).iter().filter_map(last_of).max().unwrap_or(0)
    }

    /// One browser's files, oldest first.
    fn names(&self, id: &str) -> Vec<String> {
        let mut names: Vec<_> =
            self.files().map(|(name, _)| name).filter(|name| name[10..] == format!(".{id}.jsonl")).collect();
        names.sort();
        names
    }

    fn files(&self) -> impl Iterator<Item = (String, SystemTime)> {
        fs::read_dir(&self.dir).into_iter().flatten().filter_map(|entry| {
            let name = entry.ok()?.file_name().into_string().ok().filter(|name| name.ends_with(".jsonl"))?;
            start_of(name.get(..10)?).map(|day| (name, day))
        })
    }

    fn prune(&self) {
        let day = Duration::from_secs(24 * 60 * 60);
        for (name, _) in self.files().filter(|(_, start)| *start + day + KEEP < SystemTime::now()) {
            let _ = fs::remove_file(self.dir.join(name));
        }
    }
}

fn start_of(day: &str) -> Option<SystemTime> {
    humantime::parse_rfc3339(&format!("{day}T00:00:00Z")).ok().filter(|_| day.len() == 10)
}
