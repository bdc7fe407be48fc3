use tablatch_e2e::{Response, Rig, json, until};

#[test]
fn the_agent_sees_and_does_nothing_until_the_tab_is_handed_back() {
    let rig = Rig::with_rules(&[("app.localhost", "act"), ("sso.localhost", "deny"), ("help.localhost", "full")]);
    rig.site.page("/start", &format!("<a href='{}'>Sign in</a>", rig.url("sso", "/login")));
    let login = format!(
        "<title>PRIVATE</title><script>console.error('PRIVATE'); fetch('/PRIVATE')</script><a href='{}'>Done</a>",
        rig.url("app", "/home")
    );
    rig.site.route("/login", Response::html(&login));
    rig.site.page("/home", "<h1>Welcome back</h1>");
    let tab = rig.ok("open", json!({ "url": rig.url("app", "/start") })).tab();
    let page = rig.browser.page(&rig.url("app", "/start"));

    let message = json!({ "message": "Please <b>sign in</b>" });
    let first = rig.agent("test").with("id", "first").spawn("handover", message.clone());
    assert!(rig.browser.answer("once").contains("Please <b>sign in</b>"));
    let is_closed = || {
        for (method, params) in
            [("snapshot", json!({})), ("screenshot", json!({})), ("press", json!({ "key": "a" })), ("close", json!({}))]
        {
            let reply = rig.agent("bob").rpc(
                method,
                json!({ "tab": tab })
                    .as_object()
                    .unwrap()
                    .clone()
                    .into_iter()
                    .chain(params.as_object().unwrap().clone())
                    .collect(),
            );
            reply.fails("tab_busy").lacks("PRIVATE");
        }
        rig.ok("tabs", json!({})).lacks("localhost");
    };
    is_closed();

    // The person's way is neither held nor fenced, and a site at `full` on it stays closed.
    until("the fence is down", || {
        page.eval(&format!(
            "fetch({}, {{ mode: 'no-cors' }}).then(() => true, () => false)",
            json!(rig.url("sso", "/"))
        )) == true
    });
    page.click_text("Sign in");
    page.wait_for_text("Done");
    is_closed();
    page.goto(&rig.url("help", "/login"));
    is_closed();

    // The call may end and the worker may stop; the handover lasts, and another call waits on.
    rig.ok("cancel", json!({ "id": "first" }));
    first.wait().fails("cancelled");
    rig.browser.stop_worker();
    is_closed();
    let second = rig.agent("test").spawn("handover", message);
    page.focus();
    page.click_text("Done");
    page.wait_for_text("Welcome back");
    rig.browser.toolbar_for("/home").hand_back();
    assert!(second.wait().has("Welcome back").ok);
    rig.ok("console", json!({ "after": 0 })).lacks("PRIVATE");
    rig.ok("network", json!({})).lacks("PRIVATE").lacks("/login");
}

#[test]
fn a_handover_outlasts_the_discarding_of_its_tab() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    rig.site.page("/start", "<h1>Sign in</h1>");
    let url = rig.url("app", "/start");
    let tab = rig.ok("open", json!({ "url": url })).tab();
    let _waiting = rig.agent("test").spawn("handover", json!({ "message": "Please sign in" }));
    rig.browser.answer("once");
    let reload = || rig.agent("bob").rpc("navigate", json!({ "tab": tab, "url": "reload" }));
    reload().fails("tab_busy");

    rig.browser.open("about:blank").focus();
    let popup = rig.browser.toolbar();
    assert_eq!(popup.eval(&format!("chrome.tabs.discard({}).then(tab => tab.discarded)", popup.tab_id(&url))), true);
    reload().fails("tab_busy");
}
