//! Each of Tablatch's methods through HTTP, the CLI and MCP.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use tablatch_e2e::{Agent, Page, Site, Value, json};
use tablatch_protocol::{Spec, TABLE};

use crate::{
    Options,
    measure::{Timing, expect, fresh_word},
    tablatch::{AGENT, Tablatch},
    work::{COUNTER, HOST, Tool},
};

pub const ROUTES: [&str; 3] = ["HTTP", "CLI", "MCP"];
const PAGE: &str = "/bench/methods.html";

/// How to tell that a call did its work. `WORD` stands for the run's fresh word.
enum Proof {
    Says(&'static str),
    /// An expression that holds in the page afterwards.
    Holds(&'static str),
}

/// `None` for the methods that wait for a person or for another call.
fn case(method: &str) -> Option<(Value, Proof)> {
    use Proof::{Holds, Says};
    Some(match method {
        "status" => (json!({}), Says("bench")),
        "tabs" | "snapshot" | "text" | "console" | "network" => (json!({}), Says("WORD")),
        "policy" => (json!({ "site": HOST }), Says("full")),
        "limit" => (json!({ "site": "limited.localhost", "level": "deny" }), Says("deny")),
        "request_access" => (json!({ "sites": HOST }), Says(HOST)),
        "audit" => (json!({ "last": 20 }), Says("bench")),
        "find" => (json!({ "text": "WORD" }), Says("heading")),
        "screenshot" => (json!({}), Says("viewport")),
        "pdf" => (json!({}), Says("PDF")),
        "wait" => (json!({ "text": "WORD" }), Says("WORD")),
        "scroll" => (json!({ "by": "600" }), Holds("scrollY === 600")),
        "open" => (json!({ "url": "SITE/bench/counter.html?WORD" }), Says("Not pressed")),
        "navigate" => (json!({ "url": "SITE/bench/methods.html?WORD" }), Holds("location.search === '?WORD'")),
        "close" => (json!({}), Says("closed")),
        "focus" => (json!({}), Holds("!document.hidden")),
        "click" => (json!({ "target": "#button" }), Says("click WORD")),
        "hover" => (json!({ "target": "#button" }), Holds("button.matches(':hover')")),
        "drag" => (json!({ "target": "#card", "to": "#bin" }), Holds("did.drop === 'bin'")),
        "fill" => (json!({ "target": "#field", "value": "WORD" }), Holds("field.value === 'WORD'")),
        "select" => (json!({ "target": "#list", "value": "Large" }), Holds("list.value === 'Large'")),
        "type" => (json!({ "target": "#field", "text": "WORD" }), Holds("field.value === 'WORD'")),
        "press" => (json!({ "key": "Escape" }), Says("keydown WORD")),
        "dialog" => (json!({ "accept": true }), Holds("did.confirm === true")),
        "emulate" => (json!({ "width": 500, "height": 600 }), Holds("innerWidth === 500")),
        "upload" => (json!({ "target": "#file" }), Holds("file.files[0].name === 'WORD.txt'")),
        "eval" => (json!({ "code": "document.title" }), Says("WORD")),
        "cdp" => (json!({ "method": "Page.getLayoutMetrics" }), Says("cssContentSize")),
        "batch" => {
            let fill = json!({ "method": "fill", "params": { "target": "#field", "value": "WORD" } });
            let click = json!({ "method": "click", "params": { "target": "#button" } });
            (json!({ "steps": [fill, click] }), Holds("did.click === 'button' && field.value === 'WORD'"))
        }
        "cancel" | "handover" => return None,
        _ => panic!("{method} has no benchmark"),
    })
}

/// The first call is the first on a document that was just loaded.
pub fn run(tablatch: &Tablatch, site: &Site, options: &Options) -> Vec<(&'static str, [Timing; 3])> {
    if !options.wants("methods") {
        return Vec::new();
    }
    let agent = tablatch.relay.agent(AGENT);
    let mut mcp = Tablatch::connect(&tablatch.relay);
    let tools = mcp.request("tools/list", json!({}))["tools"].take();
    let folder = tempfile::tempdir().unwrap();
    let mut rows = Vec::new();
    for spec in TABLE.iter().filter(|spec| spec.name.contains(&options.page)) {
        let Some((params, proof)) = case(spec.name) else {
            continue;
        };
        let is_own_tool = tools.as_array().unwrap().iter().any(|tool| tool["name"] == spec.name);
        let tab = agent.ok("open", json!({ "url": site.url(HOST, PAGE) })).tab();
        let page = tablatch.browser().page(PAGE);
        let timings = ROUTES.map(|route| {
            page.goto(&site.url(HOST, &format!("{PAGE}?{}", fresh_word())));
            Timing::of(options.runs, |clock| {
                let word = fresh_word();
                let fill = |text: &str| text.replace("WORD", &word).replace("SITE", &site.url(HOST, ""));
                let mut params: Value = serde_json::from_str(&fill(&params.to_string())).unwrap();
                page.eval(&format!("prepare('{word}')"));
                set_up(spec.name, &agent, site, &mut params);
                let file = folder.path().join(format!("{word}.txt"));
                let mut args = command_line(spec, &params);
                if spec.name == "upload" {
                    fs::write(&file, &word).unwrap();
                    params["files"] =
                        json!([{ "name": format!("{word}.txt"), "base64": BASE64_STANDARD.encode(&word) }]);
                    args.push(file.display().to_string());
                } else if matches!(spec.name, "screenshot" | "pdf") {
                    args.extend(["--out".to_owned(), file.display().to_string()]);
                }
                let said = clock.time(|| match route {
                    "HTTP" => agent.ok(spec.name, params).text,
                    "CLI" => tablatch.cli(&Vec::from_iter(args.iter().map(String::as_str))),
                    _ if is_own_tool => mcp.text(spec.name, params),
                    _ => mcp.text("more", json!({ "method": spec.name, "params": params })),
                });
                check(&proof, &said, &page, fill);
                if spec.name == "open" {
                    agent.ok("close", json!({}));
                }
                said
            })
        });
        agent.ok("close", json!({ "tab": tab }));
        eprintln!("Tablatch: {}", spec.name);
        rows.push((spec.name, timings));
    }
    rows
}

/// Gives a call something to do.
fn set_up(method: &str, agent: &Agent, site: &Site, params: &mut Value) {
    match method {
        "close" => params["tab"] = agent.ok("open", json!({ "url": site.url(HOST, COUNTER) })).tab().into(),
        "dialog" => drop(agent.rpc("click", json!({ "target": "#ask" }))),
        "hover" => drop(agent.ok("hover", json!({ "target": "#other" }))),
        "emulate" => drop(agent.ok("emulate", json!({}))),
        _ => {}
    }
}

fn check(proof: &Proof, said: &str, page: &Page, fill: impl Fn(&str) -> String) {
    match proof {
        Proof::Says(text) => expect(said, &fill(text)),
        Proof::Holds(code) => assert_eq!(page.eval(&fill(code)), true, "{code} after:\n{said}"),
    }
}

fn command_line(spec: &Spec, params: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let params = params.as_object().unwrap();
    let positional = spec.positional.iter().filter_map(|name| params.get(*name));
    let named = params.iter().filter(|(name, _)| !spec.positional.contains(&name.as_str()));
    let named = named.map(|(name, value)| format!("--{name}={}", text(value)));
    [spec.name.to_owned()].into_iter().chain(positional.map(text)).chain(named).collect()
}
