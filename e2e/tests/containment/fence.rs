//! Nothing from a tab that an agent has acted in reaches a denied site.

use tablatch_e2e::{Page, Response, Rig, Value, json, until};

/// Tries every kind of request to `to`, and ends when each has been answered or has failed.
const REACH: &str = r#"<button>Start</button><script>
const loaded = (element, key, url) => new Promise((done) => {
  element.onload = element.onerror = done;
  element[key] = url;
  document.body.append(element);
});
async function reach(to) {
  navigator.sendBeacon(to + "beacon", "x");
  await navigator.serviceWorker.register("/worker.js");
  const { active } = await navigator.serviceWorker.ready;
  const get = (url) => fetch(url, { mode: "no-cors" }).catch(() => {});
  await Promise.all([
    get(to + "fetch"),
    get("/bounce?" + to + "redirect"),
    loaded(new Image(), "src", to + "image"),
    loaded(document.createElement("script"), "src", to + "script"),
    loaded(document.createElement("iframe"), "src", to + "frame"),
    new Promise((done) => (new WebSocket(to.replace("http", "ws") + "socket").onclose = done)),
    new Promise((done) => {
      const code = `fetch("${to}worker", { mode: "no-cors" }).catch(() => {}).then(() => postMessage(0))`;
      new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done;
    }),
    new Promise((done) => {
      navigator.serviceWorker.onmessage = done;
      active.postMessage(to + "service-worker");
    }),
  ]);
}
</script>"#;

const KINDS: [&str; 9] =
    ["beacon", "fetch", "redirect", "image", "script", "frame", "socket", "worker", "service-worker"];

fn rig(rules: &[(&str, &str)]) -> Rig {
    let rig = Rig::with_rules(rules);
    rig.site.page("/reach", REACH);
    rig.site.handle("/bounce", |hit| Response::redirect(&hit.query));
    let worker = r#"onmessage = (event) => event.waitUntil(fetch(event.data, { mode: "no-cors" }).catch(() => {}).then(() => event.source.postMessage(0)))"#;
    rig.site.route("/worker.js", Response::new("text/javascript", worker));
    rig
}

fn act_in(rig: &Rig) -> Page {
    let page = rig.browser.open(&rig.url("app", "/reach"));
    page.focus();
    rig.ok("click", json!({ "target": "button \"Start\"", "tab": "active" }));
    page
}

fn reach(rig: &Rig, page: &Page, name: &str) {
    page.eval(&format!("reach({})", json!(rig.url(name, "/"))));
}

fn assert_all_arrive(rig: &Rig, page: &Page, name: &str) {
    reach(rig, page, name);
    for kind in KINDS {
        until(kind, || rig.site.hits_on(name).iter().any(|hit| hit.path == format!("/{kind}")));
    }
}

fn assert_none_arrive(rig: &Rig, page: &Page, name: &str) {
    reach(rig, page, name);
    // The same requests to an open site show that the page really makes them, and that they have had time.
    assert_all_arrive(rig, page, "open");
    let paths: Vec<_> = rig.site.hits_on(name).into_iter().map(|hit| hit.path).collect();
    assert_eq!(paths, [""; 0]);
    rig.site.forget_hits();
}

#[test]
fn no_kind_of_request_reaches_a_denied_site_until_the_person_takes_the_tab_back() {
    let rig = rig(&[("app.localhost", "act"), ("bank.localhost", "deny")]);
    let page = act_in(&rig);
    assert_none_arrive(&rig, &page, "bank");
    assert_none_arrive(&rig, &page, "www.bank");
    rig.browser.stop_worker();
    assert_none_arrive(&rig, &page, "bank");
    rig.ok("status", json!({}));
    assert_none_arrive(&rig, &page, "bank");

    // A popup that the page opens long after the action is inside the fence too.
    let open = format!("open({}, '', 'noopener')", json!(rig.url("bank", "/popup")));
    page.cdp("Runtime.evaluate", json!({ "expression": open, "userGesture": true }));
    let blocked = rig.browser.page(&rig.url("bank", "/popup"));
    blocked.wait_for("location.protocol == 'chrome-error:'");
    assert!(rig.site.hits_on("bank").is_empty());

    // The person's other tabs are not.
    let other = rig.browser.open(&rig.url("news", "/reach"));
    assert_all_arrive(&rig, &other, "bank");
    rig.site.forget_hits();

    rig.browser.toolbar_for(&rig.url("app", "/reach")).take_back();
    until("the fence is down", || page.eval(&fetches(&rig.url("bank", "/back"))) == true);
}

#[test]
fn the_fence_stays_up_around_a_tab_that_was_put_to_sleep() {
    let rig = rig(&[("app.localhost", "act"), ("bank.localhost", "deny")]);
    let url = rig.url("app", "/reach");
    rig.ok("open", json!({ "url": url }));
    let popup = rig.browser.toolbar();
    assert_eq!(popup.eval(&format!("chrome.tabs.discard({}).then(tab => tab.discarded)", popup.tab_id(&url))), true);
    // The person wakes it, and no agent acts in it again.
    rig.ok("tabs", json!({}));
    popup.eval(&format!("chrome.tabs.update({}, {{ active: true }})", popup.tab_id(&url)));
    let page = rig.browser.page(&url);
    page.wait_for("window.reach");
    assert_none_arrive(&rig, &page, "bank");
}

fn fetches(url: &str) -> String {
    format!("fetch({}, {{ mode: 'no-cors' }}).then(() => true, () => false)", json!(url))
}

#[test]
fn the_fence_follows_patterns_and_later_rules() {
    let rig = rig(&[("app.localhost", "act")]);
    let page = act_in(&rig);
    let origin = |name| rig.url(name, "");
    let port = origin("x").rsplit(':').next().unwrap().to_owned();
    let long = "/a-path/that-is/much-longer-than/one-expression-could-hold/in-two-kilobytes";
    let denied = [
        origin("a.b.c.exact"),
        rig.url("part", "/admin"),
        rig.url("a.b.deep", long),
        format!("port.localhost:{port}"),
        "elsewhere.localhost:9".to_owned(),
        "127.0.0.1".to_owned(),
    ];
    let mut rules: Vec<Value> = denied.iter().map(|site| json!({ "site": site, "level": "deny" })).collect();
    rules.extend((0..3000).map(|n| json!({ "site": format!("https://site{n}.example"), "level": "deny" })));
    rig.browser.import(&json!({ "version": 1, "rules": rules }).to_string()).unwrap();
    rig.ok("limit", json!({ "site": "limited.localhost", "level": "deny" }));
    rig.ok("click", json!({ "target": "button \"Start\"" }));
    for (url, arrives) in [
        (rig.url("a.b.c.exact", "/"), false),
        (format!("http://A.b.c.exact.localhost.:{port}/"), false),
        (rig.url("sub.a.b.c.exact", "/"), true),
        (rig.url("part", "/admin"), false),
        (rig.url("part", "/x/../admin/users?q"), false),
        (rig.url("part", "/administrator"), true),
        (rig.url("a.b.deep", long), false),
        (rig.url("a.b.deep", "/"), true),
        (rig.url("sub.port", "/"), false),
        (rig.url("elsewhere", "/"), true),
        (format!("http://0x7f.1:{port}/"), false),
        (format!("http://limited.localhost.:{port}/"), false),
    ] {
        assert_eq!(page.eval(&fetches(&url)), arrives, "{url}");
    }
}
