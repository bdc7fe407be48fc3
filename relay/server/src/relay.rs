//! A call's way to a browser and back.

use std::{
    fs,
    sync::{Arc, Condvar, Mutex},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use serde_json::{Value, json};
use tablatch_protocol::{
    Code, Command, DEFAULT_TIMEOUT_MS, Envelope, Error, Level, MAX_TIMEOUT_MS, Reply, Request, Spec, VERSION,
    link::{Browser, Call},
    spec,
};

use crate::{
    Config,
    audit::Audit,
    files, limits,
    link::{Event, Link},
    lock,
};

/// How long a call waits for a browser. The extension redials at least once a second.
const RECONNECT: Duration = Duration::from_secs(4);
/// How long past its deadline a call waits for the extension's own, better answer.
const GRACE: Duration = Duration::from_secs(1);
/// How often a waiting call looks whether its caller is still there.
const POLL: Duration = Duration::from_millis(25);
/// How many agents' choices of browser are kept.
const CHOICES: usize = 500;

/// Whoever waits for a call.
pub trait Caller {
    /// The call is waiting for the person.
    fn waiting(&mut self, message: &str);
    /// Once this is true, the call is cancelled.
    fn gone(&self) -> bool;
}

/// An [`Envelope`] as text, with its HTTP status.
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl<T: Into<Envelope>> From<T> for Answer {
    fn from(envelope: T) -> Self {
        let envelope = envelope.into();
        Self { status: envelope.status(), body: serde_json::to_string(&envelope).unwrap_or_default() }
    }
}

/// Whether a method changes nothing, so that it is safe to send twice.
pub fn reads_only(spec: &Spec) -> bool {
    match spec.name {
        "status" | "tabs" | "policy" | "audit" => true,
        "scroll" => false,
        _ => spec.level == Some(Level::Read),
    }
}

pub struct Relay {
    pub(crate) config: Config,
    pub(crate) audit: Audit,
    links: Mutex<Vec<Arc<Link>>>,
    joined: Condvar,
    /// Each agent with the id of the browser that it last named, newest last. They are stored, or
    /// after a restart a call would go to whichever browser came back first.
    choices: Mutex<Vec<(String, String)>>,
}

impl Relay {
    pub(crate) fn new(config: Config) -> Self {
        let stored = fs::read(files::run_file(&config.home, config.port, "choices")).unwrap_or_default();
        Self {
            audit: Audit::new(config.home.join("audit")),
            config,
            links: Mutex::default(),
            joined: Condvar::new(),
            choices: Mutex::new(serde_json::from_slice(&stored).unwrap_or_default()),
        }
    }

    pub(crate) fn join(&self, link: &Arc<Link>) {
        let id = link.browser().id;
        let mut links = lock(&self.links);
        links.iter().filter(|old| old.browser().id == id).for_each(|old| old.close());
        links.retain(|link| link.is_open());
        links.push(Arc::clone(link));
        self.joined.notify_all();
    }

    fn browsers(&self) -> Vec<Browser> {
        lock(&self.links).iter().filter(|link| link.is_open()).map(|link| link.browser()).collect()
    }

    /// The relay and its browsers.
    pub fn describe(&self) -> Value {
        let Config { port, build, .. } = &self.config;
        json!({ "version": VERSION, "build": build, "port": port, "pid": std::process::id(), "browsers": self.browsers() })
    }

    /// Carries one request to a browser. An action is delivered at most once.
    pub fn call(&self, request: Request, caller: &mut dyn Caller) -> Result<Answer, Error> {
        let repeatable = reads_only(check(&request)?);
        let timeout = Duration::from_millis(request.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
        let deadline = Instant::now() + timeout;
        let unix_deadline = (SystemTime::now() + timeout).duration_since(UNIX_EPOCH).unwrap_or_default();
        let mut call = Call {
            seq: 0,
            agent: request.agent.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "http".to_owned()),
            id: request.id.map(|id| id.0),
            method: request.method,
            params: request.params,
            deadline: unix_deadline.as_millis() as u64,
        };
        let chosen = lock(&self.choices).iter().find(|choice| choice.0 == call.agent).map(|choice| choice.1.clone());
        let named = request.browser.as_deref().map(str::trim);
        let mut link = match self.pick(named.or(chosen.as_deref()), deadline, caller) {
            Err(error) if call.method == "status" && named.is_none() => {
                return Ok(self.status(&error));
            }
            picked => picked?,
        };
        let id = link.browser().id;
        if named.is_some() && chosen.as_ref() != Some(&id) {
            self.choose(&call.agent, &id);
        }
        let mut deliveries = 0;
        loop {
            let events = link.send(&mut call);
            let lost = loop {
                match events.recv_timeout(POLL) {
                    Ok(Event::Reply(answer)) => return Ok(answer),
                    Ok(Event::Waiting(message)) => caller.waiting(&message),
                    Ok(Event::Lost) => break true,
                    Err(_) if caller.gone() => {
                        link.withdraw(call.seq);
                        return Err(cancelled());
                    }
                    Err(_) if Instant::now() > deadline + GRACE => break false,
                    Err(_) => {}
                }
            };
            deliveries += u8::from(link.withdraw(call.seq));
            let cause = if lost { "the link to the browser broke" } else { "the browser did not answer in time" };
            if deliveries > 0 && !repeatable {
                return Err(Error::new(
                    Code::OutcomeUnknown,
                    format!("{cause}; {} may or may not have happened", call.method),
                )
                .hint("look at the page before you repeat it"));
            }
            if !lost || deliveries > 1 {
                let code = if lost { Code::NoBrowser } else { Code::Timeout };
                return Err(Error::new(code, format!("{cause}; nothing was changed")).hint("try again"));
            }
            link = self.pick(Some(&id), deadline, caller)?;
        }
    }

    fn pick(&self, wanted: Option<&str>, deadline: Instant, caller: &dyn Caller) -> Result<Arc<Link>, Error> {
        let give_up = deadline.min(Instant::now() + RECONNECT);
        let link = loop {
            let links = lock(&self.links);
            let fits =
                |link: &&Arc<Link>| link.is_open() && wanted.is_none_or(|name| answers_to(&link.browser(), name));
            let found: Vec<_> = links.iter().filter(fits).cloned().collect();
            if let [link] = &found[..] {
                break Arc::clone(link);
            }
            if !found.is_empty() || Instant::now() >= give_up {
                drop(links);
                return Err(self.no_match(wanted, !found.is_empty()));
            }
            drop(self.joined.wait_timeout(links, POLL));
            if caller.gone() {
                return Err(cancelled());
            }
        };
        let version = link.browser().version;
        if version != VERSION {
            return Err(Error::new(
                Code::NoBrowser,
                format!("the extension is version {version} and the relay is {VERSION}"),
            )
            .hint("run `tablatch install`, which upgrades and restarts both"));
        }
        Ok(link)
    }

    fn choose(&self, agent: &str, id: &str) {
        let mut choices = lock(&self.choices);
        choices.retain(|choice| choice.0 != agent);
        choices.push((agent.to_owned(), id.to_owned()));
        if choices.len() > CHOICES {
            choices.remove(0);
        }
        let path = files::run_file(&self.config.home, self.config.port, "choices");
        if let Err(error) = files::write(&path, json!(*choices).to_string().as_bytes()) {
            eprintln!("cannot write {}: {error}", path.display());
        }
    }

    fn no_match(&self, wanted: Option<&str>, several: bool) -> Error {
        let names: Vec<_> =
            self.browsers().iter().map(|browser| format!("{:?} (id {:.8})", browser.name, browser.id)).collect();
        let name_one = format!("pass a name or id as `browser`: {}", names.join(", "));
        match wanted {
            _ if several => Error::new(Code::AmbiguousBrowser, "several browsers are connected").hint(name_one),
            Some(name) if !names.is_empty() => {
                Error::new(Code::NoBrowser, format!("the browser {name:?}, which this agent named, is not there")).hint(name_one)
            }
            _ => Error::new(Code::NoBrowser, "no browser has joined the relay").hint(
                "open the browser that has the extension, or run `tablatch launch`; `tablatch doctor` finds what is broken",
            ),
        }
    }

    /// What `status` says when there is no one browser to ask.
    fn status(&self, why: &Error) -> Answer {
        let (port, hint) = (self.config.port, why.hint.as_deref().unwrap_or_default());
        let browsers = self.browsers();
        Reply::new(format!("relay {VERSION} on 127.0.0.1:{port}\n{}\nhint: {hint}", why.message))
            .with("connected", why.code == Code::AmbiguousBrowser)
            .with("browsers", json!(browsers))
            .into()
    }
}

fn answers_to(browser: &Browser, name: &str) -> bool {
    browser.name.to_lowercase() == name.to_lowercase()
        || browser.id == name
        || (name.len() >= 6 && browser.id.starts_with(name))
}

fn cancelled() -> Error {
    Error::new(Code::Cancelled, "the caller went away")
}

/// Refuses what no browser could take, without waiting for one.
fn check(request: &Request) -> Result<&'static Spec, Error> {
    let bad = |message: String| Err(Error::new(Code::BadRequest, message));
    if request.timeout_ms.is_some_and(|ms| !(1..=MAX_TIMEOUT_MS).contains(&ms)) {
        return bad(format!("timeout_ms must be from 1 to {MAX_TIMEOUT_MS}"));
    }
    let labels =
        [("agent", request.agent.as_deref()), ("browser", request.browser.as_deref()), ("id", request.id.as_deref())];
    if let Some((name, _)) =
        labels.iter().find(|label| label.1.unwrap_or_default().chars().count() > limits::LABEL_CHARS)
    {
        return bad(format!("{name} may have {} characters", limits::LABEL_CHARS));
    }
    // Large parameters are left to the extension: parsed, they can take a hundred times their size.
    if request.params.as_ref().is_none_or(|params| params.get().len() <= 16 * 1024) {
        Command::parse(&request.method, request.params.as_deref())?;
    }
    spec(&request.method)
}
