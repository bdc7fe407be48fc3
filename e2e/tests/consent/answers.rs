//! Each answer, and what it lets the agent do afterwards.

use tablatch_e2e::{json, until};

use crate::{click, clicks, level, open, pending, policy, restart_browser, restart_worker, rig, visit};

#[test]
fn once_lets_one_command_go_on() {
    let rig = rig(&[]);
    let (page, tab) = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    let first = click(&rig, &tab);
    let prompt = popup.prompt();
    assert!(prompt.contains("test wants to read, click and type") && prompt.contains(&rig.url("shop", "")), "{prompt}");
    assert_eq!(clicks(&page), 0);
    popup.answer("once");
    assert!(first.wait().ok);
    assert_eq!((clicks(&page), &*level(&rig, &tab)), (1, "hidden"));

    let second = click(&rig, &tab);
    popup.answer("decline");
    second.wait().fails("declined").lacks("shop");
    click(&rig, &tab).wait().fails("declined");
    assert_eq!((clicks(&page), pending(&rig)), (1, 0));
}

#[test]
fn an_hour_and_a_run_outlast_the_worker_and_end_when_they_say() {
    let rig = rig(&[]);
    for answer in ["hour", "run"] {
        let opening = open(&rig, answer);
        rig.browser.answer(answer);
        opening.wait().has("Counter");
    }
    restart_worker(&rig);
    let levels = || ["hour", "run"].map(|name| policy(&rig, &rig.url(name, "/")));
    assert_eq!(levels(), ["act", "act"]);
    assert_eq!(policy(&rig, "run.localhost:4000"), "ask");

    let access = rig.browser.settings("access");
    let listed = access.text_of("#grants");
    assert!(listed.contains(" min left") && listed.contains("Until you quit"), "{listed}");
    // An hour passes, as far as the stored grants can tell.
    access.eval(
        r#"chrome.storage.session.get("consent").then(({ consent }) => chrome.storage.session.set({
            consent: consent.replace(/"until":(\d+)/g, (_, until) => `"until":${until - 3600000}`) }))"#,
    );
    restart_worker(&rig);
    assert_eq!(levels(), ["ask", "act"]);
    restart_browser(&rig);
    assert_eq!(levels(), ["ask", "ask"]);
}

#[test]
fn always_is_one_prompt_for_fifty_actions_and_a_restart() {
    let rig = rig(&[]);
    let opening = open(&rig, "shop");
    rig.browser.answer("always");
    let tab = opening.wait().tab();
    for _ in 0..50 {
        assert!(click(&rig, &tab).wait().ok);
    }
    assert_eq!(clicks(&rig.browser.page("shop.localhost")), 50);
    restart_browser(&rig);
    let tab = open(&rig, "shop").wait().tab();
    assert_eq!(pending(&rig), 0);

    // It leaves room to ask for more, and "never" ends that without taking back the rest.
    let eval = || rig.agent("test").spawn("eval", json!({ "tab": tab, "code": "1" }));
    let asking = eval();
    assert!(rig.browser.answer("never").contains("run scripts"));
    asking.wait().fails("denied");
    eval().wait().fails("denied");
    assert_eq!(level(&rig, &tab), "act");
}

#[test]
fn refusals_tell_their_causes_apart_and_the_site_is_never_requested() {
    let rig = rig(&[("ruled.localhost", "read")]);
    open(&rig, "ruled").wait().fails("denied").has("the rule for ruled.localhost holds it at read").has("hint:");
    for (answer, code, cause) in
        [("never", "denied", "holds it at deny"), ("decline", "declined", "the person declined")]
    {
        let opening = open(&rig, answer);
        rig.browser.answer(answer);
        opening.wait().fails(code).has(cause).has("hint:");
        open(&rig, answer).wait().fails(code);
    }
    let unanswered = rig.agent("test").timeout(1500).rpc("open", json!({ "url": rig.url("new", "/") }));
    unanswered.fails("approval_pending").has("which has no rule").has("hint:");
    assert!(rig.site.hits().is_empty());
}

#[test]
fn a_late_answer_stands_and_neither_a_late_nor_a_cancelled_command_runs() {
    let rig = rig(&[]);
    let (page, tab) = visit(&rig, "shop", "/");
    let params = json!({ "tab": tab, "target": r#"button "Count""# });
    rig.agent("test").timeout(1500).rpc("click", params.clone()).fails("approval_pending");
    let waiting = rig.agent("test").with("id", "job").spawn("click", params);
    until("the call is cancelled", || rig.rpc("cancel", json!({ "id": "job" })).ok);
    waiting.wait().fails("cancelled");

    restart_worker(&rig);
    rig.browser.answer("once");
    assert!(click(&rig, &tab).wait().ok);
    assert_eq!(clicks(&page), 1);
}

#[test]
fn request_access_asks_for_several_sites_a_tab_or_a_frame() {
    let rig = rig(&[]);
    let popup = rig.browser.toolbar();
    let ask = |params| rig.agent("test").spawn("request_access", params);
    let asking = ask(json!({ "sites": ["a.localhost:1", "B.example"], "level": "act", "reason": "Compare prices" }));
    let prompt = popup.answer("run");
    for words in ["http://a.localhost:1", "https://b.example", "Compare prices", "Written by test"] {
        assert!(prompt.contains(words), "{prompt}");
    }
    asking.wait().has("https://b.example: act");
    assert_eq!(policy(&rig, "a.localhost:1"), "act");

    rig.site.page("/outer", &format!(r#"<iframe src="{}"></iframe>"#, rig.url("widget", "/")));
    let (_page, tab) = visit(&rig, "host", "/outer");
    let asking = ask(json!({ "target": tab }));
    assert!(popup.answer("run").contains("host.localhost"));
    assert!(asking.wait().ok);

    let snapshot = || rig.ok("snapshot", json!({ "tab": tab }));
    let frame = snapshot().lacks("plain words").ref_of("frame");
    let asking = ask(json!({ "target": frame, "reason": "Read the widget" }));
    let prompt = popup.answer("once");
    assert!(prompt.contains("widget.localhost") && prompt.contains("Read the widget"), "{prompt}");
    assert!(asking.wait().ok);
    rig.ok("snapshot", json!({ "target": frame })).has("plain words");
    snapshot().lacks("plain words");

    for params in [
        json!({}),
        json!({ "sites": "a.com", "level": "deny" }),
        json!({ "sites": "*.a.com" }),
        json!({ "sites": "file:///x" }),
    ] {
        ask(params).wait().fails("bad_request");
    }
}

#[test]
fn each_secret_and_each_upload_needs_its_own_yes() {
    let rig = rig(&[("shop.localhost", "act")]);
    rig.site
        .page("/form", r#"<label>Password <input id="secret" type="password"></label> <input id="file" type="file">"#);
    let (page, tab) = visit(&rig, "shop", "/form");
    let popup = rig.browser.toolbar();
    let fill = |value| rig.agent("test").spawn("fill", json!({ "tab": tab, "target": "#secret", "value": value }));

    let filling = fill("hunter2");
    let prompt = popup.prompt();
    assert!(prompt.contains("Password") && !prompt.contains("hunter2"), "{prompt}");
    assert_eq!((popup.count(".answers button"), page.eval("secret.value")), (2, json!("")));
    popup.answer("once");
    assert!(filling.wait().ok);
    let filling = fill("another");
    popup.answer("decline");
    filling.wait().fails("declined");
    assert_eq!(page.eval("secret.value"), "hunter2");

    let files = json!([{ "name": "notes.txt", "base64": "aGk=" }]);
    let uploading = rig.agent("test").spawn("upload", json!({ "tab": tab, "target": "#file", "files": files }));
    assert!(popup.answer("once").contains("notes.txt (2 B)"));
    assert!(uploading.wait().ok);
    assert_eq!(page.eval("file.files[0].text()"), "hi");
}

#[test]
fn a_handover_lasts_from_the_yes_until_the_tab_is_handed_back() {
    let rig = rig(&[("shop.localhost", "act")]);
    let (page, tab) = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    let hand_over = || rig.agent("test").spawn("handover", json!({ "tab": tab, "message": "Please sign in" }));
    let first = hand_over();
    assert!(popup.answer("once").contains("Please sign in"));
    crate::read(&rig, &tab).fails("tab_busy");
    page.goto(&rig.url("login", "/"));

    restart_worker(&rig);
    assert!(!first.wait().ok);
    let second = hand_over();
    page.goto(&rig.url("shop", "/"));
    assert_eq!((&*level(&rig, &tab), pending(&rig), second.is_done()), ("hidden", 0, false));
    popup.hand_back();
    second.wait().has("handed the tab back");
    crate::read(&rig, &tab).has("plain words");
}
