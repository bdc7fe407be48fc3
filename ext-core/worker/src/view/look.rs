//! The page before an action, to tell afterwards what changed.

use serde_json::json;
use tablatch_page::{
    diff,
    outline::{Line, Options},
};

use super::{Reading, refs, snapshot::SCREENS};
use crate::{Result, gate::Permit};

/// It holds no permit, so it can be kept from one call to the next.
#[derive(Clone)]
pub struct Look {
    lines: Vec<Line>,
    /// The documents that it saw.
    documents: Vec<String>,
    scrolled: i64,
}

pub struct Changes {
    /// Not yet fenced. Each starts with `+`, `-` or `~`.
    pub lines: Vec<String>,
}

impl Look {
    pub async fn take(permit: &Permit) -> Result<Self> {
        Self::read(permit, "before").await
    }

    async fn read(permit: &Permit, when: &str) -> Result<Self> {
        let reading = Reading::of(permit.top(), json!({ "near": SCREENS[0], "look": when })).await?;
        let documents = reading.permits.iter().map(|permit| permit.document().to_owned()).collect();
        Ok(Self {
            lines: reading.lines(&reading.tree(), Options::default()),
            documents,
            scrolled: reading.facts[0].scroll.0 as i64,
        })
    }

    /// What has changed near the viewport, and wherever else the page was written to.
    pub async fn changes(&self, permit: &Permit) -> Result<Changes> {
        let now = Self::read(permit, "after").await?;
        let mut lines = diff::changes(&self.lines, &now.lines, refs::number);
        // A frame that is no longer there may have lost its level, and its old lines with it.
        if !self.documents.iter().all(|document| now.documents.contains(document)) {
            let count = lines.len();
            lines.retain(|line| !line.starts_with('-'));
            lines.extend((lines.len() < count).then(|| "- what a frame showed".to_owned()));
        }
        if lines.is_empty() && now.scrolled != self.scrolled {
            lines.push(format!("~ the page scrolled to y={}", now.scrolled));
        }
        Ok(Changes { lines })
    }
}
