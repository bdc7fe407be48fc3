//! `tablatch doctor`: walks the chain from the files to the debugger, and stops at the first break.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use tablatch_protocol::{Code, Error, Request, VERSION, link::Browser};

use super::extension::{self, BUILD};
use crate::{
    client::{Connection, output::say},
    home::{Home, setting},
};

pub fn run(home: &Home) -> Result<()> {
    // Through a tunnel, the files are on the other machine.
    if setting("TABLATCH_TOKEN").is_none() {
        files(home)?;
    }
    let mut connection = Connection::open(home)?;
    let relay = connection.running()?;
    ensure!(
        relay.version == VERSION && (relay.build == BUILD || setting("TABLATCH_TOKEN").is_some()),
        broken(
            format!("the relay that runs is another build ({}) than this program ({VERSION})", relay.version),
            "run `tablatch install`"
        )
    );
    ok("relay", &format!("{VERSION} on 127.0.0.1:{}, process {}", home.port, relay.pid));

    // This waits a few seconds for a browser to join.
    status(&mut connection, None)?;
    let browsers = connection.running()?.browsers;
    if browsers.is_empty() {
        let fix = match home.installed() {
            Some(installed) => format!(
                "open the browser, and on chrome://extensions see that Tablatch is on and loaded from {}; if it is, press its reload button",
                installed.dir.display()
            ),
            None => "run `tablatch install` for your own browser, or `tablatch launch` for a separate one".to_owned(),
        };
        bail!(Error::new(Code::NoBrowser, "no browser has joined the relay").hint(fix));
    }
    for browser in &browsers {
        ensure!(
            browser.version == VERSION && browser.build == relay.build,
            broken(
                format!("the extension in {:?} is another build ({}) than the relay", browser.name, browser.version),
                "run `tablatch install`, or start `tablatch launch` again if that is where the browser came from"
            )
        );
        ok("extension", &format!("{VERSION} in {:?} (id {:.8})", browser.name, browser.id));
        switches(&status(&mut connection, Some(browser))?)?;
    }
    say("Everything works.");
    Ok(())
}

fn files(home: &Home) -> Result<()> {
    home.secret()?;
    let installed = home.installed();
    let pairing = installed.as_ref().map(|installed| installed.dir.join(tablatch_protocol::link::PAIRING_FILE));
    for path in [home.secret_file(), home.run_file("token"), home.dir.join("run"), home.dir.join("audit")]
        .iter()
        .chain(&pairing)
    {
        ensure!(
            !exposed(path),
            broken(
                format!("other users can get at {}", path.display()),
                &format!("run `chmod go-rwx '{}'`", path.display())
            )
        );
    }
    ok("files", &format!("{} is private", home.dir.display()));
    let Some(installed) = installed else {
        return Ok(());
    };
    let (dir, reinstall) = (installed.dir.display(), "run `tablatch install`");
    let Some(pairing) = extension::pairing(&installed.dir)
        .filter(|_| extension::names().all(|name| installed.dir.join(name).is_file()))
    else {
        bail!(broken(format!("files are missing from {dir}"), reinstall));
    };
    ensure!(pairing.build == BUILD, broken(format!("{dir} holds another build of the extension"), reinstall));
    ensure!(pairing.secret == home.secret()?, broken(format!("{dir} is paired with another relay"), reinstall));
    ensure!(
        pairing.port == home.port,
        broken(
            format!("the extension dials port {} and TABLATCH_PORT is {}", pairing.port, home.port),
            "unset TABLATCH_PORT, or run `tablatch install` with it"
        )
    );
    ok("folder", &format!("{dir} is current and paired"));
    Ok(())
}

/// What the extension says of itself. A switch that is off is the person's choice, not a break.
fn switches(status: &Value) -> Result<()> {
    ensure!(
        status["rules_unreadable"] != true,
        broken(
            "the stored rules cannot be read, so everything is refused".to_owned(),
            "open the popup, which says what to do"
        )
    );
    if let Some(error) = status["storage_error"].as_str() {
        bail!(broken(error.to_owned(), "free some space on the disk that holds the browser's profile"));
    }
    if let Some(error) = status["audit_error"].as_str() {
        bail!(broken(
            format!("the audit trail cannot be written: {error}"),
            "free some space, or mend the audit folder's permissions"
        ));
    }
    if status["debugger"] == false {
        say("note  debugger   off in the popup: input is synthetic, and screenshots, console and eval are refused");
    } else {
        ok("debugger", "on");
    }
    if status["paused"] == true {
        say("note  paused     agents are refused until you resume them in the popup");
    }
    Ok(())
}

fn status(connection: &mut Connection, browser: Option<&Browser>) -> Result<Value> {
    let request = Request {
        method: "status".to_owned(),
        agent: Some("doctor".to_owned()),
        browser: browser.map(|browser| browser.id.clone()),
        ..Request::default()
    };
    let envelope = connection.call(&request, &mut |_| {});
    match envelope.error.filter(|_| browser.is_some()) {
        Some(error) => bail!(error),
        None => Ok(envelope.data.unwrap_or_default().into()),
    }
}

fn ok(link: &str, detail: &str) {
    say(&format!("ok    {link:<10} {detail}"));
}

fn broken(what: String, fix: &str) -> anyhow::Error {
    anyhow::anyhow!("{what}\nhint: {fix}")
}

#[cfg(unix)]
fn exposed(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::mode(&about) & 0o077 != 0)
}

#[cfg(not(unix))]
fn exposed(_: &Path) -> bool {
    false
}
