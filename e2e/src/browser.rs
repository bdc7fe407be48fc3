//! A headless Chromium with the extension, driven as the person would drive it.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::PathBuf,
    process::Command,
    sync::{Mutex, mpsc::Receiver},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tablatch_launcher::{Pipe, find_browser};
use tablatch_protocol::EXTENSION_ID;

use crate::{Output, PATIENCE, Page, Process, Relay, process::Scratch, until};

pub struct Browser {
    running: Mutex<Option<(Process, Pipe)>>,
    args: Vec<OsString>,
    scratch: Scratch,
}

impl Browser {
    /// The flags that keep a test's browser on this machine, and quiet.
    pub const OFFLINE: &[&str] = &[
        "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--password-store=basic",
        "--use-mock-keychain",
    ];

    /// Starts a new profile with the relay's extension. It does not wait for the extension to join.
    pub fn start(relay: &Relay, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        let (extensions, flags): (Vec<&str>, Vec<&str>) =
            flags.iter().partition(|flag| flag.starts_with("--load-extension="));
        let others: String = extensions.iter().map(|flag| flag.replace("--load-extension=", ",")).collect();
        let mut args: Vec<OsString> = vec![
            format!("--user-data-dir={}", scratch.path().join("profile").display()).into(),
            format!("--load-extension={}{others}", relay.extension().display()).into(),
        ];
        args.extend(
            ["--headless=new", "--window-size=1280,900"]
                .iter()
                .chain(Self::OFFLINE)
                .chain(&flags)
                .chain(&["about:blank"])
                .map(Into::into),
        );
        // Downloads stay in the scratch folder, and an unpacked extension may reload only in developer mode.
        let preferences = json!({
            "download": { "default_directory": scratch.path().join("downloads") },
            "extensions": { "ui": { "developer_mode": true } },
        });
        fs::create_dir_all(scratch.path().join("profile/Default")).unwrap();
        fs::write(scratch.path().join("profile/Default/Preferences"), preferences.to_string()).unwrap();
        let browser = Self { running: Mutex::default(), args, scratch };
        browser.restart();
        browser
    }

    /// Closes the browser in good order.
    pub fn quit(&self) {
        let running = self.running.lock().unwrap().take();
        if let Some((mut process, pipe)) = running {
            let _ = pipe.call("Browser.close", json!({}));
            until("the browser has quit", || process.child.try_wait().unwrap());
        }
    }

    /// Quits if it runs, and starts again on the same profile.
    pub fn restart(&self) {
        self.quit();
        let log = self.scratch.path().join("browser.log");
        let (child, pipe) =
            Pipe::spawn(&find_browser().unwrap(), &self.args, File::create(&log).unwrap().into()).unwrap();
        let process = Process::from(child);
        if let Err(error) = pipe.call("Browser.getVersion", json!({})) {
            panic!("{error}\n{}", fs::read_to_string(log).unwrap());
        }
        *self.running.lock().unwrap() = Some((process, pipe));
    }

    pub fn profile(&self) -> PathBuf {
        self.scratch.path().join("profile")
    }

    pub fn downloads(&self) -> PathBuf {
        self.scratch.path().join("downloads")
    }

    /// The ids of this browser's processes that run extensions.
    pub fn extension_pids(&self) -> Vec<u64> {
        let processes = self.cdp("SystemInfo.getProcessInfo", json!({}));
        let pids = processes["processInfo"].as_array().unwrap().iter().filter_map(|process| process["id"].as_u64());
        pids.filter(|pid| {
            Output::of(Command::new("ps").args(["-ww", "-o", "args=", "-p", &pid.to_string()]), "")
                .stdout
                .contains("--extension-process")
        })
        .collect()
    }

    pub fn pipe(&self) -> Pipe {
        self.running.lock().unwrap().as_ref().expect("the browser is not running").1.clone()
    }

    /// A raw DevTools command to the browser itself.
    #[track_caller]
    pub fn cdp(&self, method: &str, params: Value) -> Value {
        self.pipe().call(method, params).unwrap()
    }

    /// Every DevTools event from now on.
    pub fn events(&self) -> Receiver<Value> {
        self.pipe().events()
    }

    /// The open tabs, each with `targetId`, `url` and `title`.
    pub fn tabs(&self) -> Vec<Value> {
        self.targets("page")
    }

    fn targets(&self, kind: &str) -> Vec<Value> {
        let targets = self.cdp("Target.getTargets", json!({}));
        targets["targetInfos"].as_array().unwrap().iter().filter(|target| target["type"] == kind).cloned().collect()
    }

    /// Opens a tab in front, and waits for it to load.
    #[track_caller]
    pub fn open(&self, url: &str) -> Page {
        let page = Page(self.pipe().open(url, false).unwrap());
        page.wait_for(&format!(
            "document.readyState == 'complete' && (location.href != 'about:blank' || {})",
            url == "about:blank"
        ));
        page
    }

    /// Attaches to the tab whose address holds this text, such as one that an agent opened.
    #[track_caller]
    pub fn page(&self, url: &str) -> Page {
        let tab = until(&format!("a tab is at {url}"), || {
            self.tabs().into_iter().find(|tab| tab["url"].as_str().unwrap().contains(url))
        });
        Page(self.pipe().attach(tab["targetId"].as_str().unwrap()).unwrap())
    }

    /// Opens the popup, with a query such as `?page=rules`, in a tab behind the one in front.
    #[track_caller]
    pub fn popup(&self, query: &str) -> Page {
        let page = until("the extension is loaded", || {
            self.pipe().open_extension(&format!("popup.html{query}"), true).ok().map(Page)
        });
        // Without this, a tab in the background draws nothing and loses clicks.
        page.cdp("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        page
    }

    /// Merges `(site, level)` rules through the popup's import.
    #[track_caller]
    pub fn set_rules(&self, rules: &[(&str, &str)]) {
        let rules: Vec<_> = rules.iter().map(|(site, level)| json!({ "site": site, "level": level })).collect();
        self.import(&json!({ "version": 1, "rules": rules }).to_string()).unwrap();
    }

    /// Sets the level of sites that have no rule, through the popup's import.
    #[track_caller]
    pub fn set_default(&self, level: &str) {
        self.import(&json!({ "version": 1, "default": level, "rules": [] }).to_string()).unwrap();
    }

    /// Imports a rules document, or returns the popup's refusal.
    pub fn import(&self, text: &str) -> Result<(), String> {
        self.pipe().import_rules(text).map_err(|error| format!("{error:#}"))
    }

    fn worker(&self) -> Option<Value> {
        self.targets("service_worker").into_iter().find(|target| target["url"].as_str().unwrap().contains(EXTENSION_ID))
    }

    /// Waits for an extension that is reloading until it `is_back`.
    ///
    /// On a busy machine Chromium sometimes starts no new worker, or one to which it refuses every API.
    /// An extension can do nothing about that, so such a worker is stopped and the popup wakes a good one.
    #[track_caller]
    pub fn wait_for_reload(&self, is_back: impl Fn() -> bool) {
        let started = Instant::now();
        until("the extension is back or overdue", || is_back() || started.elapsed() > PATIENCE / 3);
        if is_back() {
            return;
        }
        if let Some(worker) = self.worker() {
            let worker = Page(self.pipe().attach(worker["targetId"].as_str().unwrap()).unwrap());
            let is_refused = "chrome.tabs?.query({}).then(() => false, (error) => error.message == 'No SW') ?? true";
            assert_eq!(
                worker.eval(is_refused),
                true,
                "the browser serves the worker, and still the extension is not back"
            );
            self.cdp("Target.detachFromTarget", json!({ "sessionId": worker.0.session }));
            self.stop_worker();
        }
        self.popup("");
        until("the popup has woken the extension", is_back);
    }

    /// Stops the service worker, as the browser does when it idles. Attaching would keep it alive.
    pub fn stop_worker(&self) {
        let id = until("the worker runs", || self.worker())["targetId"].clone();
        self.cdp("Target.closeTarget", json!({ "targetId": id }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Killed outright, it would leave helpers writing in the profile as that is deleted.
        if let Some((mut process, pipe)) = self.running.get_mut().ok().and_then(Option::take) {
            thread::spawn(move || pipe.call("Browser.close", json!({})));
            let deadline = Instant::now() + Duration::from_secs(5);
            while matches!(process.child.try_wait(), Ok(None)) && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
