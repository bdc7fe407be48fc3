//! The ways in for an agent: MCP, the CLI and HTTP, from several agents and to several browsers.

mod cli;
mod mcp;

use std::thread;

use tablatch_e2e::{Browser, Output, Relay, Rig, json, repo};

/// Runs one of the scripts that use other people's clients.
#[track_caller]
fn node(relay: &Relay, args: &[&str]) {
    print!("{}", Output::of(relay.program("node").args(args).current_dir(repo("e2e/fixtures/agents")), "").ok());
}

#[test]
fn the_relay_keeps_to_its_openapi_document_and_the_examples_work() {
    let rig = Rig::with_rules(&[("shop.localhost", "full")]);
    // The document's examples name other sites, which are refused before any request.
    rig.browser.set_default("deny");
    let shop = rig.site.shop("shop");
    for (program, example) in [("python3", "client.py"), ("node", "client.mjs")] {
        let run =
            |url: &str| Output::of(rig.relay.program(program).arg(repo("docs/examples").join(example)).arg(url), "");
        assert!(run(&shop).ok().contains("Tea is 4 coins"));
        assert!(run(&rig.url("bank", "/")).stderr.contains("denied"));
    }
    node(&rig.relay, &["openapi.js", &shop]);
}

#[test]
fn eight_agents_work_at_once_in_two_browsers_that_keep_their_own_rules() {
    let rig = Rig::with_rules(&[("first.localhost", "act"), ("second.localhost", "deny")]);
    let first = rig.relay.wait_for_browsers(1).remove(0);
    let other = Browser::start(&rig.relay, &[]);
    let second = rig.relay.wait_for_browsers(2).into_iter().find(|browser| *browser != first).unwrap();
    other.set_rules(&[("first.localhost", "deny"), ("second.localhost", "act")]);
    rig.rpc("tabs", json!({})).fails("ambiguous_browser");

    let work = |round: u32| {
        thread::scope(|scope| {
            for n in 0..8 {
                let (browser, own, others) = [(&first, "first", "second"), (&second, "second", "first")][n % 2];
                let (rig, name) = (&rig, format!("agent{n}"));
                scope.spawn(move || {
                    let agent = rig.agent(&name);
                    if round == 0 {
                        let url = format!("{}?{name}", rig.site.shop(own));
                        agent.with("browser", browser["id"].clone()).ok("open", json!({ "url": url }));
                    }
                    agent.rpc("open", json!({ "url": rig.url(others, "/") })).fails("denied");
                    agent.ok("fill", json!({ "target": "input[name=name]", "value": name }));
                    agent.ok("click", json!({ "target": "button" }));
                    agent.ok("wait", json!({ "text": format!("Thank you, {name}") }));
                });
            }
        });
    };
    work(0);
    // Each agent's choice of browser outlives the relay.
    rig.relay.restart();
    work(1);
    let orders = tablatch_e2e::until("all orders arrive", || {
        Some(rig.site.hits_at("/order")).filter(|orders| orders.len() >= 16)
    });
    assert_eq!(orders.len(), 16);
    assert!(orders.iter().all(|order| order.headers["referer"].ends_with(&format!("?{}", order.body))));
    assert_eq!([rig.browser.tabs().len(), other.tabs().len()], [5, 5]);
}
