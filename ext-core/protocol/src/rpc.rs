//! The body of `POST /rpc` and of its answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::Error;

pub const DEFAULT_TIMEOUT_MS: u64 = 30_000;
pub const MAX_TIMEOUT_MS: u64 = 600_000;
/// The most that the files of one `upload` may hold together.
pub const MAX_UPLOAD_BYTES: usize = 50 * 1024 * 1024;
/// The largest request or reply: a full upload in base64, with room for the rest.
pub const MAX_BODY_BYTES: usize = 70 * 1024 * 1024;

/// What an agent sends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub method: String,
    /// Left as text: parsed into a tree, a body can take over a hundred times its size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Box<RawValue>>,
    /// A label for tabs and the audit trail, not a credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// The agent's own name for this call, which `cancel` takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<crate::values::Scalar>,
}

/// What a command that worked has to say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// What the agent reads.
    pub text: String,
    /// The same, structured.
    pub data: Map<String, Value>,
}

impl Reply {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), data: Map::new() }
    }

    /// Adds one member to `data`, unless it is null.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if !value.is_null() {
            self.data.insert(key.to_owned(), value);
        }
        self
    }
}

/// What an agent receives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub ok: bool,
    pub text: String,
    /// A failure has data too when part of the work was done, as in a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Envelope {
    pub fn status(&self) -> u16 {
        self.error.as_ref().map_or(200, |error| error.code.status())
    }
}

impl From<Reply> for Envelope {
    fn from(Reply { text, data }: Reply) -> Self {
        Self { ok: true, text, data: Some(data), error: None }
    }
}

impl From<Error> for Envelope {
    fn from(error: Error) -> Self {
        Self { ok: false, text: error.to_string(), data: None, error: Some(error) }
    }
}
