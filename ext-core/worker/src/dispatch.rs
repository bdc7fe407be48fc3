//! Takes a call from the link to its one answer, and stops it when it must end.

use std::{cell::RefCell, future::Future, rc::Rc};

use futures::FutureExt;
use tablatch_protocol::{
    Code, Command, Envelope, Error, MAX_TIMEOUT_MS, Reply,
    link::{self as frames, ToRelay},
    spec,
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    Result, agents, audit,
    call::{Call, Caller},
    commands, consent, gate, ids, link, time,
};

const MAX_IN_FLIGHT: usize = 512;

thread_local! {
    static IN_FLIGHT: RefCell<Vec<Rc<Caller>>> = RefCell::default();
}

pub fn accept(frame: frames::Call) {
    let deadline = frame.deadline.min(time::now() + MAX_TIMEOUT_MS);
    let caller = Caller::new(agents::seen(&frame.agent), frame.id, frame.seq, deadline);
    IN_FLIGHT.with_borrow_mut(|all| all.push(caller.clone()));
    spawn_local(async move {
        let method = spec(&frame.method).map_or("unknown", |spec| spec.name);
        let call = Call::new(caller.clone(), method);
        let command = if IN_FLIGHT.with_borrow(Vec::len) > MAX_IN_FLIGHT {
            Err(Error::new(Code::TooLarge, format!("more than {MAX_IN_FLIGHT} calls are in flight")))
        } else {
            Command::parse(&frame.method, frame.params.as_deref())
        };
        drop(frame.params);
        let envelope = match command {
            Ok(Command::Batch(batch)) => commands::batch::run(&call, batch).await,
            Ok(command) => {
                supervise(&call, commands::run(&call, command)).await.map_or_else(Envelope::from, Envelope::from)
            }
            Err(error) => error.into(),
        };
        // A caller is no longer listed once its link has dropped, and its number may be another's by now.
        let listed = IN_FLIGHT.with_borrow_mut(|all| {
            all.iter().position(|other| Rc::ptr_eq(other, &caller)).map(|at| all.swap_remove(at))
        });
        if let (Some(_), Ok(body)) = (listed, serde_json::value::to_raw_value(&envelope)) {
            link::send(&ToRelay::Reply { seq: caller.seq, status: envelope.status(), body });
        }
        audit::command(&call, envelope.error.map(|error| error.code));
    });
}

/// Cancels the calls that `which` picks, and counts them.
pub fn cancel(which: impl Fn(&Caller) -> bool) -> usize {
    IN_FLIGHT.with_borrow(|all| all.iter().filter(|caller| which(caller)).map(|caller| caller.cancel()).count())
}

/// The link has dropped, so nobody is left to hear an answer.
pub fn cancel_all() {
    for caller in IN_FLIGHT.take() {
        caller.cancel();
    }
}

/// Runs `work` until it ends, or the call is cancelled, late, paused or loses a level that it relied on.
pub async fn supervise(call: &Rc<Call>, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let revoked = async {
        loop {
            consent::changed().await;
            if let Err(error) = gate::still_allowed(call) {
                return error;
            }
        }
    };
    let stopped = time::race(call.stopped(), revoked).map(Err);
    let reserved = async {
        let result = work.await;
        ids::reserve().await;
        result
    };
    // The stop is polled first, so a call that arrives late never starts.
    let result = time::race(stopped, reserved.boxed_local()).await;
    call.end();
    // An error can quote the page too, so it goes the way of a reply when the level has fallen.
    gate::still_allowed(call).and(result).map_err(|error| own_up(call, error))
}

/// An error that cut an action short must not read as though nothing happened.
fn own_up(call: &Call, error: Error) -> Error {
    if !call.has_acted() {
        return error;
    }
    let message = format!("{}; input had already been sent to the page", error.message);
    match error.code {
        Code::Timeout | Code::Cancelled | Code::Internal => {
            Error::new(Code::OutcomeUnknown, message)
                .hint("look at the page before repeating the action")
        }
        Code::ApprovalPending => Error { message, ..error }.hint(
            "what waited for the person was called off, and what came before it stands; once they have answered in the popup, look at the page and go on from there",
        ),
        code if code.is_refusal() => Error { message, ..error },
        _ => error,
    }
}
