//! The WebSocket between the extension and the relay: one JSON text message a frame.
//!
//! The extension dials [`PATH`] and sends `Hello`. The relay answers `Challenge` with its proof;
//! only if that holds does the extension send `Join` with its own. Neither sends the secret.

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::Sha256;

pub const PATH: &str = "/link";
/// The file in the extension's folder that holds the [`Pairing`].
pub const PAIRING_FILE: &str = "pairing.json";
/// How often the relay sends `Ping`. The traffic also keeps the service worker awake.
pub const HEARTBEAT_MS: u64 = 2_000;
/// How long either side waits in silence before it calls the other gone.
pub const SILENCE_MS: u64 = 6_000;

/// What `tablatch install` leaves for the extension.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pairing {
    pub port: u16,
    pub secret: String,
    /// Names the files in the folder. A running extension of another build reloads itself.
    pub build: String,
}

/// One browser profile, as it introduces itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Browser {
    /// Random, and kept for the life of the profile.
    pub id: String,
    /// What agents pass as `browser`. The person can change it.
    pub name: String,
    pub version: String,
    pub build: String,
}

/// An agent's request on its way to the extension.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    /// Unique on this link; the reply repeats it.
    pub seq: u64,
    pub agent: String,
    pub id: Option<String>,
    pub method: String,
    pub params: Option<Box<RawValue>>,
    /// Unix milliseconds. It is absolute so that a call held up in a frozen browser expires.
    pub deadline: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToExtension {
    Challenge {
        nonce: String,
        proof: String,
    },
    Call(Call),
    /// The caller has gone away.
    Cancel {
        seq: u64,
    },
    Ping,
    /// Audit lines up to this number are on disk, or `error` says why the next one is not.
    AuditStored {
        through: u64,
        error: Option<String>,
    },
    /// One of this browser's audit files, in answer to `AuditRead`; none after the last.
    AuditFile {
        file: Option<AuditFile>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToRelay {
    Hello {
        nonce: String,
    },
    Join {
        proof: String,
        browser: Browser,
    },
    Renamed {
        name: String,
    },
    /// The call is waiting for the person; `message` says for what.
    Waiting {
        seq: u64,
        message: String,
    },
    /// `body` is an [`Envelope`](crate::Envelope), which the relay passes on unread.
    Reply {
        seq: u64,
        status: u16,
        body: Box<RawValue>,
    },
    Pong,
    /// Lines to append to this browser's audit files, oldest first.
    Audit {
        lines: Vec<AuditLine>,
    },
    /// Asks for this browser's first audit file whose name sorts after `after`.
    AuditRead {
        after: String,
    },
}

/// A finished audit line. The relay stores `text` as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditLine {
    /// Counts up from 1 in each browser profile.
    pub n: u64,
    /// The UTC day, as `2027-01-04`, whose file takes the line.
    pub day: String,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AuditFile {
    pub name: String,
    pub text: String,
}

/// Who is proving. It is part of the proof, so that one side's proof cannot be played back to it.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    Relay,
    Extension,
}

/// The secret and both nonces of one connection.
pub struct Handshake<'a> {
    pub secret: &'a str,
    pub extension_nonce: &'a str,
    pub relay_nonce: &'a str,
}

impl Handshake<'_> {
    pub fn prove(&self, side: Side) -> String {
        hex::encode(self.mac(side).finalize().into_bytes())
    }

    /// Checks a proof in constant time.
    pub fn verify(&self, side: Side, proof: &str) -> bool {
        hex::decode(proof).is_ok_and(|proof| self.mac(side).verify_slice(&proof).is_ok())
    }

    fn mac(&self, side: Side) -> Hmac<Sha256> {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes a key of any length");
        let side = match side {
            Side::Relay => "tablatch relay",
            Side::Extension => "tablatch extension",
        };
        for part in [side, self.extension_nonce, self.relay_nonce] {
            mac.update(&(part.len() as u64).to_be_bytes());
            mac.update(part.as_bytes());
        }
        mac
    }
}
