//! `tablatch launch`: a separate browser with the extension loaded.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::{self, Path, PathBuf},
    process::Child,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Value, json};
use tablatch_launcher::{Pipe, find_browser, is_root};
use tablatch_protocol::{Code, Error, Level, link::Browser};

use super::extension;
use crate::{
    client::{
        Connection, input,
        output::{say, warn},
    },
    home::Home,
};

/// How long a browser may take to start and join the relay.
const START: Duration = Duration::from_secs(60);

/// How long `ready` waits for the first page.
const FIRST_PAGE: Duration = Duration::from_secs(15);
const BLANK: &str = "about:blank";

pub fn command() -> Command {
    let path =
        |name: &'static str, value| Arg::new(name).long(name).value_name(value).value_parser(value_parser!(PathBuf));
    Command::new("launch")
        .about("Start the relay and a separate browser that has the extension, and stay until it closes.")
        .after_help("Example:\n  tablatch launch --headless --allow localhost:3000=act localhost:3000")
        .args([
            Arg::new("headless").long("headless").action(ArgAction::SetTrue).help("Show no window."),
            Arg::new("allow")
                .long("allow")
                .value_name("SITE=LEVEL")
                .action(ArgAction::Append)
                .value_parser(rule)
                .help("A rule for the throwaway profile, such as example.com=act. Repeat it for more."),
            path("rules", "FILE").help("Rules for the throwaway profile, as the popup exports them."),
            path("profile", "DIR").help("Keep the profile here. Its rules are set in the popup only."),
            Arg::new("url").value_name("URL").help("The first page."),
            Arg::new("flags").value_name("BROWSER FLAGS").last(true).num_args(0..),
        ])
}

fn rule(text: &str) -> Result<Value, String> {
    let (site, level) = text.rsplit_once('=').ok_or("write SITE=LEVEL, such as example.com=act")?;
    Ok(json!({ "site": site.trim(), "level": level.parse::<Level>()? }))
}

pub fn run(home: &Home, args: &ArgMatches) -> Result<()> {
    let imports = imports(args)?;
    let mut flags: Vec<String> = args.get_many("flags").into_iter().flatten().cloned().collect();
    let flagged = take_flag(&mut flags, "user-data-dir").pop().map(PathBuf::from);
    let named = args.get_one::<PathBuf>("profile").cloned().or(flagged);
    if named.is_some() && !imports.is_empty() {
        bail!(
            Error::new(Code::BadRequest, "--allow and --rules work on a throwaway profile only")
                .hint("in a profile that is kept, set rules in the popup")
        );
    }
    let program = find_browser()?;
    let (signal, signalled) = mpsc::channel();
    ctrlc::set_handler(move || signal.send(()).unwrap_or_default())?;
    Connection::open(home)?;

    let scratch = tempfile::Builder::new().prefix("tablatch-").tempdir()?;
    let profile = path::absolute(named.unwrap_or_else(|| scratch.path().join("profile")))?;
    let folder = profile.join("Tablatch");
    tablatch_server::files::create_dir(&profile).with_context(|| format!("cannot create {}", profile.display()))?;
    extension::write(home, &folder)?;

    let mut extensions = take_flag(&mut flags, "load-extension");
    extensions.insert(0, folder.to_string_lossy().into_owned());
    let mut all =
        vec![format!("--user-data-dir={}", profile.display()), format!("--load-extension={}", extensions.join(","))];
    // Google's own builds ignore --load-extension, and take a folder over the pipe instead.
    let branded = program.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("chrome"));
    all.extend(branded.then(|| "--enable-unsafe-extension-debugging".to_owned()));
    if args.get_flag("headless") {
        all.extend(["--headless=new", "--window-size=1280,900"].map(str::to_owned));
    }
    all.extend(flags);
    all.push(BLANK.to_owned());
    if is_root() {
        warn("running as root, so the browser starts with --no-sandbox");
    }
    let log = scratch.path().join("browser.log");
    let all: Vec<_> = all.into_iter().map(OsString::from).collect();
    let (child, pipe) = Pipe::spawn(&program, &all, File::create(&log)?.into())?;
    let mut browser = Launched { child, pipe };

    let mut prepare = || -> Result<Option<Browser>> {
        for path in extensions.iter().flat_map(|list| list.split(',')).filter(|_| branded) {
            browser.pipe.call("Extensions.loadUnpacked", json!({ "path": path::absolute(path)? }))?;
        }
        let deadline = Instant::now() + START;
        loop {
            match joined(home, &browser.pipe) {
                Ok(joined) => {
                    return imports
                        .iter()
                        .try_for_each(|rules| browser.pipe.import_rules(rules))
                        .map(|()| Some(joined));
                }
                Err(error) if Instant::now() > deadline => return Err(error),
                Err(_) if signalled.recv_timeout(Duration::from_millis(50)).is_ok() => {
                    return Ok(None);
                }
                Err(_) => {
                    ensure!(browser.child.try_wait()?.is_none(), "the browser quit as it started{}", last_words(&log))
                }
            }
        }
    };
    let Some(joined) = prepare()? else {
        return Ok(());
    };
    if let Some(url) = args.get_one::<String>("url") {
        let (pipe, url, (done, visited)) = (browser.pipe.clone(), input::address(url), mpsc::channel());
        thread::spawn(move || done.send(visit(&pipe, &url)));
        if let Ok(Err(error)) = visited.recv_timeout(FIRST_PAGE) {
            warn(&format!("the first page did not load: {error}"));
        }
    }
    say(&format!("ready: browser {:?} (id {:.8}) on http://127.0.0.1:{}", joined.name, joined.id, home.port));
    while browser.child.try_wait()?.is_none() && signalled.recv_timeout(Duration::from_millis(200)).is_err() {}
    Ok(())
}

/// The documents to import: the file first, so that `--allow` has the last word.
fn imports(args: &ArgMatches) -> Result<Vec<String>> {
    let read = |path: &PathBuf| {
        let text = File::open(path).map_err(Into::into).and_then(input::text);
        text.map_err(|error| Error::new(Code::BadRequest, format!("cannot read {}: {error}", path.display())))
    };
    let file = args.get_one("rules").map(read).transpose()?;
    let allowed = args
        .get_many::<Value>("allow")
        .map(|rules| json!({ "version": 1, "rules": rules.collect::<Vec<_>>() }).to_string());
    Ok(file.into_iter().chain(allowed).collect())
}

/// Removes a flag, in any spelling that Chromium takes on some system, and returns its values.
fn take_flag(flags: &mut Vec<String>, name: &str) -> Vec<String> {
    let value = |flag: &str| {
        let flag = flag.trim().strip_prefix(['-', '/'])?.trim_start_matches('-');
        let (key, value) = flag.split_once('=').unwrap_or((flag, ""));
        key.eq_ignore_ascii_case(name).then(|| value.to_owned())
    };
    let values = flags.iter().filter_map(|flag| value(flag)).collect();
    flags.retain(|flag| value(flag).is_none());
    values
}

/// This browser as the relay knows it. Others may be joining too, so it is told by its stored id.
fn joined(home: &Home, pipe: &Pipe) -> Result<Browser> {
    let browsers = Connection::open(home)?.running()?.browsers;
    let late = "the extension did not join the relay";
    ensure!(!browsers.is_empty(), late);
    let tab = pipe.open_extension("manifest.json", true)?;
    let stored = tab.eval("chrome.storage.local.get('profile')");
    tab.close()?;
    let stored = stored?;
    browsers.into_iter().find(|browser| stored["profile"]["id"] == browser.id).context(late)
}

/// Takes the blank tab to an address, and waits until there is something to read.
fn visit(pipe: &Pipe, url: &str) -> Result<()> {
    let targets = pipe.call("Target.getTargets", json!({}))?;
    let blank = targets["targetInfos"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|target| target["type"] == "page" && target["url"] == BLANK);
    let tab =
        blank.and_then(|tab| tab["targetId"].as_str()).map_or_else(|| pipe.open(BLANK, false), |id| pipe.attach(id))?;
    let loaded = tab.call("Page.navigate", json!({ "url": url })).and_then(|went| match went["errorText"].as_str() {
        Some(error) => bail!("{error}"),
        None => tab.wait_for("document.readyState != 'loading'"),
    });
    pipe.call("Target.detachFromTarget", json!({ "sessionId": tab.session })).and(loaded).map(drop)
}

fn last_words(log: &Path) -> String {
    let log = fs::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    let last = lines[lines.len().saturating_sub(5)..].join("\n");
    format!("; is the profile in use, or is there no display and no --headless?\n{last}")
}

/// A browser that is closed when this is dropped, before its profile is deleted.
struct Launched {
    child: Child,
    pipe: Pipe,
}

impl Drop for Launched {
    fn drop(&mut self) {
        let pipe = self.pipe.clone();
        thread::spawn(move || pipe.call("Browser.close", json!({})));
        let deadline = Instant::now() + Duration::from_secs(10);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(20));
        }
        let _ = (self.child.kill(), self.child.wait());
    }
}
