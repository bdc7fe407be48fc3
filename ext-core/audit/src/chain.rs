//! Entries as lines of JSON, each holding the hash of the one before.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Entry, Kind};

const VERSION: u32 = 1;
pub(crate) const DAY_MS: u64 = 24 * 60 * 60 * 1000;
const KEEP_DAYS: u64 = 30;

/// A Unix time in milliseconds as `2027-01-04T09:30:00.000Z`.
pub fn timestamp(time: u64) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(time)).to_string()
}

/// The UTC day of a time, as `2027-01-04`.
pub fn day_of(time: u64) -> String {
    let mut day = timestamp(time);
    day.truncate(10);
    day
}

/// Lines go a whole day at a time, as the relay's files do.
pub fn is_expired(time: u64, now: u64) -> bool {
    time / DAY_MS + KEEP_DAYS < now / DAY_MS
}

pub(crate) fn hash(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

/// A line as it stands in a file.
#[derive(Serialize)]
struct Written<'a> {
    v: u32,
    n: u64,
    time: String,
    kind: Kind,
    #[serde(skip_serializing_if = "str::is_empty")]
    agent: &'a str,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    site: Option<&'a str>,
    outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    decided_by: Option<&'a str>,
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    prev: &'a str,
}

/// What the extension keeps: the text that the files get, and the entry, which may say more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub entry: Entry,
    pub text: String,
}

/// The end of the chain.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub n: u64,
    /// SHA-256 of line `n` without its line feed, in hex. Empty before the first line.
    pub hash: String,
}

impl Head {
    /// Adds `entry` to the chain.
    pub fn seal(&mut self, mut entry: Entry) -> Line {
        entry.n = self.n + 1;
        let written = Written {
            v: VERSION,
            n: entry.n,
            time: timestamp(entry.time),
            kind: entry.kind,
            agent: &entry.agent,
            method: &entry.method,
            // An agent can read the files, and must not learn from them which sites have rules.
            site: entry.site.as_deref().filter(|_| entry.kind != Kind::Change),
            outcome: &entry.outcome,
            decided_by: entry.decided_by.as_deref(),
            ms: entry.ms,
            count: Some(entry.count).filter(|count| *count > 1),
            prev: &self.hash,
        };
        let text = serde_json::to_string(&written).expect("texts and numbers make valid JSON");
        *self = Self { n: entry.n, hash: hex::encode(hash(&text)) };
        Line { entry, text }
    }
}
