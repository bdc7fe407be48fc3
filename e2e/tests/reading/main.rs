//! What an agent sees of a page.

mod accessibility;
mod frames;
mod refs;
mod scale;
mod secrets;
mod snapshot;
mod text;
mod waiting;

use std::{
    ops::Deref,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use tablatch_e2e::{Agent, Page, Reply, Rig, Value, json};

static RIG: LazyLock<Rig> =
    LazyLock::new(|| Rig::with_rules(&[("app.localhost", "act"), ("widget.localhost", "read")]));

/// A tab in the shared browser, with an agent of its own.
struct Tab {
    agent: Agent,
    page: Page,
}

impl Tab {
    fn at(path: &str) -> Self {
        Self::in_rig(&RIG, path)
    }

    fn with(html: &str) -> Self {
        let path = format!("/page{}.html", unique());
        RIG.site.page(&path, html);
        Self::at(&path)
    }

    fn in_rig(rig: &Rig, path: &str) -> Self {
        let number = unique();
        // The query tells two tabs on one fixture apart.
        let query = if path.starts_with("/reading/") { format!("?tab={number}&") } else { String::new() };
        let url = rig.url("app", &format!("{path}{query}"));
        let agent = rig.agent(&format!("reader-{number}"));
        agent.ok("open", json!({ "url": url }));
        agent.ok("wait", json!({ "load": "load" }));
        Self { agent, page: rig.browser.page(&url) }
    }

    /// A tab that the person opened, behind another, on a site that may only be read.
    fn in_background(html: &str) -> Self {
        let path = format!("/page{}.html", unique());
        RIG.site.page(&path, html);
        let page = RIG.browser.open(&RIG.url("widget", &path));
        RIG.browser.open("about:blank");
        page.wait_for("document.hidden");
        let agent = RIG.agent(&format!("reader-{}", unique()));
        agent.ok("wait", json!({ "tab": agent.ok("tabs", json!({})).text.lines().find(|line| line.contains(&path)).unwrap().split(' ').next() }));
        Self { agent, page }
    }

    fn snapshot(&self) -> Reply {
        self.ok("snapshot", json!({}))
    }

    fn target(&self, target: &str) -> Reply {
        self.rpc("snapshot", json!({ "target": target }))
    }

    /// The content of a reply and of all that `after` leads to.
    fn paged(&self, method: &str, params: Value) -> String {
        let mut reply = self.ok(method, params);
        let mut all = content(&reply).to_owned();
        while let Some(after) = reply.data["after"].as_str() {
            reply = self.ok(method, json!({ "after": after }));
            assert!(reply.text.chars().count() < 31_000);
            all += content(&reply);
        }
        all
    }
}

impl Deref for Tab {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        &self.agent
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        let _ = self.agent.try_rpc("close", json!({}));
    }
}

fn unique() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What stands inside a reply's fence.
#[track_caller]
fn content(reply: &Reply) -> &str {
    let inside = reply.text.split_once("<page>\n").and_then(|(_, rest)| rest.rsplit_once("</page>"));
    inside.unwrap_or_else(|| panic!("no page content in {}", reply.text)).0
}
