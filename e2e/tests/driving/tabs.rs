use tablatch_e2e::{Response, Rig, json, until};

fn rig() -> Rig {
    let rig = Rig::with_rules(&[("app.localhost", "act"), ("docs.localhost", "read")]);
    for name in ["one", "two"] {
        rig.site.page(&format!("/{name}"), &format!("<title>Page {name}</title><h1>Heading {name}</h1>"));
    }
    rig
}

#[test]
fn open_navigate_and_history_reply_with_the_new_page() {
    let rig = rig();
    let go = |url: &str| rig.rpc("navigate", json!({ "url": url }));
    rig.ok("open", json!({ "url": rig.url("app", "/one") })).has("\"Page one\"").has("Heading one");
    go("back").fails("not_found");
    go("/two").has("\"Page two\"").has("Heading two");
    go("back").has("Heading one");
    go("forward").has("Heading two");
    let loads = rig.site.hits_at("/two").len();
    go("reload").has("Heading two");
    assert_eq!(rig.site.hits_at("/two").len(), loads + 1);
    go("sub/../one").has("Heading one");
    go("two.html").has("/two.html");
    go("/two");
    go("#part").has("/two#part");

    // The title and address are sent only when they are news.
    let again = rig.ok("snapshot", json!({}));
    assert_eq!(again.text.lines().next().unwrap(), again.tab());

    go(&rig.url("docs", "/one")).fails("denied");
    assert!(rig.site.hits_on("docs").is_empty());
    for url in [
        "file:///etc/hosts",
        "chrome://version",
        "data:text/html,hi",
        "javascript:alert(1)",
        "view-source:http://app.localhost/",
        "about:blank",
    ] {
        go(url).fails("denied");
        rig.rpc("open", json!({ "url": url })).fails("denied");
    }
    go(&format!("chrome-extension://{}/popup.html", tablatch_protocol::EXTENSION_ID)).fails("denied");
    go("http://").fails("bad_request");
}

#[test]
fn a_page_that_fails_to_load_says_so_and_the_tab_stays_usable() {
    let rig = rig();
    rig.site.route("/missing", Response::html("<h1>Nothing here</h1>").status(404));
    rig.ok("open", json!({ "url": rig.url("app", "/missing") })).has("404").has("Nothing here");
    // Nothing listens on a port that has just been given back.
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let dead = format!("http://app.localhost:{port}/");
    rig.rpc("navigate", json!({ "url": dead })).fails("page_error").has("ERR_CONNECTION_REFUSED");
    rig.ok("navigate", json!({ "url": rig.url("app", "/one") })).has("Heading one");

    rig.agent("bob").rpc("open", json!({ "url": dead })).fails("page_error").has("ERR_CONNECTION_REFUSED");
    rig.agent("bob").ok("navigate", json!({ "url": rig.url("app", "/two") })).has("Heading two");
}

#[test]
fn only_reading_falls_back_to_the_tab_in_front() {
    let rig = rig();
    let person = rig.browser.open(&rig.url("app", "/one"));
    person.focus();
    let theirs = rig.ok("snapshot", json!({})).has("Heading one").tab();
    rig.rpc("navigate", json!({ "url": "/two" })).fails("no_tab");

    let ours = rig.ok("open", json!({ "url": rig.url("app", "/two") })).tab();
    rig.agent("bob").ok("snapshot", json!({})).has("Heading one");
    rig.ok("focus", json!({}));
    rig.agent("bob").ok("snapshot", json!({})).has("Heading two");

    rig.ok("snapshot", json!({ "tab": theirs }));
    rig.rpc("close", json!({})).fails("bad_request").has(&theirs);
    rig.ok("close", json!({ "tab": theirs }));
    rig.rpc("snapshot", json!({ "tab": theirs })).fails("no_tab");

    // An agent whose tab the person has closed hears of it, and does not read another instead.
    rig.ok("snapshot", json!({ "tab": ours }));
    rig.browser.open(&rig.url("app", "/one"));
    rig.browser.page(&rig.url("app", "/two")).close();
    until("the tab is gone", || !rig.ok("tabs", json!({})).text.contains("Page two"));
    rig.rpc("snapshot", json!({})).fails("no_tab");
}

#[test]
fn closing_the_last_tab_leaves_the_browser_open_and_no_group() {
    let rig = rig();
    let groups = || {
        let popup = rig.browser.popup("");
        let titles = popup.eval("chrome.tabGroups.query({}).then(all => all.map(group => group.title))");
        popup.close();
        titles
    };
    rig.ok("open", json!({ "url": rig.url("app", "/one") }));
    until("the tab is in its group", || groups() == json!(["Tablatch: test"]));
    for tab in rig.browser.tabs().iter().filter(|tab| tab["url"] != rig.url("app", "/one")) {
        rig.browser.pipe().call("Target.closeTarget", json!({ "targetId": tab["targetId"] })).ok();
    }
    until("one tab is left", || rig.ok("tabs", json!({})).data["tabs"].as_array().unwrap().len() == 1);
    rig.ok("close", json!({}));
    assert_eq!(groups(), json!([]));
    rig.ok("open", json!({ "url": rig.url("app", "/two") })).has("Heading two");
}

#[test]
fn handles_and_each_agents_tab_outlive_the_worker() {
    let rig = rig();
    let tab = rig.ok("open", json!({ "url": rig.url("app", "/one") })).tab();
    rig.browser.stop_worker();
    assert_eq!(rig.ok("snapshot", json!({})).has("Heading one").tab(), tab);
    rig.ok("navigate", json!({ "url": "/two" })).has("Heading two");
    rig.browser.restart();
    assert_ne!(rig.ok("open", json!({ "url": rig.url("app", "/one") })).tab(), tab);
    rig.rpc("snapshot", json!({ "tab": tab })).fails("no_tab");
}

#[test]
fn the_debugger_comes_with_an_action_and_goes_with_the_permission() {
    let rig = rig();
    let url = rig.url("app", "/one");
    let popup = rig.browser.popup("");
    // The harness never attaches to this tab, so only the extension can have.
    rig.browser.cdp("Target.createTarget", json!({ "url": url }));
    let find =
        format!("chrome.debugger.getTargets().then(all => all.some(one => one.url == {} && one.attached))", json!(url));
    let is_attached = || popup.eval(&find) == true;
    until("the page is there", || rig.rpc("snapshot", json!({ "tab": "active" })).text.contains("Heading one"));
    assert!(!is_attached());
    rig.ok("navigate", json!({ "url": "reload" }));
    assert!(is_attached());
    rig.browser.set_rules(&[("app.localhost", "ask")]);
    until("the debugger has gone", || !is_attached());
}

#[test]
fn a_crashed_or_discarded_tab_says_so_and_can_be_reloaded() {
    let rig = rig();
    rig.browser.set_rules(&[("app.localhost", "full")]);
    let recovers = || {
        let cdp = json!({ "method": "DOM.getDocument" });
        for (method, params) in [("snapshot", json!({})), ("eval", json!({ "code": "1" })), ("cdp", cdp)] {
            rig.rpc(method, params).fails("page_error").has("reload");
        }
        rig.ok("navigate", json!({ "url": "reload" })).has("Heading one");
    };
    let url = rig.url("app", "/one");
    rig.ok("open", json!({ "url": url }));
    rig.ok("eval", json!({ "code": "1" }));
    let popup = rig.browser.toolbar();
    let events = rig.browser.events();
    let page = rig.browser.page(&url);
    page.cdp("Inspector.enable", json!({}));
    // The page dies before it can answer, so nothing waits for that.
    std::thread::spawn(move || page.0.call("Page.crash", json!({})));
    until("the page has crashed", || events.try_iter().any(|event| event["method"] == "Inspector.targetCrashed"));
    recovers();

    let url = rig.url("app", "/one?asleep");
    popup.eval(&format!("chrome.tabs.create({{ url: {}, active: false }})", json!(url)));
    let handle = until("the tab has loaded", || {
        let tabs = rig.ok("tabs", json!({})).data["tabs"].take();
        tabs.as_array()
            .unwrap()
            .iter()
            .find(|tab| tab["url"] == url && tab["title"] == "Page one")
            .map(|tab| tab["tab"].clone())
    });
    rig.ok("snapshot", json!({ "tab": handle }));
    assert_eq!(popup.eval(&format!("chrome.tabs.discard({}).then(tab => tab.discarded)", popup.tab_id(&url))), true);
    recovers();
    popup.eval(&format!("chrome.tabs.discard({})", popup.tab_id(&url)));
    rig.ok("close", json!({ "tab": handle }));
}
