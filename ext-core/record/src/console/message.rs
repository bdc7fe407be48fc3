//! One console message, from the event to the lines that an agent reads.

use std::fmt::Write;

use serde_json::{Value, json};
use tablatch_page::{clip, mask, quote};
use tablatch_protocol::{Level, values::Severity};

use super::value::{Logged, MAX_TEXT_CHARS};
use crate::{
    Judge, MAX_URL_CHARS, Session, Source, cdp,
    network::Network,
    source::{HIDDEN, address, hide_addresses},
};

const MAX_ARGUMENTS: usize = 20;
const MAX_STACK_FRAMES: usize = 8;
const BRIEF_CHARS: usize = 200;
/// How the browser starts each line of an error's stack.
const STACK_LINE: &str = "\n    at ";

#[derive(Clone)]
pub struct Message {
    pub id: u64,
    pub session: Session,
    pub parts: Vec<Logged>,
    pub(crate) source: Source,
    pub(crate) severity: Severity,
    /// Unix milliseconds.
    pub(crate) time: f64,
    pub(crate) is_about_request: bool,
    /// The browser wrote it, and may name sites in it that the page itself could not know of.
    is_browsers: bool,
    /// The innermost call first. With one entry, it is only where the message came from.
    stack: Vec<String>,
}

impl Message {
    fn new(source: Source, severity: &str, time: f64, parts: Vec<Logged>) -> Self {
        Self {
            id: 0,
            session: None,
            parts,
            source,
            severity: match severity {
                "error" | "assert" => Severity::Error,
                "warning" => Severity::Warning,
                "debug" | "verbose" => Severity::Debug,
                _ => Severity::Info,
            },
            time,
            is_about_request: false,
            is_browsers: false,
            stack: Vec::new(),
        }
    }

    pub(crate) fn logged(session: &Session, source: Source, call: cdp::ConsoleCall) -> Option<Self> {
        let kind = &*call.r#type;
        if matches!(kind, "endGroup" | "clear" | "profile" | "profileEnd") {
            return None;
        }
        let left_out = call.args.len().saturating_sub(MAX_ARGUMENTS);
        let args = call.args.into_iter().take(MAX_ARGUMENTS);
        let mut parts = substitute(args.map(Logged::from).collect());
        if kind == "assert" {
            parts.insert(0, Logged::plain("Assertion failed:"));
        }
        parts.extend((left_out > 0).then(|| Logged::plain(&format!("… {left_out} more"))));
        let wants_stack = matches!(kind, "error" | "assert" | "trace");
        Some(Self {
            session: session.clone(),
            stack: stack(&call.stack_trace, if wants_stack { MAX_STACK_FRAMES } else { 1 }),
            ..Self::new(source, kind, call.timestamp, parts)
        })
    }

    pub(crate) fn thrown(session: &Session, source: Source, thrown: cdp::Exception) -> Self {
        let mut details = thrown.exception_details;
        if details.stack_trace.call_frames.is_empty() {
            details.stack_trace.call_frames.push(cdp::CallFrame {
                url: details.url,
                line_number: details.line_number,
                column_number: details.column_number,
                ..cdp::CallFrame::default()
            });
        }
        // When it is told again, the text already holds the error's message.
        let lead = match &details.exception {
            Some(_) if details.text.starts_with("Uncaught (in promise)") => "Uncaught (in promise)",
            Some(_) => "Uncaught",
            None => &details.text,
        };
        let mut parts = vec![Logged::plain(lead)];
        parts.extend(details.exception.map(Logged::from));
        Self {
            session: session.clone(),
            stack: stack(&details.stack_trace, MAX_STACK_FRAMES),
            ..Self::new(source, "error", thrown.timestamp, parts)
        }
    }

    /// What the browser says about the page: a failed load, a blocked script, a deprecation.
    pub(crate) fn reported(source: Source, entry: cdp::LogEntry) -> Option<Self> {
        // A worker's messages come from its own session too.
        if entry.source == "worker" || entry.url.starts_with("chrome-extension:") {
            return None;
        }
        let place = clip(&entry.url, MAX_URL_CHARS);
        let parts = vec![Logged::plain(&entry.text)];
        Some(Self {
            is_about_request: entry.source == "network" && entry.network_request_id.is_some(),
            is_browsers: true,
            stack: Vec::from_iter((!place.is_empty()).then(|| place.to_owned())),
            ..Self::new(source, &entry.level, entry.timestamp, parts)
        })
    }

    /// Objects are left out of the comparison: one that is told again can come without a preview.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|each| each.parts.iter().map(Logged::text));
        self.stack.first() == other.stack.first() && ours.eq(theirs)
    }

    /// The text and the stack, masked. An error's own stack says more than where it was logged.
    fn content(&self, network: &Network, judge: Judge) -> (String, Vec<String>) {
        let mut stack = self.stack.clone();
        let texts = self.parts.iter().map(|part| {
            let text = part.text().map_or_else(|| part.to_string(), str::to_owned);
            match text.split_once(STACK_LINE) {
                Some((message, frames)) if matches!(part, Logged::Plain(_)) => {
                    let frames = frames.split(STACK_LINE).filter(|frame| is_pages(frame)).take(MAX_STACK_FRAMES);
                    stack = frames.map(str::to_owned).collect();
                    message.to_owned()
                }
                _ => text,
            }
        });
        let text = Vec::from_iter(texts).join(" ");
        let may_show = |url: &str| {
            !self.is_browsers || self.source.level_at(url, judge) >= Level::Read || network.shows(url, judge)
        };
        let clean = |text: &str| mask::text(&hide_addresses(text, may_show));
        let stack = stack.iter().map(|frame| clean(frame));
        (clean(&text), stack.filter(|at| at != HIDDEN).collect())
    }

    pub(crate) fn brief(&self, network: &Network, judge: Judge) -> String {
        let (text, stack) = self.content(network, judge);
        let mut line = format!("error {}", quote(&text, BRIEF_CHARS));
        line.extend(stack.first().map(|at| format!(" at {}", address(at, 120))));
        line
    }

    pub(crate) fn render(&self, network: &Network, judge: Judge) -> (String, Value) {
        let (text, stack) = self.content(network, judge);
        let level = ["debug", "info", "warning", "error"][self.severity as usize];
        let mut lines = format!("{} {level} {}", self.id, quote(&text, MAX_TEXT_CHARS));
        let gap = if stack.len() > 1 { "\n  " } else { " " };
        for at in &stack {
            let _ = write!(lines, "{gap}at {}", address(at, 200));
        }
        let text = clip(&text, MAX_TEXT_CHARS);
        let time = self.time as u64;
        let data = json!({ "id": self.id, "level": level, "time": time, "text": text, "stack": stack });
        (lines, data)
    }
}

/// During an action the page's timers and requests pass through our wrappers, which are not to blame.
fn is_pages(frame: &str) -> bool {
    !frame.contains("chrome-extension://")
}

fn stack(trace: &cdp::StackTrace, most: usize) -> Vec<String> {
    let frames = trace.call_frames.iter();
    let frames = frames.filter(|frame| !frame.url.is_empty() && is_pages(&frame.url)).take(most);
    let line = |frame: &cdp::CallFrame| {
        // The protocol counts lines and columns from 0.
        let (line, column) = (frame.line_number + 1, frame.column_number + 1);
        let place = format!("{}:{line}:{column}", clip(&frame.url, 300));
        match clip(&frame.function_name, 80) {
            name if name.is_empty() || most == 1 => place,
            name => format!("{name} ({place})"),
        }
    };
    frames.map(line).collect()
}

/// Fills in `%s` and its kin, as the Console Standard's formatter does. `%c` only styles.
fn substitute(mut parts: Vec<Logged>) -> Vec<Logged> {
    let format = match &parts[..] {
        [Logged::Text(format), _, ..] if format.contains('%') => format.clone(),
        _ => return parts,
    };
    let mut rest = parts.split_off(1).into_iter();
    let (mut text, mut filled) = (String::new(), Vec::new());
    let mut chars = format.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '%' && "sdifoOc%".contains(*next)) {
            None | Some('%') => text.push(c),
            Some(kind) => match rest.next() {
                None => text.extend(['%', kind]),
                Some(_) if kind == 'c' => {}
                Some(Logged::Text(value)) => text.push_str(&value),
                Some(Logged::Plain(value)) if !value.contains(STACK_LINE) => text.push_str(&value),
                Some(object) => {
                    filled.extend([Logged::plain(text.trim()), object]);
                    text.clear();
                }
            },
        }
    }
    filled.push(Logged::plain(text.trim()));
    filled.retain(|part| part.text() != Some(""));
    filled.extend(rest);
    filled
}
