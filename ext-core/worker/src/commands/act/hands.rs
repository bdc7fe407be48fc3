//! Sending strokes: through the debugger, or as synthetic events where it is not to be had.

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tablatch_input::{Point, Stroke};

use super::action::Action;
use crate::{Result, chrome::Json, debugger::Session, gate::Permit};

const SYNTHETIC: &str = "the debugger is unavailable here, so the events were synthetic; some pages ignore those";

/// What the probe's guard saw of one step's input.
#[derive(Deserialize)]
pub struct Verdict {
    /// Presses or keys that reached the element.
    pub landed: u32,
    pub fault: Option<Fault>,
}

/// Why the guard swallowed input.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Missed,
    Stale,
    Secret,
}

impl Action {
    /// Sends all of `strokes` together, so that a stop never leaves a key or a button held.
    /// `shift` takes a point in the top viewport to one in `document`.
    pub(super) async fn send(&self, document: &Permit, strokes: &[Stroke], shift: Point) -> Result<()> {
        // A move is delivered with the next frame, unless a press follows it.
        if matches!(strokes.last(), Some(Stroke::Move(_))) {
            self.draw();
        }
        let resume = match document.debugger().await {
            Ok(session) => {
                let sent = strokes.iter().map(|stroke| session.send::<Json>(stroke.method(), stroke.params()));
                match join_all(Vec::from_iter(sent)).await.into_iter().find_map(Result::err) {
                    None => return Ok(()),
                    // A password manager's frame appears on focus, and so between a press and its release.
                    Some(error) if Session::is_unavailable(&error) => true,
                    Some(error) => return Err(error),
                }
            }
            Err(error) if Session::is_unavailable(&error) => false,
            Err(error) => return Err(error),
        };
        self.note(SYNTHETIC);
        let strokes = Vec::from_iter(strokes.iter().map(Stroke::params));
        let args = json!({ "strokes": strokes, "shift": shift, "resume": resume });
        unless_gone(document.probe::<Json>("synthetic", args).await).map(drop)
    }
}

/// `None` if the input took the document away before it could answer.
pub async fn verdict(document: &Permit) -> Result<Option<Verdict>> {
    unless_gone(document.probe("verdict", json!({})).await)
}

pub fn unless_gone<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if Permit::is_gone(&error) => Ok(None),
        result => result.map(Some),
    }
}
