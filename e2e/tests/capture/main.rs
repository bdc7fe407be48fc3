//! `console`, `network`, `screenshot` and `pdf`.

mod console;
mod image;
mod masks;
mod network;
mod screenshot;

use std::sync::LazyLock;

use tablatch_e2e::{Agent, Reply, Rig, Value, json, until};

/// For the tests that change no rule.
static RIG: LazyLock<Rig> = LazyLock::new(|| {
    Rig::with_rules(&[("app.localhost", "full"), ("shop.localhost", "act"), ("docs.localhost", "read")])
});

/// An agent of its own, in a new tab.
fn open(rig: &Rig, host: &str, path: &str) -> Agent {
    let agent = rig.agent(&format!("{host}{}", path.replace(['/', '.'], "-")));
    agent.ok("open", json!({ "url": rig.url(host, path) }));
    agent
}

/// The first reply that holds each of `texts`.
#[track_caller]
fn once_it_has(agent: &Agent, method: &str, params: Value, texts: &[&str]) -> Reply {
    let mut last = String::new();
    until(&format!("{method} shows {texts:?}"), || {
        let reply = agent.ok(method, params.clone());
        if !reply.text.starts_with(&last) || last.is_empty() {
            println!("{}", reply.text);
            last = reply.text.rsplit_once('\n').unwrap_or_default().0.to_owned();
        }
        texts.iter().all(|it| reply.text.contains(it)).then_some(reply)
    })
}
