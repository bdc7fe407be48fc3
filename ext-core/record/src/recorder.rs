//! One tab's record, fed by the debugger's events.

use serde::de::DeserializeOwned;

use crate::{
    Judge, Session, cdp,
    console::{Console, Message},
    frames::Frames,
    network::Network,
};

/// How many errors and failures an action's reply lists.
const BRIEF_LINES: usize = 5;

/// An event's parameters, which are converted only for the events that matter.
pub trait Params {
    fn parse<T: DeserializeOwned>(&self) -> Option<T>;
}

/// A moment in a tab's record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    messages: u64,
    failures: u64,
}

#[derive(Default)]
pub struct Recorder {
    frames: Frames,
    pub console: Console,
    pub network: Network,
}

impl Recorder {
    /// Takes a session's frames. Its events mean nothing before this.
    pub fn plant(&mut self, session: &Session, tree: cdp::FrameTree) {
        self.frames.plant(session, tree);
    }

    pub fn add_worker(&mut self, session: &Session, target: cdp::TargetInfo) {
        self.frames.add_worker(session, target);
    }

    pub fn end_session(&mut self, session: &Session) {
        self.frames.end_session(session);
    }

    /// The debugger has let go. The entries stay.
    pub fn detach(&mut self) {
        self.frames = Frames::default();
        self.network.interrupt();
    }

    /// Keeps what the event says, if `judge` lets its frame be read.
    pub fn hear(&mut self, session: &Session, method: &str, params: &impl Params, judge: Judge) -> Option<()> {
        let Self { frames, console, network } = self;
        match method {
            "Page.frameAttached" => frames.attached(params.parse()?),
            "Page.frameNavigated" => {
                frames.navigated(session, params.parse::<cdp::FrameNavigated>()?.frame);
            }
            "Page.navigatedWithinDocument" => frames.moved(&params.parse()?),
            "Page.frameDetached" => frames.detached(&params.parse()?),
            "Runtime.executionContextCreated" => {
                frames.add_context(session, params.parse::<cdp::ContextCreated>()?.context);
            }
            "Runtime.executionContextDestroyed" => {
                let ended: cdp::ContextDestroyed = params.parse()?;
                frames.end_context(session, Some(ended.execution_context_id));
            }
            "Runtime.executionContextsCleared" => frames.end_context(session, None),
            "Runtime.consoleAPICalled" => {
                let call: cdp::ConsoleCall = params.parse()?;
                let source = frames.of_context(session, call.execution_context_id)?;
                console.add(Message::logged(session, source, call)?, judge);
            }
            "Runtime.exceptionThrown" => {
                let thrown: cdp::Exception = params.parse()?;
                let context = thrown.exception_details.execution_context_id;
                let source = frames.of_context(session, context)?;
                console.add(Message::thrown(session, source, thrown), judge);
            }
            "Log.entryAdded" => {
                let entry = params.parse::<cdp::Logged>()?.entry;
                let request = entry.network_request_id.as_deref();
                let source = request.and_then(|id| network.source_of(id));
                let source = source.or_else(|| frames.of_session(session))?;
                console.add(Message::reported(source, entry)?, judge);
            }
            "Network.requestWillBeSent" => network.sent(session, frames, params.parse()?, judge),
            "Network.webSocketCreated" => {
                network.dialled(frames.of_session(session)?, params.parse()?, judge);
            }
            "Network.responseReceived" | "Network.webSocketHandshakeResponseReceived" => {
                network.answered(session, params.parse()?, judge);
            }
            "Network.loadingFinished" | "Network.loadingFailed" | "Network.webSocketClosed" => {
                network.ended(session, params.parse()?, judge);
            }
            "Network.webSocketFrameError" => {
                let error_text = "WebSocket error".to_owned();
                network.ended(session, cdp::RequestChanged { error_text, ..params.parse()? }, judge);
            }
            _ => {}
        }
        Some(())
    }

    /// Drops the entries that `judge` no longer lets be read.
    pub fn purge(&mut self, judge: Judge) {
        self.console.purge(judge);
        self.network.purge(judge);
    }

    pub fn mark(&self) -> Mark {
        Mark { messages: self.console.last_id(), failures: self.network.failures() }
    }

    /// The errors and failed requests since `mark`, a line each.
    pub fn since(&self, mark: Mark, judge: Judge) -> Vec<String> {
        let errors = self.console.errors_after(mark.messages, judge);
        let failures = self.network.failures_after(mark.failures, judge);
        let (mut lines, mut left_out) = (Vec::new(), 0);
        let errors = errors.map(|error| format!("console {}", error.brief(&self.network, judge)));
        let failures = failures.map(|request| format!("request {}", request.line(judge)));
        for line in failures.chain(errors) {
            if lines.contains(&line) {
                continue;
            } else if lines.len() < BRIEF_LINES {
                lines.push(line);
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            lines.push(format!("{left_out} more; see console and network"));
        }
        lines
    }
}
