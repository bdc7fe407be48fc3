//! What a tab logs and requests while the debugger is attached.

mod console;
mod feed;
mod network;

use std::{
    cell::RefCell,
    collections::BTreeMap,
    rc::{Rc, Weak},
};

pub use console::console;
pub use feed::start;
pub use network::network;
use tablatch_policy::{Place, Role, Site};
use tablatch_protocol::{Code, Error, Level, values::Scalar};
pub use tablatch_record::Mark;
use tablatch_record::{Judge, Recorder};

use crate::{
    Result,
    call::Call,
    consent,
    debugger::{self, Session},
    gate::Permit,
    tabs::{self, TabId},
    time,
};

/// How long the debugger stays with a tab that an agent has shown it wants to debug.
const LINGER_MS: u64 = 10 * 60_000;

#[derive(Default)]
struct Record {
    recorder: Recorder,
    /// The calls that have used the tab's debugger. One may hold a grant that is its alone.
    calls: Vec<Weak<Call>>,
    /// When the debugger last attached.
    began: u64,
}

thread_local! {
    static RECORDS: RefCell<BTreeMap<TabId, Record>> = RefCell::default();
}

fn with<T>(tab: TabId, work: impl FnOnce(&mut Record) -> T) -> T {
    RECORDS.with_borrow_mut(|all| work(all.entry(tab).or_default()))
}

fn place(tab: TabId, site: &Site, role: Role) -> Place {
    Place { site: site.clone(), tab: Some(tabs::judged(tab)), role }
}

/// Works on a tab's record with the levels that decide what is kept.
fn keeping<T>(tab: TabId, work: impl FnOnce(&mut Recorder, Judge) -> T) -> T {
    with(tab, |Record { recorder, calls, .. }| {
        let is_held = consent::is_handed_over(tab) || consent::unpaused().is_err();
        work(recorder, &|site, role| {
            let place = place(tab, site, role);
            match consent::standing_level(&place) {
                _ if is_held => Level::Deny,
                standing if standing >= Level::Read => standing,
                standing => running(calls).map(|call| consent::level(&call, &place)).fold(standing, Level::max),
            }
        })
    })
}

fn running(calls: &[Weak<Call>]) -> impl Iterator<Item = Rc<Call>> {
    let calls = calls.iter().filter_map(Weak::upgrade);
    calls.filter(|call| call.check().is_ok())
}

/// Works on a tab's record with the levels that decide what the permit's call is shown.
fn showing<T>(permit: &Permit, work: impl FnOnce(&mut Recorder, Judge) -> T) -> T {
    let (tab, call) = (permit.tab(), permit.call());
    with(tab, |record| work(&mut record.recorder, &|site, role| consent::level(call, &place(tab, site, role))))
}

/// Lets the tab's record keep what `call` may read, for as long as the call runs.
pub fn serve(call: &Rc<Call>, tab: TabId) {
    with(tab, |Record { calls, .. }| {
        calls.retain(|old| old.strong_count() > 0 && old.as_ptr() != Rc::as_ptr(call));
        calls.push(Rc::downgrade(call));
    });
}

pub fn mark(tab: TabId) -> Mark {
    with(tab, |record| record.recorder.mark())
}

/// The console errors and failed requests since `mark`, a line each.
pub fn since(permit: &Permit, mark: Mark) -> Vec<String> {
    showing(permit, |recorder, judge| recorder.since(mark, judge))
}

/// Ends once a new attachment records. A load that starts sooner loses its first requests.
pub async fn ready(permit: &Permit) {
    if with(permit.tab(), |record| record.began) >= permit.call().started {
        feed::drain(permit.tab()).await;
    }
}

/// Attaches if need be, and waits for the events that are on their way.
async fn catch_up(permit: &Permit) -> Result<Session> {
    let session = permit.debugger().await?;
    debugger::linger(permit.tab(), LINGER_MS);
    feed::drain(permit.tab()).await;
    permit.verify().await.or_else(|_| permit.check())?;
    Ok(session)
}

/// When recording began, in words and in Unix milliseconds.
fn began(permit: &Permit) -> (String, u64) {
    let began = with(permit.tab(), |record| record.began);
    let words = match time::now().saturating_sub(began) / 1000 {
        _ if began >= permit.call().started => "just now".to_owned(),
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds => format!("{} min ago", seconds / 60),
    };
    (format!("capture began {words}"), began)
}

fn number(name: &str, value: Option<&Scalar>) -> Result<Option<u64>> {
    let parsed = value.map(|value| value.trim().trim_start_matches('#').parse());
    parsed.transpose().map_err(|_| {
        let message = format!("{name} must be the number that starts a line of the list");
        Error::new(Code::BadRequest, message)
    })
}
