//! Site patterns as `declarativeNetRequest` conditions.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tablatch_policy::Pattern;

/// The browser compiles an expression into 2 KB at most. A longer path is cut, which only blocks more.
const MAX_PATH_CHARS: usize = 24;

/// Conditions that together match every request to the patterns. With `whole_hosts`, ports and
/// paths are ignored: the way out when the browser will not take the exact conditions.
pub fn matching(patterns: &[Pattern], whole_hosts: bool) -> Vec<Value> {
    // The hosts go in a list, which has no limit, so that many patterns share one expression.
    let mut hosts: BTreeMap<Option<String>, Vec<&str>> = BTreeMap::new();
    for pattern in patterns {
        let expression = expression(pattern).filter(|_| !whole_hosts);
        hosts.entry(expression).or_default().push(pattern.host());
    }
    let condition = |(expression, hosts): (Option<String>, _)| match expression {
        Some(expression) => json!({ "requestDomains": hosts, "regexFilter": expression }),
        None => json!({ "requestDomains": hosts }),
    };
    hosts.into_iter().map(condition).collect()
}

/// What narrows a pattern further than its host and all subdomains, if anything does.
fn expression(pattern: &Pattern) -> Option<String> {
    if pattern.reaches_subdomains() && pattern.port().is_none() && pattern.path().is_empty() {
        return None;
    }
    // The list of domains takes in subdomains; counting the dots keeps them out.
    let host = if pattern.host().starts_with('[') {
        r"[^/]*\]".to_owned()
    } else if pattern.reaches_subdomains() {
        "[^/:]+".to_owned()
    } else {
        format!(r"([^./]+\.){{{}}}[^./:]+\.?", pattern.host().matches('.').count())
    };
    let (secure, port) = match (pattern.scheme(), pattern.port()) {
        (Some("https"), Some(443)) => ("s", String::new()),
        (Some("http"), Some(80)) => ("", String::new()),
        (Some("https"), Some(port)) => ("s", format!(":{port}")),
        (Some(_), Some(port)) => ("", format!(":{port}")),
        (_, Some(port @ (80 | 443))) => ("s?", format!("(:{port})?")),
        (_, Some(port)) => ("s?", format!(":{port}")),
        (_, None) => ("s?", r"(:\d+)?".to_owned()),
    };
    let path: String = pattern.path().chars().take(MAX_PATH_CHARS).flat_map(escape).collect();
    let end = if pattern.path().len() > MAX_PATH_CHARS { "" } else { "([/?#;]|$)" };
    Some(format!("^(http|ws){secure}://([^/]*@)?{host}{port}{path}{end}"))
}

fn escape(c: char) -> impl Iterator<Item = char> {
    c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])
}
