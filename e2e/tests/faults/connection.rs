//! Whatever starts, stops or freezes, the next command works and no action runs twice.

use std::{
    io::{Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use tablatch_e2e::{Browser, Process, Relay, Response, Rig, Site, json, until};

const ORDER: &str = r#"button "Order tea""#;

fn shopping() -> Rig {
    let rig = Rig::with_rules(&[("shop.localhost", "act")]);
    rig.ok("open", json!({ "url": rig.site.shop("shop") }));
    rig
}

/// Orders tea in the agent's own tab through the CLI, which must get there unaided.
#[track_caller]
fn order(rig: &Rig, name: &str) {
    rig.relay.cli(&["fill", r#"textbox "Your name""#, name]).ok();
    rig.relay.cli(&["click", ORDER]).ok();
    until("the order arrives", || rig.site.orders().contains(&name.to_owned()));
}

#[test]
fn the_browser_may_start_before_the_relay() {
    let (relay, site) = (Relay::stopped(), Site::start());
    relay.cli(&["install"]).ok();
    let browser = Browser::start(&relay, &[]);
    browser.set_rules(&[("shop.localhost", "act")]);
    assert!(relay.cli(&["open", &site.shop("shop")]).ok().contains("Order tea"));
}

#[test]
fn each_part_may_restart_with_tabs_and_rules_intact() {
    let rig = shopping();
    let button = rig.ok("snapshot", json!({})).ref_of("Order tea");
    let before = rig.relay.wait_for_browsers(1);
    rig.relay.kill();
    order(&rig, "after the relay");
    rig.ok("click", json!({ "target": button }));
    until("the old ref has been clicked", || rig.site.orders().len() == 2);
    rig.browser.stop_worker();
    rig.ok("snapshot", json!({}));
    order(&rig, "after the worker");

    rig.browser.restart();
    assert_eq!(rig.relay.wait_for_browsers(1), before);
    rig.rpc("click", json!({ "target": ORDER })).fails("no_tab");
    rig.ok("open", json!({ "url": rig.site.shop("shop") }));
    order(&rig, "after the browser");
    assert_eq!(rig.site.orders().len(), 4);
}

#[test]
fn idle_time_breaks_nothing_with_the_relay_up_or_down() {
    let (up, down) = (shopping(), shopping());
    down.relay.kill();
    // The browser stops an idle worker after 30 seconds, and its alarm fires every 30.
    thread::sleep(Duration::from_secs(90));
    order(&up, "up");
    order(&down, "down");
}

#[test]
fn a_click_cut_short_happened_once_and_is_reported_unknown() {
    let rig = Rig::with_rules(&[("shop.localhost", "act")]);
    // The page stays inside its click handler until the test lets the request go.
    rig.site.page(
        "/slow",
        "<button onclick=\"const r = new XMLHttpRequest(); r.open('POST', '/held', false); r.send()\">Pay</button>",
    );
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    rig.site
        .handle("/held", move |_| released.lock().unwrap().recv().map_or(Response::html(""), |()| Response::html("")));
    rig.ok("open", json!({ "url": rig.url("shop", "/slow") }));

    let faults: [&(dyn Fn() + Sync); 2] = [&|| rig.relay.kill(), &|| rig.browser.stop_worker()];
    for (earlier, fault) in faults.into_iter().enumerate() {
        let output = thread::scope(|scope| {
            let click = scope.spawn(|| rig.relay.cli(&["click", r#"button "Pay""#]));
            until("the click has landed", || rig.site.hits_at("/held").len() > earlier);
            fault();
            click.join().unwrap()
        });
        assert!(output.stderr.contains("outcome_unknown"), "{output:?}");
        release.send(()).unwrap();
        until("commands work again", || rig.relay.cli(&["snapshot"]).code == 0);
        assert_eq!(rig.site.hits_at("/held").len(), earlier + 1);
    }
}

#[test]
fn a_stranger_on_the_port_is_named_left_alone_and_told_nothing() {
    let relay = Relay::start();
    let secrets = [relay.token(), std::fs::read_to_string(relay.home.join("secret")).unwrap()];
    relay.kill();
    let (listener, heard) =
        (TcpListener::bind(("127.0.0.1", relay.port)).unwrap(), Arc::new(Mutex::new(String::new())));
    let record = Arc::clone(&heard);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = [0; 4096];
            let count = stream.peek(&mut head).unwrap_or(0);
            let text = String::from_utf8_lossy(&head[..count]).into_owned();
            record.lock().unwrap().push_str(&text);
            if !text.contains("websocket") {
                let _ = (
                    stream.read(&mut head),
                    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\n\"00\""),
                );
                continue;
            }
            let Ok(mut socket) = tungstenite::accept(stream) else {
                continue;
            };
            let _ = socket.send(json!({ "challenge": { "nonce": "n", "proof": "00" } }).to_string().into());
            while let Ok(message) = socket.read() {
                record.lock().unwrap().push_str(&message.to_string());
            }
            record.lock().unwrap().push_str("hung up");
        }
    });
    let _browser = Browser::start(&relay, &[]);
    until("the extension has tried the stranger", || heard.lock().unwrap().contains("hung up"));
    for command in ["tabs", "token", "stop", "doctor"] {
        let output = relay.cli(&[command]);
        assert!(output.code == 6 && output.stdout.lines().all(|line| line.starts_with("ok")), "{output:?}");
        assert!(output.stderr.contains(&format!("port {}", relay.port)), "{output:?}");
    }
    let heard = heard.lock().unwrap();
    assert!(heard.contains("hello") && !heard.contains("join") && !heard.contains("Bearer"), "{heard}");
    assert!(!secrets.iter().any(|secret| heard.contains(secret)));
}

#[test]
fn a_frozen_end_is_noticed_and_what_expired_meanwhile_never_runs() {
    let rig = shopping();
    let processes = rig.browser.extension_pids();
    let signal = |name: &str| processes.iter().for_each(|pid| tablatch_e2e::signal(*pid, name));
    signal("STOP");
    rig.agent("test").timeout(200).rpc("click", json!({ "target": ORDER })).fails("outcome_unknown");
    until("status stops saying connected", || {
        rig.agent("test").timeout(200).rpc("status", json!({})).data["connected"] == false
    });
    signal("CONT");
    rig.relay.wait_for_browsers(1);
    order(&rig, "thawed");
    assert_eq!(rig.site.orders(), ["thawed"]);

    let (popup, pid) = (rig.browser.popup(""), rig.relay.describe()["pid"].as_u64().unwrap());
    popup.wait_for_text("Connected");
    tablatch_e2e::signal(pid, "STOP");
    popup.wait_for("!document.body.innerText.includes('Connected')");
    tablatch_e2e::signal(pid, "CONT");
    popup.wait_for_text("Connected");
}

#[test]
fn another_debugger_on_the_tab_disturbs_neither_side() {
    let rig = shopping();
    let tools = rig.browser.page("shop.html");
    tools.cdp("Debugger.enable", json!({}));
    order(&rig, "shared");
    tools.wait_for_text("Thank you, shared");
}

#[test]
fn an_interrupted_or_cancelled_command_never_runs() {
    let rig = Rig::start();
    let asked = |site: &str| {
        let mut cli = Process::spawn(rig.relay.program("sh").args([
            "-c",
            r#"exec tablatch open "$0" --call-id job --agent test 2>&1"#,
            &rig.url(site, "/"),
        ]));
        assert!(cli.line().unwrap().starts_with("waiting"));
        cli
    };
    let mut cancelled = asked("cancelled");
    rig.relay.cli(&["cancel", "job"]).ok();
    assert!(cancelled.line().unwrap().starts_with("cancelled"));
    drop(asked("interrupted"));
    until("the extension has dropped the call", || rig.ok("audit", json!({})).text.matches("cancelled").count() > 2);

    rig.browser.set_default("act");
    rig.ok("open", json!({ "url": rig.url("later", "/") }));
    assert!(rig.site.hits_on("cancelled").is_empty() && rig.site.hits_on("interrupted").is_empty());
}
