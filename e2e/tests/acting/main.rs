//! The commands that send input. Each is judged by what the page or its server recorded.

mod apps;
mod effects;
mod fallback;
mod fields;
mod files;
mod pointer;
mod rules;

use std::sync::{
    LazyLock,
    atomic::{AtomicU32, Ordering},
};

use tablatch_e2e::{Agent, Page, Reply, Rig, Value, json};

/// For the tests that change no rule and raise no request.
static RIG: LazyLock<Rig> = LazyLock::new(start);

fn start() -> Rig {
    Rig::with_rules(&[
        ("app.localhost", "full"),
        ("shop.localhost", "act"),
        ("pay.localhost", "act"),
        ("docs.localhost", "read"),
        ("bank.localhost", "deny"),
    ])
}

/// An agent in a background tab of its own, and the same tab as the test sees it.
struct Tab {
    agent: Agent,
    page: Page,
}

fn unique() -> String {
    static LAST: AtomicU32 = AtomicU32::new(0);
    format!("case{}x", LAST.fetch_add(1, Ordering::Relaxed))
}

impl Tab {
    fn at(rig: &Rig, host: &str, path: &str) -> Self {
        let name = unique();
        let agent = rig.agent(&name);
        agent.ok("open", json!({ "url": rig.url(host, &format!("{path}?{name}")) }));
        Self { agent, page: rig.browser.page(&name) }
    }

    /// The page has a list `log` for its handlers to write to.
    fn with(rig: &Rig, host: &str, html: &str) -> Self {
        let path = format!("/{}", unique());
        rig.site.page(&path, &format!("<script>log = []</script>{html}"));
        Self::at(rig, host, &path)
    }

    fn new(html: &str) -> Self {
        Self::with(&RIG, "shop", html)
    }

    fn rpc(&self, method: &str, params: Value) -> Reply {
        let reply = self.agent.rpc(method, params.clone());
        println!("> {method} {:.200}\n{}", params.to_string(), reply.text);
        reply
    }

    #[track_caller]
    fn ok(&self, method: &str, params: Value) -> Reply {
        let reply = self.rpc(method, params);
        assert!(reply.ok, "{method} failed: {}", reply.text);
        reply
    }

    #[track_caller]
    fn click(&self, target: &str) -> Reply {
        self.ok("click", json!({ "target": target }))
    }

    #[track_caller]
    fn fill(&self, target: &str, value: &str) -> Reply {
        self.ok("fill", json!({ "target": target, "value": value }))
    }

    #[track_caller]
    fn holds(&self, expression: &str, expected: Value) {
        assert_eq!(self.page.eval(expression), expected, "{expression}");
    }

    /// Checks what the page logged since the last check.
    #[track_caller]
    fn logged(&self, expected: &[&str]) {
        self.holds("log.splice(0)", json!(expected));
    }
}
