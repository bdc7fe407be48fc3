//! The downloads that an action started.

use futures::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tablatch_page::quote;
use tablatch_policy::{Place, Site};
use tablatch_protocol::Level;

use super::{action::Action, watch::Seen};
use crate::{Result, chrome, consent, tabs, time};

const CAP_MS: u64 = 3_000;
const MAX_PATH_CHARS: usize = 1_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub id: i64,
    pub url: String,
    pub final_url: String,
    filename: String,
    state: String,
    bytes_received: f64,
    error: Option<String>,
}

pub struct Download {
    pub line: String,
    pub data: Value,
}

fn ours(seen: &Seen) -> Vec<i64> {
    let is_ours = |item: &&Item| {
        seen.destinations.iter().chain(&seen.downloading).any(|url| *url == item.url || *url == item.final_url)
    };
    seen.downloads.iter().filter(is_ours).map(|item| item.id).collect()
}

pub async fn report(action: &Action) -> Result<Vec<Download>> {
    if action.watch.get(|seen| seen.downloading.is_empty() && ours(seen).is_empty()) {
        return Ok(Vec::new());
    }
    let end = time::now() + action.affordable(CAP_MS);
    loop {
        let changed = action.watch.changed();
        let mut items = Vec::new();
        for id in action.watch.get(ours) {
            items.extend(chrome::call::<Vec<Item>>("downloads.search", json!([{ "id": id }])).await?);
        }
        let expected = action.watch.get(|seen| seen.downloading.len());
        let is_over = items.len() >= expected && items.iter().all(|item| item.state != "in_progress");
        let late = time::sleep(end.saturating_sub(time::now()));
        if is_over || time::race(late.map(|()| true), changed.map(|()| false)).await {
            if items.len() < expected {
                action.note("the page began a download that the browser has not taken up");
            }
            return Ok(items.iter().map(|item| describe(action, item)).collect());
        }
    }
}

/// A download is judged by the site that it came from. One that the page made itself is the page's.
fn is_readable(action: &Action, item: &Item) -> bool {
    let url = item.final_url.strip_prefix("blob:").unwrap_or(&item.final_url);
    let Ok(site) = Site::parse(url) else {
        return url.starts_with("data:");
    };
    let here = action.permit.place();
    let tab = site.same_origin(&here.site).then(|| tabs::judged(action.permit.tab()));
    consent::level(action.permit.call(), &Place { site, tab, ..here.clone() }) >= Level::Read
}

fn describe(action: &Action, item: &Item) -> Download {
    if !is_readable(action, item) {
        return Download {
            line: "a download began from a site that this agent may not read".to_owned(),
            data: json!({}),
        };
    }
    let (path, bytes) = (quote(&item.filename, MAX_PATH_CHARS), item.bytes_received as u64);
    let line = match (item.state.as_str(), &item.error) {
        ("complete", _) => format!("downloaded {path} ({bytes} bytes)"),
        (_, Some(error)) => format!("a download failed: {error}"),
        _ if item.filename.is_empty() => "a download waits for the person to say where to save it".to_owned(),
        _ => format!("still downloading to {path}"),
    };
    Download { line, data: json!({ "path": item.filename, "state": item.state, "bytes": bytes }) }
}
