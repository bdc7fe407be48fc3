//! The harness for tests in a real browser. Run an area with `./dev e2e AREA [filter]`.
//!
//! A [`Rig`] is a fixture [`Site`], a [`Relay`] with its own home and port, and a headless
//! [`Browser`] with the extension. The test plays two parts: the agent, through [`Rig::rpc`],
//! [`Agent`] and [`Relay::cli`], and the person, through [`Page`]. Everything panics on failure,
//! and every process ends with the test, even from a `static`.
//!
//! ```no_run
//! use tablatch_e2e::{Rig, json};
//!
//! let rig = Rig::with_rules(&[("shop.localhost", "act")]);
//! rig.site.page("/cart", r#"<form method="post" action="/buy"><button>Buy</button></form>"#);
//! rig.ok("open", json!({ "url": rig.url("shop", "/cart") })).has(r#"button "Buy""#);
//! rig.ok("click", json!({ "target": r#"button "Buy""# }));
//! assert_eq!(rig.site.wait_for("/buy").method, "POST");
//!
//! let asking = rig.agent("bob").spawn("open", json!({ "url": rig.url("bank", "/") }));
//! rig.browser.popup("").click_text("Decline");
//! asking.wait().fails("declined");
//! ```

mod agent;
mod browser;
mod page;
mod popup;
mod process;
mod relay;
mod site;

use std::{
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use agent::{Agent, Pending, Reply};
pub use browser::Browser;
pub use page::Page;
pub use popup::Popup;
pub use process::{Process, signal};
pub use relay::{Output, Relay, binary};
pub use serde_json::{Value, json};
pub use site::{Hit, Response, Site};

/// How long anything may take on a loaded machine before a test gives up.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Rig {
    pub browser: Browser,
    pub relay: Relay,
    pub site: Site,
}

impl Rig {
    /// Starts everything with the shipped rules, and waits for the extension to join.
    pub fn start() -> Self {
        Self::with_flags(&[])
    }

    /// Starts with more browser flags, such as `--force-device-scale-factor=2`. A
    /// `--load-extension=DIR` adds to ours.
    pub fn with_flags(flags: &[&str]) -> Self {
        let relay = Relay::start();
        let browser = Browser::start(&relay, flags);
        relay.wait_for_browsers(1);
        Self { browser, relay, site: Site::start() }
    }

    /// Starts with `(site, level)` rules, set through the popup.
    pub fn with_rules(rules: &[(&str, &str)]) -> Self {
        let rig = Self::start();
        rig.browser.set_rules(rules);
        rig
    }

    /// See [`Site::url`].
    pub fn url(&self, name: &str, path: &str) -> String {
        self.site.url(name, path)
    }

    pub fn agent(&self, name: &str) -> Agent {
        self.relay.agent(name)
    }

    /// One call as the agent `test`.
    pub fn rpc(&self, method: &str, params: Value) -> Reply {
        self.agent("test").rpc(method, params)
    }

    /// One call as the agent `test`, which must work.
    #[track_caller]
    pub fn ok(&self, method: &str, params: Value) -> Reply {
        self.agent("test").ok(method, params)
    }
}

/// What [`until`] can wait for: `true`, or `Some`.
pub trait Outcome {
    type Value;
    fn value(self) -> Option<Self::Value>;
}

impl Outcome for bool {
    type Value = ();
    fn value(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Outcome for Option<T> {
    type Value = T;
    fn value(self) -> Self {
        self
    }
}

/// Polls until `check` holds, and panics with `what` if it never does.
#[track_caller]
pub fn until<T: Outcome>(what: &str, mut check: impl FnMut() -> T) -> T::Value {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = check().value() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A path in the checkout, such as `e2e/fixtures/read`.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A number from a process's status on Linux, in kB, such as `VmRSS` or `VmHWM`. Elsewhere it is
/// the resident size.
pub fn memory_kb(pid: u64, field: &str) -> u64 {
    let text = match std::fs::read_to_string(format!("/proc/{pid}/status")) {
        Ok(status) => status.split_once(&format!("{field}:")).unwrap().1.to_owned(),
        Err(_) => Output::of(std::process::Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]), "").ok(),
    };
    text.split_whitespace().next().unwrap().parse().unwrap()
}
