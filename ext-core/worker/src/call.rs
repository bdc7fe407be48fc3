//! One command on its way through the worker: who sent it, when it must end, what it relied on.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use tablatch_policy::Place;
use tablatch_protocol::{Code, Error, Level, link::ToRelay};

use crate::{
    Result,
    commands::heading,
    link,
    signal::{Finally, Signal},
    tabs::TabId,
    time,
};

/// What a request and the steps of its batch share.
pub struct Caller {
    pub agent: String,
    /// The agent's own name for the request.
    pub id: Option<String>,
    /// The relay's number for it.
    pub seq: u64,
    /// Unix milliseconds.
    pub deadline: u64,
    /// The tab that a batch has opened or named, whatever the agent's other calls do meanwhile.
    pub tab: Cell<Option<TabId>>,
    cancelled: Cell<bool>,
    changed: Signal,
}

impl Caller {
    pub fn new(agent: String, id: Option<String>, seq: u64, deadline: u64) -> Rc<Self> {
        Rc::new(Self {
            agent,
            id,
            seq,
            deadline,
            tab: Cell::new(None),
            cancelled: Cell::new(false),
            changed: Signal::default(),
        })
    }

    pub fn cancel(&self) {
        self.cancelled.set(true);
        self.changed.raise();
    }
}

/// Where a call went, for its audit line.
#[derive(Clone, Default)]
pub struct Trail {
    /// An origin that the agent may read or supplied itself.
    pub site: Option<String>,
    /// The agent supplied the site.
    pub named: bool,
    /// What decided, in words that the agent may hear.
    pub decided_by: Option<String>,
}

pub struct Call {
    pub caller: Rc<Caller>,
    /// Unique in this worker. A grant for one use is bound to it.
    pub serial: u64,
    pub method: &'static str,
    pub started: u64,
    pub trail: RefCell<Trail>,
    /// Each place that a permit was made for. If one loses its level, the call stops.
    relied_on: RefCell<Vec<(Place, Level)>>,
    acted: Cell<bool>,
    ended: Cell<bool>,
    /// The fence and the hold are still going up.
    barred: Cell<bool>,
    /// What to answer if the deadline passes now.
    stalls: RefCell<Vec<Rc<Error>>>,
    tidying: RefCell<Vec<Finally>>,
    pub heading: Cell<Option<heading::Prepared>>,
}

thread_local! {
    static LAST_SERIAL: Cell<u64> = const { Cell::new(0) };
}

impl Call {
    pub fn new(caller: Rc<Caller>, method: &'static str) -> Rc<Self> {
        LAST_SERIAL.set(LAST_SERIAL.get() + 1);
        Rc::new(Self {
            caller,
            serial: LAST_SERIAL.get(),
            method,
            started: time::now(),
            trail: RefCell::default(),
            relied_on: RefCell::default(),
            acted: Cell::new(false),
            ended: Cell::new(false),
            barred: Cell::new(false),
            stalls: RefCell::default(),
            tidying: RefCell::default(),
            heading: Cell::default(),
        })
    }

    pub fn agent(&self) -> &str {
        &self.caller.agent
    }

    pub fn remaining_ms(&self) -> u64 {
        self.caller.deadline.saturating_sub(time::now())
    }

    /// Fails once the call is cancelled, answered or past its deadline.
    pub fn check(&self) -> Result<()> {
        if self.caller.cancelled.get() || self.ended.get() {
            Err(Error::new(Code::Cancelled, "the command was cancelled"))
        } else if self.remaining_ms() == 0 {
            Err(self.stalls.borrow().last().map_or_else(
                || {
                    Error::new(Code::Timeout, format!("{} did not finish in time", self.method))
                        .hint("the page may be busy or showing a dialog; a larger timeout_ms waits longer")
                },
                |error| Error::clone(error),
            ))
        } else {
            Ok(())
        }
    }

    /// Ends when [`check`](Self::check) starts to fail.
    pub async fn stopped(&self) -> Error {
        loop {
            if let Err(error) = self.check() {
                return error;
            }
            time::within(self.remaining_ms(), self.caller.changed.next()).await;
        }
    }

    /// Ends the life of this call's permits.
    pub fn end(&self) {
        self.ended.set(true);
    }

    /// Keeps `tidy` until the call's answer has been given.
    pub fn keep(&self, tidy: Finally) {
        self.tidying.borrow_mut().push(tidy);
    }

    /// While a call is barred it may look at its page, but no permit of its own can be verified for input.
    pub fn bar(&self, barred: bool) {
        self.barred.set(barred);
        self.caller.changed.raise();
    }

    pub async fn unbarred(&self) {
        while self.barred.get() {
            self.caller.changed.next().await;
        }
    }

    /// Says that input is about to reach the page. From here on, a stop cannot claim that nothing happened.
    pub fn acting(&self) {
        assert!(!self.barred.get(), "input needs a verified permit");
        self.acted.set(true);
        self.heading.take();
    }

    pub fn has_acted(&self) -> bool {
        self.acted.get()
    }

    /// While the guard lives, a deadline that passes is answered with `error`, not a plain timeout.
    pub fn stall(self: &Rc<Self>, error: Error) -> Finally {
        let (call, error) = (self.clone(), Rc::new(error));
        self.stalls.borrow_mut().push(error.clone());
        self.caller.changed.raise();
        Finally::new(move || {
            call.stalls.borrow_mut().retain(|other| !Rc::ptr_eq(other, &error));
            call.caller.changed.raise();
        })
    }

    /// Tells the caller that we wait for the person, and [stalls](Self::stall) with `approval_pending`.
    pub fn waiting(self: &Rc<Self>, message: &str, hint: &str) -> Finally {
        link::send(&ToRelay::Waiting { seq: self.caller.seq, message: message.to_owned() });
        self.stall(Error::new(Code::ApprovalPending, message).hint(hint))
    }

    fn waits_for_person(&self) -> bool {
        self.stalls.borrow().iter().any(|error| error.code == Code::ApprovalPending)
    }

    /// Sleeps for `ms`, and starts over whenever the person has been asked something meanwhile.
    /// A cap on waiting for the page uses this, so that a held navigation does not use it up.
    pub async fn sleep(&self, ms: u64) {
        let asked = async || {
            while !self.waits_for_person() {
                self.caller.changed.next().await;
            }
        };
        while time::within(ms, asked()).await.is_some() {
            while self.waits_for_person() {
                self.caller.changed.next().await;
            }
        }
    }

    pub fn rely_on(&self, place: &Place, level: Level) {
        let mut all = self.relied_on.borrow_mut();
        if !all.iter().any(|(other, enough)| other == place && *enough >= level) {
            all.push((place.clone(), level));
        }
    }

    pub fn relied_on(&self) -> Vec<(Place, Level)> {
        self.relied_on.borrow().clone()
    }
}
