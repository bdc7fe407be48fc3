//! One request, and how much of it each level shows.

use std::fmt::Write;

use serde_json::{Value, json};
use tablatch_page::{clip, mask};
use tablatch_policy::Site;
use tablatch_protocol::Level;

use crate::{
    Judge, MAX_URL_CHARS, Session, Source,
    cdp::{self, Headers},
    source::{HIDDEN, address, hide_addresses},
};

const MAX_HEADERS_BYTES: usize = 8_192;
const MAX_HEADER_CHARS: usize = 500;
/// A longer body is left with the browser until it is asked for.
const MAX_POSTED_BYTES: usize = 8_192;

#[derive(Clone)]
pub(super) enum Target {
    /// The page chose the address, so showing it tells nothing of another site.
    Chosen,
    /// A document or a redirect's hop: its address needs `read` there.
    Led(Source),
    Hidden,
}

#[derive(Clone, PartialEq)]
pub(super) enum Progress {
    Open,
    Finished,
    Aborted,
    Failed(String),
    /// Recording stopped first.
    Unknown,
}

#[derive(Clone)]
pub struct Request {
    pub id: u64,
    /// The browser's id, which the hops of a redirect share.
    pub key: String,
    /// The session that holds the bodies.
    pub session: Session,
    pub has_body: bool,
    /// The request's body, if it was short enough to keep.
    pub body: Option<String>,
    pub(super) source: Source,
    pub(super) url: String,
    pub(super) progress: Progress,
    /// Counts the tab's failures from 1; 0 for a request that has not failed.
    pub(super) failure_number: u64,
    target: Target,
    method: String,
    kind: String,
    headers: Headers,
    response: Option<cdp::Response>,
    /// Seconds, on the browser's own clock.
    started: f64,
    ms: Option<u64>,
    bytes: Option<u64>,
}

fn bounded(headers: Headers) -> Headers {
    let mut room = MAX_HEADERS_BYTES;
    let cut = |text: &str| clip(text, MAX_HEADER_CHARS).to_owned();
    headers
        .into_iter()
        .map(|(name, value)| (cut(&name).to_ascii_lowercase(), cut(&value)))
        .take_while(|(name, value)| {
            room = room.saturating_sub(name.len() + value.len());
            room > 0
        })
        .collect()
}

impl Request {
    pub(super) fn new(session: &Session, source: Source, target: Target, sent: cdp::RequestSent) -> Self {
        let request = sent.request;
        Self {
            id: 0,
            key: sent.request_id,
            session: session.clone(),
            has_body: request.has_post_data,
            body: request.post_data.filter(|body| body.len() <= MAX_POSTED_BYTES),
            source,
            url: clip(&request.url, MAX_URL_CHARS).to_owned(),
            progress: Progress::Open,
            failure_number: 0,
            target,
            method: clip(&request.method, 20).to_owned(),
            kind: sent.r#type.to_ascii_lowercase(),
            headers: bounded(request.headers),
            response: None,
            started: sent.timestamp,
            ms: None,
            bytes: None,
        }
    }

    pub(super) fn is_shown(&self, judge: Judge) -> bool {
        match &self.target {
            Target::Chosen => true,
            Target::Led(site) => site.is_readable(judge),
            Target::Hidden => false,
        }
    }

    /// Leaves only the fact of a request whose address may not be shown.
    pub(super) fn forget_if_hidden(&mut self, judge: Judge) {
        if !self.is_shown(judge) {
            (self.target, self.progress) = (Target::Hidden, Progress::Unknown);
            (self.url, self.headers) = Default::default();
            (self.body, self.response, self.ms, self.bytes) = Default::default();
        }
    }

    pub(super) fn answer(&mut self, session: &Session, mut response: cdp::Response) {
        response.headers = bounded(response.headers);
        (self.session, self.response) = (session.clone(), Some(response));
    }

    pub(super) fn end(&mut self, session: &Session, change: &cdp::RequestChanged) {
        let cors = change.cors_error_status.as_ref();
        let cause = cors.map(|status| format!("CORS {}", status.cors_error));
        let cause = cause.or_else(|| Some(format!("blocked: {}", change.blocked_reason.as_ref()?)));
        self.progress = match (cause, &*change.error_text) {
            (Some(cause), _) => Progress::Failed(cause),
            (None, "") => Progress::Finished,
            _ if change.canceled => Progress::Aborted,
            (None, error) => Progress::Failed(clip(error, 80).to_owned()),
        };
        self.session.clone_from(session);
        self.ms = (self.started > 0.0).then_some(((change.timestamp - self.started) * 1e3) as u64);
        self.bytes = Some(change.encoded_data_length as u64).filter(|bytes| *bytes > 0);
    }

    fn status(&self) -> Option<u16> {
        Some(self.response.as_ref()?.status).filter(|status| *status > 0)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.status().is_some_and(|status| status >= 400) || matches!(self.progress, Progress::Failed(_))
    }

    /// How it stands, where the status alone does not say.
    fn state(&self) -> Option<String> {
        Some(match &self.progress {
            Progress::Finished if self.status().is_some() => return None,
            Progress::Finished => "closed".to_owned(),
            Progress::Open if self.status().is_some() => "open".to_owned(),
            Progress::Open => "pending".to_owned(),
            Progress::Aborted => "aborted".to_owned(),
            Progress::Failed(cause) => format!("failed ({cause})"),
            Progress::Unknown => "outcome unknown".to_owned(),
        })
    }

    /// The address is matched as it is shown, or a filter could spell out a masked token.
    pub(super) fn matches(&self, word: &str, judge: Judge) -> bool {
        if !self.is_shown(judge) {
            return word == self.kind;
        }
        let status = self.status().map(|status| status.to_string());
        match word {
            "failed" => self.has_failed() || self.progress == Progress::Aborted,
            "pending" => self.progress == Progress::Open,
            "get" | "post" | "put" | "patch" | "delete" => self.method.eq_ignore_ascii_case(word),
            _ if word.len() == 3 && word.trim_end_matches('x').parse::<u16>().is_ok() => {
                status.is_some_and(|status| status.starts_with(word.trim_end_matches('x')))
            }
            _ => {
                word == self.kind
                    || self.method.eq_ignore_ascii_case(word)
                    || mask::url(&self.url).to_lowercase().contains(word)
            }
        }
    }

    pub fn line(&self, judge: Judge) -> String {
        if !self.is_shown(judge) {
            return format!("{} {HIDDEN} {}", self.id, self.kind);
        }
        let (method, url) = (address(&self.method, 20), address(&self.url, 200));
        let mut line = format!("{} {method} {url}", self.id);
        line.extend(self.status().map(|status| format!(" {status}")));
        line.extend(self.state().map(|state| format!(" {state}")));
        let _ = write!(line, " {}", self.kind);
        let cached = self.response.as_ref().is_some_and(|it| it.from_disk_cache);
        line.extend(cached.then_some(" cached"));
        line.extend(self.bytes.map(|bytes| match bytes {
            ..1_000 => format!(" {bytes} B"),
            _ => format!(" {} kB", (bytes + 500) / 1_000),
        }));
        line.extend(self.ms.map(|ms| format!(" {ms} ms")));
        line
    }

    pub fn data(&self, judge: Judge) -> Value {
        if !self.is_shown(judge) {
            return json!({ "id": self.id, "type": self.kind });
        }
        json!({
            "id": self.id,
            "method": self.method,
            "url": mask::url(&self.url),
            "type": self.kind,
            "status": self.status(),
            "state": self.state(),
            "bytes": self.bytes,
            "ms": self.ms,
        })
    }

    /// The level of the site that answered, within the frame that asked.
    pub fn response_level(&self, judge: Judge) -> Level {
        // A WebSocket belongs to the site that it shakes hands with.
        let url = match self.url.strip_prefix("ws") {
            Some(rest) => &format!("http{rest}"),
            None => &self.url,
        };
        self.source.level_at(url, judge)
    }

    /// The level of the site that wrote the request's body. Any page can post a form to a frame.
    pub fn request_level(&self, judge: Judge) -> Level {
        match self.headers.get("origin") {
            _ if !self.is_shown(judge) => Level::Deny,
            _ if self.kind != "document" => self.source.level(judge),
            Some(origin) => self.source.level_at(origin, judge),
            None => Level::Deny,
        }
    }

    /// Whether the browser may still have the response's body.
    pub fn is_finished(&self) -> bool {
        self.progress == Progress::Finished
            && self.status().is_some_and(|status| !(300..400).contains(&status) || status == 304)
    }

    pub fn request_headers(&self, judge: Judge) -> Option<Headers> {
        self.is_shown(judge).then(|| self.clean(&self.headers, judge))
    }

    pub fn response_headers(&self, judge: Judge) -> Option<Headers> {
        let response = self.response.as_ref()?;
        (self.response_level(judge) >= Level::Read).then(|| self.clean(&response.headers, judge))
    }

    /// Masks credentials, and the pages before and after this one unless they may be read.
    fn clean(&self, headers: &Headers, judge: Judge) -> Headers {
        let is_readable = |url: &str| {
            let base = Site::parse(&self.url).ok();
            let url = base.and_then(|base| base.url().join(url).ok());
            url.is_some_and(|url| self.source.level_at(url.as_str(), judge) >= Level::Read)
        };
        let clean = |(name, value): (&String, &String)| {
            let value = match &**name {
                "location" | "content-location" | "referer" if !is_readable(value) => HIDDEN.into(),
                "origin" | "refresh" | "access-control-allow-origin" => {
                    mask::header(name, &hide_addresses(value, is_readable))
                }
                _ => mask::header(name, value),
            };
            (name.clone(), value)
        };
        headers.iter().map(clean).collect()
    }
}
