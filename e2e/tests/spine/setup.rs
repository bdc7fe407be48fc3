//! `install`, `launch`, `doctor` and the relay's life.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, thread};

use tablatch_e2e::{Browser, Output, Process, Relay, Site, json};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn the_cli_starts_one_relay_on_demand_with_a_new_private_token() {
    let relay = Relay::stopped();
    let tokens = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| relay.cli(&["token"]).ok())).map(|run| run.join().unwrap())
    });
    assert!(tokens.iter().all(|token| token.trim() == relay.token()), "{tokens:?}");
    assert_eq!([mode(&relay.home), mode(&relay.token_file()), mode(&relay.home.join("secret"))], [0o700, 0o600, 0o600]);
    assert!(relay.cli(&["serve"]).stderr.contains("is taken"));
    assert_eq!(relay.token(), tokens[0].trim());

    assert!(relay.cli(&["stop"]).ok().contains("stopped"));
    assert!(relay.cli(&["stop"]).ok().contains("not running"));
    assert_ne!(relay.cli(&["token"]).ok(), tokens[0]);
}

#[test]
fn install_and_uninstall_touch_only_their_own_files() {
    let (relay, dir) = (Relay::stopped(), tempfile::tempdir().unwrap());
    let (folder, notes) = (dir.path().join("my extension"), dir.path().join("notes.txt"));
    fs::write(&notes, "mine").unwrap();
    assert!(relay.cli(&["install", "--dir", dir.path().to_str().unwrap()]).stderr.contains("holds other files"));
    relay.cli(&["install", "--dir", folder.to_str().unwrap()]).ok();
    assert_eq!(mode(&folder.join("pairing.json")), 0o600);
    assert!(relay.cli(&["install"]).ok().contains("my extension"));
    relay.cli(&["uninstall"]).ok();
    assert!(!folder.exists() && notes.exists() && !relay.home.join("secret").exists());
}

#[test]
fn doctor_names_the_first_broken_link_and_its_fix() {
    let relay = Relay::start();
    let complaint = || {
        let output = relay.cli(&["doctor"]);
        assert_ne!(output.code, 0);
        output.stderr
    };
    assert!(complaint().contains("chrome://extensions"));
    fs::remove_file(relay.extension().join("worker_bg.wasm")).unwrap();
    assert!(complaint().contains("files are missing"));
    fs::set_permissions(relay.token_file(), fs::Permissions::from_mode(0o644)).unwrap();
    assert!(complaint().contains("chmod"));
}

#[test]
fn launch_sets_rules_through_the_popup_and_leaves_nothing_behind() {
    let (relay, site, dir) = (Relay::stopped(), Site::start(), tempfile::tempdir().unwrap());
    let rules = dir.path().join("rules.json");
    fs::write(&rules, "\u{feff}{\"version\":1,\r\n\"default\":\"deny\",\"rules\":[{\"site\":\"shop.localhost\",\"level\":\"deny\"}]}\r\n").unwrap();
    let temp = dir.path().join("temp");
    fs::create_dir(&temp).unwrap();
    let mut command =
        relay.command(&["launch", "--headless", "--rules", rules.to_str().unwrap(), "--allow", "Shop.localhost=Read"]);
    let mut launch = Process::spawn(
        command.arg(site.shop("shop").replace("http://", "")).env("TMPDIR", &temp).arg("--").args(Browser::OFFLINE),
    );
    assert!(launch.line().unwrap().starts_with("ready"));

    assert!(relay.cli(&["snapshot"]).ok().contains("Order tea"));
    assert_eq!(relay.cli(&["open", &site.url("other", "/")]).code, 3);
    relay.cli(&["stop"]).ok();
    assert!(relay.cli(&["snapshot"]).ok().contains("Order tea"));

    assert!(launch.terminate());
    relay.wait_for_browsers(0);
    let left: Vec<_> = fs::read_dir(temp).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!left.iter().any(|name| name.to_string_lossy().starts_with("tablatch")), "{left:?}");
}

#[test]
fn launch_gives_no_rules_to_a_kept_profile_and_reports_bad_ones() {
    let (relay, dir) = (Relay::stopped(), tempfile::tempdir().unwrap());
    let profile = dir.path().join("kept").display().to_string();
    let launch =
        |args: &[&str]| Output::of(relay.command(&["launch", "--headless"]).args(args).args(Browser::OFFLINE), "");
    for flags in [
        &["--profile", &profile, "--"][..],
        &["--", &format!("--user-data-dir={profile}")],
        &["--", &format!(" -user-data-dir={profile}")],
    ] {
        let output = launch(&[&["--allow", "a.localhost=full"], flags].concat());
        assert!(output.code == 2 && output.stderr.contains("throwaway"), "{output:?}");
    }
    assert!(!Path::new(&profile).exists());
    assert!(launch(&["--allow", "a.localhost=all", "--"]).stderr.contains("not a level"));
    let output = launch(&["--allow", "not a site=act", "--"]);
    assert!(output.code != 0 && output.stderr.contains("not a site") && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn a_kept_profile_stays_the_same_browser_also_where_the_flag_for_extensions_is_ignored() {
    let (relay, dir) = (Relay::stopped(), tempfile::tempdir().unwrap());
    // Like Google's builds, this one drops --load-extension.
    let chrome = dir.path().join("google-chrome");
    let script = r#"for arg; do shift; case $arg in --load-extension=*) ;; *) set -- "$@" "$arg" ;; esac; done; exec "$REAL" "$@""#;
    fs::write(&chrome, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&chrome, fs::Permissions::from_mode(0o755)).unwrap();
    let real = tablatch_launcher::find_browser().unwrap();
    let ready = [&real, &chrome, &chrome].map(|program| {
        let mut command =
            relay.command(&["launch", "--headless", "--profile", dir.path().join("kept").to_str().unwrap(), "--"]);
        let mut launch =
            Process::spawn(command.args(Browser::OFFLINE).env("TABLATCH_CHROME", program).env("REAL", &real));
        let ready = launch.line().unwrap();
        assert!(launch.terminate());
        ready
    });
    assert!(ready.iter().all(|line| *line == ready[0]), "{ready:?}");
}

#[test]
fn an_upgrade_reloads_the_extension_and_keeps_rules_and_pairing() {
    // Stand in for an older release by giving the installed folder another build's name.
    let relay = Relay::start();
    let (build, secret) = (relay.describe()["build"].clone(), fs::read(relay.home.join("secret")).unwrap());
    for file in ["worker_glue.js", "pairing.json"] {
        let path = relay.extension().join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(build.as_str().unwrap(), "older")).unwrap();
    }
    let browser = Browser::start(&relay, &[]);
    let before = relay.wait_for_browsers(1).remove(0);
    assert_eq!(before["build"], "older");
    browser.set_rules(&[("shop.localhost", "full")]);
    assert!(relay.cli(&["doctor"]).stderr.contains("tablatch install"));

    relay.cli(&["install"]).ok();
    browser.wait_for_reload(|| relay.describe()["browsers"][0]["build"] == build);
    assert_eq!(relay.describe()["browsers"][0]["id"], before["id"]);
    assert_eq!(fs::read(relay.home.join("secret")).unwrap(), secret);
    relay.agent("test").ok("policy", json!({ "site": "shop.localhost" })).has("full");
    assert!(relay.cli(&["doctor"]).ok().contains("Everything works"));
}

#[test]
fn a_new_user_gets_to_an_approved_first_click() {
    let (relay, site) = (Relay::stopped(), Site::start());
    relay.cli(&["install"]).ok();
    let browser = Browser::start(&relay, &[]);
    assert!(relay.cli(&["doctor"]).ok().contains("Everything works"));
    let shop = site.shop("shop");
    let opened = thread::scope(|scope| {
        let open = scope.spawn(|| relay.cli(&["open", shop.trim_start_matches("http://")]));
        browser.answer("hour");
        open.join().unwrap()
    });
    assert!(opened.stderr.starts_with("waiting"), "{opened:?}");
    let outline = opened.ok();
    let button = outline.lines().find(|line| line.contains("Order tea")).unwrap();
    relay.cli(&["click", button.split_whitespace().next().unwrap()]).ok();
    site.wait_for("/order");
}
