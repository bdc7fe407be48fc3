//! Photographs the popup's states, light and dark, and times its first paint and the rule editor.
//!
//! `cargo run -p tablatch-e2e --bin screens -- DIR` writes the images. Some of them are in `docs/images`.

use std::{env, fs, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use tablatch_e2e::{Popup, Rig, json, until};

const FORM: &str = r#"<title>Orders</title><button>Refund</button>
    <label>Password <input id="secret" type="password"></label><label>Receipt <input id="file" type="file"></label>"#;

struct Camera(PathBuf);

impl Camera {
    fn shoot(&self, name: &str, popup: &Popup) {
        let toolbar = popup.count(".toolbar") > 0;
        let (width, scale) = if toolbar { (380, 1.5) } else { (900, 1.0) };
        popup.wait_for("!document.querySelector('.prompt :disabled, #site-level :disabled')");
        popup.cdp("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": 0, "y": 0 }));
        let resize = |height| {
            let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": false });
            popup.cdp("Emulation.setDeviceMetricsOverride", metrics);
        };
        resize(json!(2000));
        resize(popup.eval("document.body.offsetHeight"));
        for scheme in ["light", "dark"] {
            let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
            popup.cdp("Emulation.setEmulatedMedia", json!({ "features": features }));
            fs::write(self.0.join(format!("{name}-{scheme}.png")), popup.screenshot()).unwrap();
        }
    }
}

fn main() {
    let camera = Camera(env::args_os().nth(1).expect("name a folder for the images").into());
    fs::create_dir_all(&camera.0).unwrap();
    let rig = Rig::start();
    rig.site.page("/", FORM);
    let _page = rig.browser.open(&rig.url("shop", "/"));
    requests(&rig, &camera);
    pages(&rig, &camera);
    timings(&rig);
    faults(&rig, &camera);
}

fn requests(rig: &Rig, camera: &Camera) {
    let popup = rig.browser.toolbar_for("shop.localhost");
    let agent = rig.agent("coder");
    camera.shoot("first-run", &popup);

    let ask = json!({ "sites": "billing.example.com", "level": "act", "reason": "Download last month’s invoice to check the refund" });
    let asking = agent.spawn("request_access", ask);
    popup.prompt();
    camera.shoot("request", &popup);
    popup.answer("hour");
    asking.wait();

    popup.share_terms("act", Some(3600));
    camera.shoot("share-options", &popup);
    popup.share();
    popup.click("#share-options summary");
    let tab =
        agent.ok("tabs", json!({})).data["tabs"].as_array().unwrap().iter().find(|row| row["level"] == "act").unwrap()
            ["tab"]
            .clone();
    agent.ok("snapshot", json!({ "tab": tab }));
    agent.ok("click", json!({ "target": "button" }));
    popup.wait_for_text("click shop");
    camera.shoot("shared", &popup);

    let files = json!([{ "name": "receipt.pdf", "base64": BASE64_STANDARD.encode([0; 48_000]) }]);
    let long = "accounts.example.com.sign-in.a-rather-long-name.example.net";
    for (name, method, params) in [
        ("secret", "fill", json!({ "target": "#secret", "value": "x" })),
        ("upload", "upload", json!({ "target": "#file", "files": files })),
        ("several", "request_access", json!({ "sites": [long, "localhost:3000"], "level": "full" })),
        ("handover", "handover", json!({ "message": "Please sign in, then hand the tab back" })),
    ] {
        let asking = agent.spawn(method, params);
        popup.prompt();
        camera.shoot(name, &popup);
        if name == "handover" {
            popup.answer("once");
            camera.shoot("handed-over", &popup);
            popup.hand_back();
        } else {
            popup.answer("decline");
        }
        asking.wait();
    }
    rig.browser.switch("paused", true);
    popup.wait_for_any("#paused-note");
    camera.shoot("paused", &popup);
    rig.browser.switch("paused", false);
}

fn pages(rig: &Rig, camera: &Camera) {
    rig.browser.set_rules(&[
        ("localhost:3000", "full"),
        ("*.example.org", "read"),
        ("https://tracker.example.com/team", "act"),
        ("bank.example", "deny"),
        ("help.bank.example", "read"),
    ]);
    rig.agent("coder").ok("limit", json!({ "site": "admin.example.org", "level": "deny" }));
    let rules = rig.browser.settings("rules");
    rules.fill("#test-address", "tracker.example.com/team/board");
    rules.wait_for_any("#test-result .chip");
    camera.shoot("rules", &rules);
    rules.fill("#import-text", r#"{"version":1,"default":"deny","rules":[{"site":"localhost:3000","level":"act"},{"site":"*.github.io","level":"read"}]}"#);
    rules.wait_for_any("#import-apply");
    camera.shoot("import", &rules);
    camera.shoot("access", &rig.browser.settings("access"));
    let activity = rig.browser.settings("activity");
    activity.wait_for_any("tbody tr");
    camera.shoot("activity", &activity);
}

fn timings(rig: &Rig) {
    let sites: Vec<_> = (0..10_000).map(|n| format!("site{n:05}.example")).collect();
    rig.browser.set_rules(&sites.iter().map(|site| (&**site, "read")).collect::<Vec<_>>());
    let report = |what: &str, mut measure: Box<dyn FnMut(usize) -> f64>| {
        let mut times: Vec<f64> = (0..11).map(&mut measure).collect();
        times.sort_by(f64::total_cmp);
        println!("{what:<44} median {:>4.0} ms, worst {:>4.0} ms", times[5], times[10]);
    };
    report(
        "opening to the first screen, 10,000 rules",
        Box::new(|_| {
            let popup = rig.browser.toolbar();
            popup.eval("performance.getEntriesByName('shown')[0].startTime").as_f64().unwrap()
        }),
    );
    let rules = rig.browser.settings("rules");
    let until_shown = |action: String, shown: String| {
        let code = format!(
            "new Promise(done => {{ const start = performance.now(), get = s => document.querySelector(s);
                new MutationObserver((_, watch) => {{ if ({shown}) {{ watch.disconnect(); done(performance.now() - start); }} }})
                    .observe(document.body, {{ childList: true, subtree: true }});
                {action} }})"
        );
        rules.eval(&code).as_f64().unwrap()
    };
    report(
        "a search in the editor",
        Box::new(|n| {
            let search = format!(
                "get('#rule-search').value = 'site0{}{}'; get('#rule-search').dispatchEvent(new Event('input', {{ bubbles: true }}))",
                n / 2 + 1,
                n % 2
            );
            until_shown(search, format!("get('[data-site^=site0{}{}]')", n / 2 + 1, n % 2))
        }),
    );
    report(
        "removing a rule",
        Box::new(|_| {
            until_shown(
                "var row = get('.rule'); row.querySelector('button').click()".to_owned(),
                "!row.isConnected".to_owned(),
            )
        }),
    );
}

fn faults(rig: &Rig, camera: &Camera) {
    let popup = rig.browser.toolbar_for("shop.localhost");
    popup.eval(r#"chrome.storage.local.set({ rules: '{"version":1,"rules":[{"si' })"#);
    rig.relay.kill();
    rig.browser.stop_worker();
    until("the damage shows", || popup.count("#damage") == 1);
    camera.shoot("damaged", &popup);
}
