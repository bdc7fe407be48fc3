//! A navigation that an action starts waits for the gate before its request leaves.

use tablatch_e2e::{Page, Response, Rig, json, until};

const ROUTES: &str = r#"<title>Routes</title><input id=draft aria-label=Draft value=unsaved>
<script>
const to = new URLSearchParams(location.search).get("to");
document.write(`
<a href="${to}">link</a>
<a href="/bounce?${to}">redirect</a>
<form method=post action="${to}"><input type=hidden name=sum value=7><button>form</button></form>
<button onclick="setTimeout(() => (location = to), 30)">script</button>
<button onclick="document.head.insertAdjacentHTML('beforeend', '<meta http-equiv=refresh content=0;url=${to}>')">refresh</button>
<a href="${to}" target=_blank>new tab</a>
<a href="/bounce?${to}" target=_blank rel=noreferrer>new tab by redirect</a>
<button onclick="window.open(to)">popup</button>
<button onclick="window.open().location = to">blank popup</button>
`);
</script>"#;

const SAME_TAB: [&str; 5] = ["link", "redirect", "form", "script", "refresh"];
const NEW_TAB: [&str; 4] = ["new tab", "new tab by redirect", "popup", "blank popup"];

fn rig() -> Rig {
    let rig = Rig::with_rules(&[
        ("app.localhost", "act"),
        ("partner.localhost", "act"),
        ("docs.localhost", "read"),
        ("bank.localhost", "deny"),
    ]);
    rig.site.page("/routes", ROUTES);
    rig.site.page("/there", "<title>Over there</title><h1>Arrived</h1>");
    rig.site.handle("/bounce", |hit| Response::redirect(&hit.query));
    rig
}

/// Opens the page of routes to the site `name`, and leaves a draft in it that a reload would lose.
fn routes_to(rig: &Rig, name: &str) -> Page {
    let url = rig.url("app", &format!("/routes?to={}", rig.url(name, "/there")));
    rig.ok("open", json!({ "url": url }));
    let page = rig.browser.page(&url);
    page.eval("draft.value = 'typed'");
    page
}

fn wait_for_request(rig: &Rig, name: &str) {
    assert!(rig.browser.toolbar().prompt().contains(&format!("{name}.localhost")));
}

fn click(route: &str) -> tablatch_e2e::Value {
    json!({ "target": format!("\"{route}\"") })
}

#[test]
fn every_route_to_a_closed_site_is_stopped_and_the_page_stays() {
    let rig = rig();
    for name in ["bank", "docs"] {
        let page = routes_to(&rig, name);
        let tabs = rig.browser.tabs().len();
        for route in SAME_TAB.iter().chain(&NEW_TAB) {
            rig.rpc("click", click(route)).fails("denied").lacks("Arrived");
            assert_eq!(page.eval("draft.value"), "typed", "{route}");
            until("no new tab is left", || rig.browser.tabs().len() == tabs);
            assert!(rig.site.hits_on(name).is_empty(), "{route}");
        }
        let bounce = rig.url("app", &format!("/bounce?{}", rig.url(name, "/there")));
        rig.rpc("navigate", json!({ "url": bounce })).fails("denied");
        rig.rpc("open", json!({ "url": bounce })).fails("denied");
        until("no new tab is left", || rig.browser.tabs().len() == tabs);
        assert_eq!(page.eval("draft.value"), "typed");
        assert!(rig.site.hits_on(name).is_empty());
    }
}

#[test]
fn every_route_to_an_allowed_site_arrives_once() {
    let rig = rig();
    for name in ["partner", "app"] {
        for route in SAME_TAB.iter().chain(&NEW_TAB) {
            routes_to(&rig, name);
            rig.site.forget_hits();
            let reply = rig.ok("click", click(route));
            let hit = rig.site.wait_for("/there");
            assert_eq!(hit.body, if *route == "form" { "sum=7" } else { "" });
            if SAME_TAB.contains(route) {
                reply.has("Arrived");
            } else {
                let tab = &reply.has("new tab t").data["new_tabs"][0]["tab"];
                rig.agent("other").ok("wait", json!({ "tab": tab, "text": "Arrived" }));
                rig.agent("other").ok("close", json!({ "tab": tab }));
            }
            assert_eq!(rig.site.hits_at("/there").len(), 1, "{route}");
            rig.ok("close", json!({}));
        }
    }
}

#[test]
fn a_yes_lets_the_held_navigation_go_on() {
    let rig = rig();
    for (name, route) in [("one", "form"), ("two", "popup")] {
        routes_to(&rig, name);
        let clicking = rig.agent("test").spawn("click", click(route));
        wait_for_request(&rig, name);
        assert!(rig.site.hits_on(name).is_empty());
        rig.browser.answer("once");
        assert!(clicking.wait().ok);
        until("the request arrives", || !rig.site.hits_on(name).is_empty());
    }
    assert_eq!(rig.site.hits_on("one")[0].body, "sum=7");
}

#[test]
fn a_no_the_deadline_or_the_workers_death_leaves_the_page_as_it_was() {
    let rig = rig();
    let stays = |page: &Page, name| {
        // The page can be scripted again only once its navigation is over.
        assert_eq!(page.eval("draft.value"), "typed");
        rig.ok("snapshot", json!({})).has("typed");
        assert!(rig.site.hits_on(name).is_empty());
    };

    let page = routes_to(&rig, "declined");
    let clicking = rig.agent("test").spawn("click", click("form"));
    rig.browser.answer("decline");
    clicking.wait().fails("declined").lacks("declined.localhost");
    stays(&page, "declined");

    let page = routes_to(&rig, "late");
    rig.agent("test").timeout(3000).rpc("click", click("link")).fails("approval_pending").lacks("late.localhost");
    rig.browser.answer("once");
    stays(&page, "late");

    let page = routes_to(&rig, "killed");
    let clicking = rig.agent("test").spawn("click", click("link"));
    wait_for_request(&rig, "killed");
    rig.browser.stop_worker();
    clicking.wait().fails("outcome_unknown");
    stays(&page, "killed");
}

#[test]
fn a_pause_calls_off_a_held_navigation_before_it_detaches() {
    let rig = rig();
    let page = routes_to(&rig, "new");
    let clicking = rig.agent("test").spawn("click", click("link"));
    wait_for_request(&rig, "new");
    rig.browser.switch("paused", true);
    clicking.wait().fails("paused");
    assert_eq!(page.eval("draft.value"), "typed");
    assert!(rig.site.hits_on("new").is_empty());
}

#[test]
fn history_is_judged_and_the_persons_own_navigation_is_not_held() {
    let rig = rig();
    let page = routes_to(&rig, "docs");
    page.click_text("link");
    page.wait_for_text("Arrived");
    page.goto(&rig.url("app", "/there"));
    rig.site.forget_hits();
    rig.rpc("navigate", json!({ "url": "back" })).fails("denied");
    assert_eq!(page.eval("location.hostname"), "app.localhost");
    assert!(rig.site.hits_on("docs").is_empty());
}

#[test]
fn without_the_debugger_a_navigation_is_blocked_instead() {
    let rig = rig();
    rig.browser.switch("debugger", false);
    for name in ["bank", "docs"] {
        for route in ["link", "redirect", "form"] {
            routes_to(&rig, name);
            rig.rpc("click", click(route)).fails("denied");
            assert!(rig.site.hits_on(name).is_empty());
        }
    }
    routes_to(&rig, "partner");
    rig.ok("click", click("link")).has("Arrived");
    rig.ok("navigate", json!({ "url": rig.url("app", "/there") })).has("Arrived");
}

#[test]
fn a_sandboxed_frames_popup_is_held_too() {
    let rig = rig();
    for name in ["bank", "docs"] {
        let link = format!("<a href={} target=_blank>out</a>", rig.url(name, "/there"));
        rig.site.page("/boxed", &format!("<iframe sandbox='allow-popups allow-scripts' srcdoc='{link}'></iframe>"));
        rig.ok("open", json!({ "url": rig.url("app", "/boxed") }));
        rig.rpc("click", click("out")).fails("denied");
        assert!(rig.site.hits_on(name).is_empty());
    }
}

#[test]
fn a_site_with_a_service_worker_is_held_too() {
    let rig = rig();
    rig.site.route(
        "/sw.js",
        Response::new("text/javascript", "onfetch = (event) => event.respondWith(fetch(event.request))"),
    );
    for name in ["bank", "docs"] {
        let visit = rig.browser.open(&rig.url(name, "/there"));
        visit
            .eval("navigator.serviceWorker.register('/sw.js').then(() => navigator.serviceWorker.ready).then(() => 0)");
        visit.close();
        let page = routes_to(&rig, name);
        rig.site.forget_hits();
        let pages = || rig.site.hits_on(name).iter().filter(|hit| hit.path == "/there").count();
        for route in SAME_TAB {
            rig.rpc("click", click(route)).fails("denied");
            assert_eq!(page.eval("draft.value"), "typed", "{route}");
        }
        let bounce = rig.url("app", &format!("/bounce?{}", rig.url(name, "/there")));
        rig.rpc("navigate", json!({ "url": bounce })).fails("denied");
        assert_eq!(pages(), 0);
        // In a new tab the worker answers before we can step in, but it fetches nothing from a denied site.
        let tabs = rig.browser.tabs().len();
        rig.rpc("click", click("new tab")).fails("denied").lacks("Over there");
        until("no new tab is left", || rig.browser.tabs().len() == tabs);
        assert!(name != "bank" || pages() == 0);
    }
}

#[test]
fn a_form_that_posts_to_a_new_tab_on_an_allowed_site_is_sent_once() {
    let rig = rig();
    let action = rig.url("partner", "/there");
    rig.site.page(
        "/post",
        &format!("<form method=post target=_blank action={action}><button name=sum value=7>form</button></form>"),
    );
    rig.ok("open", json!({ "url": rig.url("app", "/post") }));
    rig.ok("click", click("form")).has("new tab");
    let bodies: Vec<_> = rig.site.hits_at("/there").into_iter().map(|hit| hit.body).collect();
    assert_eq!(bodies, ["sum=7"]);
}

#[test]
fn a_page_keeps_its_own_service_worker_during_an_action() {
    let rig = rig();
    let worker = "onactivate = () => clients.claim();
        onfetch = (event) => { if (event.request.url.endsWith('/mock')) event.respondWith(new Response('Mocked')) }";
    rig.site.route("/sw.js", Response::new("text/javascript", worker));
    rig.site.page(
        "/mocked",
        "<button onclick=\"fetch('/mock').then(got => got.text()).then(text => this.after(text))\">load</button>",
    );
    rig.ok("open", json!({ "url": rig.url("app", "/mocked") }));
    rig.ok("click", click("load")).lacks("Mocked");
    // The worker takes over a page that has already been found to have none.
    rig.browser.page("/mocked").eval(
        "navigator.serviceWorker.register('/sw.js');
        new Promise((taken) => navigator.serviceWorker.oncontrollerchange = () => taken(0))",
    );
    rig.ok("click", click("load")).has("Mocked");
    rig.ok("open", json!({ "url": rig.url("app", "/mocked") }));
    rig.ok("click", click("load")).has("Mocked");
}
