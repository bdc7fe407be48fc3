//! Tablatch as an agent gets it: over MCP, with its gate and audit trail on.

use tablatch_e2e::{Browser, Output, Relay, json};

use crate::{mcp::Mcp, work::Tool};

pub const NAME: &str = "Tablatch";
/// The agent's name on every route, so that all of them share its tab.
pub const AGENT: &str = "bench";

pub struct Tablatch {
    mcp: Mcp,
    has_tab: bool,
    browser: Browser,
    pub relay: Relay,
}

impl Tablatch {
    pub fn start() -> Self {
        let relay = Relay::start();
        let browser = Browser::start(&relay, &[]);
        relay.wait_for_browsers(1);
        browser.set_rules(&[("*.bench.localhost", "full")]);
        Self { mcp: Self::connect(&relay), has_tab: false, browser, relay }
    }

    pub fn connect(relay: &Relay) -> Mcp {
        Mcp::start(relay.command(&["mcp"]).env("TABLATCH_AGENT", AGENT))
    }

    pub fn cli(&self, args: &[&str]) -> String {
        Output::of(self.relay.command(args).env("TABLATCH_AGENT", AGENT), "").ok()
    }
}

impl Tool for Tablatch {
    fn name(&self) -> &'static str {
        NAME
    }

    fn browser(&self) -> &Browser {
        &self.browser
    }

    fn ref_in(&self, line: &str) -> Option<String> {
        let is_ref = |word: &&str| word.strip_prefix('e').is_some_and(|n| n.parse::<u64>().is_ok());
        line.split(' ').find(is_ref).map(str::to_owned)
    }

    fn go(&mut self, url: &str, _look: bool) -> String {
        let had_tab = std::mem::replace(&mut self.has_tab, true);
        let tool = if had_tab { "navigate" } else { "open" };
        self.mcp.text(tool, json!({ "url": url }))
    }

    fn snapshot(&mut self) -> String {
        self.mcp.text("snapshot", json!({}))
    }

    /// Follows `after` to the end, and counts every call.
    fn whole(&mut self) -> Option<String> {
        let (mut all, mut params) = (String::new(), json!({ "all": true }));
        loop {
            let part = self.mcp.text("snapshot", params);
            all += &part;
            let notes = part.rsplit("</page>").next()?;
            let Some((_, after)) = notes.split_once("after") else {
                return Some(all);
            };
            let mut words = after.split(|c: char| c.is_whitespace() || "=:\"),".contains(c));
            params = json!({ "after": words.find(|word| !word.is_empty())? });
        }
    }

    fn click(&mut self, target: &str) -> String {
        self.mcp.text("click", json!({ "target": target }))
    }

    fn enter(&mut self, target: &str, text: &str, _look: bool) -> String {
        let params = json!({ "target": target, "value": text, "enter": true });
        self.mcp.text("fill", params)
    }

    fn screenshot(&mut self) -> Vec<u8> {
        self.mcp.image("screenshot", json!({}))
    }

    fn shell(&mut self) -> Option<String> {
        Some(self.cli(&["eval", "document.title"]))
    }
}
