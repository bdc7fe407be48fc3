//! The audit trail: what its lines say, and what it survives.

use std::{fs, path::PathBuf, thread};

use tablatch_e2e::{Page, Rig, Value, json, until};

fn files(rig: &Rig) -> Vec<PathBuf> {
    let folder = fs::read_dir(rig.relay.home.join("audit"));
    let entries = folder.into_iter().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn verify(rig: &Rig) {
    rig.ok("audit", json!({ "verify": true })).has("verified");
}

/// Every line in the files, once all that happened so far is there.
fn lines(rig: &Rig) -> Vec<Value> {
    verify(rig);
    let text: String = files(rig).iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let whole = text.split_inclusive('\n').filter(|it| it.ends_with('\n'));
    whole.map(|it| serde_json::from_str(it).unwrap()).collect()
}

/// Waits until the line of the last command has reached the files, and nothing is being written.
fn settle(rig: &Rig) -> PathBuf {
    rig.agent("last").ok("status", json!({}));
    until("the last line is in the file", || {
        let file = files(rig).pop()?;
        let text = fs::read_to_string(&file).unwrap();
        let is_last = text.lines().last()?.contains(r#""agent":"last""#);
        is_last.then_some(file)
    })
}

#[test]
fn lines_say_what_happened_and_no_more() {
    let rig =
        Rig::with_rules(&[("shop.localhost", "full"), ("bank.localhost", "deny"), ("unspoken.localhost", "deny")]);
    rig.site.page("/cart", "<title>page-marker</title>");
    let url = rig.url("shop", "/cart?query-marker=1");
    rig.ok("open", json!({ "url": url }));
    rig.ok("eval", json!({ "code": "'code-marker'" }));
    rig.rpc("open", json!({ "url": rig.url("bank", "/path-marker") })).fails("denied");
    rig.browser.open(&rig.url("unspoken", "/cart"));
    rig.rpc("console", json!({ "tab": "active" })).fails("denied");

    let lines = lines(&rig);
    let text = json!(lines).to_string();
    assert!(!text.contains("marker") && !text.contains("unspoken"), "{text}");
    assert!(lines.iter().any(|line| line["kind"] == "change"), "{text}");
    let of = |method: &str| lines.iter().find(|line| line["method"] == method).unwrap();
    assert_eq!(of("eval")["site"], rig.url("shop", ""));
    assert_eq!(of("eval")["agent"], "test");
    assert_eq!(of("eval")["outcome"], "ok");
    assert!(of("eval")["decided_by"].is_string() && of("eval")["ms"].is_u64());
    assert_eq!(of("console")["outcome"], "denied");

    let refusals = rig.ok("audit", json!({ "denied": true }));
    refusals.has("bank.localhost").lacks("eval").lacks("unspoken");
    assert_eq!(refusals.data["lines"].as_array().unwrap().len(), 2);
    assert_eq!(rig.ok("audit", json!({ "last": 1 })).text.lines().count(), 1);

    // A site that has since been closed stays only where the agent named it.
    rig.browser.set_rules(&[("shop.localhost", "deny")]);
    let reply = rig.ok("audit", json!({ "last": 100 }));
    reply.has("bank.localhost").lacks("unspoken");
    let line = |method| reply.text.lines().find(|it| it.contains(method)).unwrap();
    assert!(!line(" eval ").contains("shop.localhost"));
    rig.browser.popup("?page=activity").wait_for_text("shop.localhost");
}

#[test]
fn verify_names_the_line_that_was_touched() {
    let rig = Rig::start();
    for _ in 0..4 {
        rig.ok("tabs", json!({}));
    }
    type Tamper = fn(&mut Vec<String>);
    let cases: [(Tamper, &str); 3] = [
        (|all| all[1] = all[1].replace("tabs", "taps"), "line 2 (entry 2) has been edited"),
        (|all| drop(all.remove(2)), "line 3 (entry 3) has been removed"),
        (|all| all.truncate(3), "line 4 (entry 4)"),
    ];
    for (tamper, expected) in cases {
        let file = settle(&rig);
        let whole = fs::read_to_string(&file).unwrap();
        let mut lines: Vec<_> = whole.split_inclusive('\n').map(str::to_owned).collect();
        tamper(&mut lines);
        fs::write(&file, lines.concat()).unwrap();
        // A relay that starts afresh must not have the file mended for it.
        rig.relay.restart();
        let output = rig.relay.cli(&["audit", "--verify"]);
        let said = output.stdout + &output.stderr;
        let name = file.file_name().unwrap().to_str().unwrap();
        assert!(output.code != 0 && said.contains(name) && said.contains(expected), "{said}");
        let since = fs::read_to_string(settle(&rig)).unwrap();
        fs::write(&file, whole + &since[lines.concat().len()..]).unwrap();
    }
    fs::write(rig.relay.home.join("audit").join(old_name(&rig)), "expired\n").unwrap();
    verify(&rig);
    fs::remove_file(settle(&rig)).unwrap();
    rig.rpc("audit", json!({ "verify": true })).fails("expectation_failed");
}

fn old_name(rig: &Rig) -> String {
    let file = files(rig).pop().unwrap();
    format!("2020-01-01{}", &file.file_name().unwrap().to_str().unwrap()[10..])
}

#[test]
fn the_chain_survives_the_relay_the_worker_and_the_browser() {
    let rig = Rig::start();
    let changes = || lines(&rig).iter().filter(|it| it["kind"] == "change").count();
    let before = changes();
    rig.relay.kill();
    rig.browser.set_rules(&[("late.localhost", "read")]);
    rig.relay.restart();
    assert!(changes() > before);

    for _ in 0..2 {
        thread::scope(|scope| {
            let busy = scope.spawn(|| (0..300).for_each(|_| drop(rig.rpc("status", json!({})))));
            rig.ok("tabs", json!({}));
            rig.browser.stop_worker();
            busy.join().unwrap();
        });
    }
    let before = lines(&rig).len();
    rig.browser.restart();
    rig.relay.wait_for_browsers(1);
    rig.ok("tabs", json!({}));
    let lines = lines(&rig);
    assert!(lines.len() > before);
    assert!(lines.iter().zip(1..).all(|(line, n)| line["n"] == n));
}

#[test]
fn a_flood_of_refusals_is_counted_and_pushes_nothing_out() {
    let rig = Rig::with_rules(&[("bank.localhost", "deny")]);
    rig.ok("tabs", json!({}));
    let (agent, url) = (rig.agent("flood"), rig.url("bank", "/"));
    for _ in 0..1_000 {
        agent.rpc("open", json!({ "url": url })).fails("denied");
    }
    let lines = lines(&rig);
    let refusals = lines.iter().filter(|line| line["kind"] == "refusal");
    let count = |line: &Value| line["count"].as_u64().unwrap_or(1);
    assert_eq!(refusals.map(count).sum::<u64>(), 1_000);
    assert!(lines.len() < 500);
    rig.ok("audit", json!({ "last": 500 })).has(" tabs ");
}

#[test]
fn files_that_cannot_be_written_show_in_status_and_fail_no_command() {
    let rig = Rig::start();
    let file = settle(&rig);
    let aside = rig.relay.home.join("aside");
    fs::rename(&file, &aside).unwrap();
    // Unlike a permission, a folder in the way stops root too.
    fs::create_dir(&file).unwrap();
    let is_behind = || rig.ok("status", json!({})).text.contains("audit trail is behind");
    until("status shows the trouble", is_behind);
    rig.browser.popup("").wait_for_text("audit trail is behind");
    rig.agent("meanwhile").ok("tabs", json!({}));
    fs::remove_dir(&file).unwrap();
    fs::rename(&aside, &file).unwrap();
    until("the trouble is over", || !is_behind());
    assert!(lines(&rig).iter().any(|line| line["agent"] == "meanwhile"));
}

/// Runs `work` on the extension's own copy, which it gets as `lines`, and gives its request's result.
fn in_store(page: &Page, work: &str) -> Value {
    page.eval(&format!(
        "(async () => {{
            const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
            const lines = (await done(indexedDB.open('audit'))).transaction('lines', 'readwrite').objectStore('lines');
            return await done({work}) ?? null;
        }})()"
    ))
}

#[test]
fn the_extensions_copy_outlasts_a_failing_store_and_expires() {
    let rig = Rig::start();
    settle(&rig);
    let popup = rig.browser.popup("");
    // With the next numbers taken, every write fails as it would on a full disk.
    in_store(&popup, "[2, 3, 4].map((n) => lines.put('', n)).pop()");
    let is_behind = || rig.ok("status", json!({})).text.contains("cannot store");
    until("status shows the trouble", is_behind);
    rig.agent("meanwhile").ok("tabs", json!({}));
    rig.ok("audit", json!({})).has(r#""last" status"#).has("behind");
    in_store(&popup, "lines.delete(IDBKeyRange.bound(2, 4))");
    until("the trouble is over", || !is_behind());
    assert!(lines(&rig).iter().any(|line| line["agent"] == "meanwhile"));

    let aged = r#"(await done(lines.get(1))).replace(/"time":\d+/, `"time":${Date.now() - 32 * 864e5}`)"#;
    in_store(&popup, &format!("lines.put({aged}, 1)"));
    rig.browser.stop_worker();
    until("the old line is gone", || in_store(&popup, "lines.count(1)") == 0);
    assert_eq!(in_store(&popup, "lines.count(2)"), 1);
}
