//! A reply waits for what the action started, and tells what came of it.

use tablatch_e2e::{Response, json, until};

use crate::{RIG, Tab};

#[test]
fn late_results_are_in_the_reply() {
    RIG.site.route("/slow", Response::new("text/plain", "fetched").delay(250));
    RIG.site.route("/lazy.js", Response::new("text/javascript", "export default 'imported'").delay(250));
    let ways = [
        ("timed", "setTimeout(() => show('timed'), 300)"),
        ("patient", "setTimeout(() => show('patient'), 1500)"),
        ("fetched twice", "get().then(get).then((text) => setTimeout(show, 100, text + ' twice'))"),
        (
            "fetched by xhr",
            "const xhr = new XMLHttpRequest(); xhr.open('GET', '/slow'); xhr.onload = () => setTimeout(show, 100, xhr.response + ' by xhr'); xhr.send()",
        ),
        ("fetched aside", "kept('/slow').then((answer) => answer.text()).then((text) => show(text + ' aside'))"),
        ("imported and fetched", "import('/lazy.js').then(async (lazy) => show(lazy.default + ' and ' + await get()))"),
        ("messaged", "channel.port1.onmessage = () => setTimeout(show, 200, 'messaged'); channel.port2.postMessage(0)"),
        ("queued", "own(() => show('queued')); this.after('.')"),
        ("observed", "new ResizeObserver(() => show('observed')).observe(this)"),
        ("faded", "fader.style.opacity = 1; fader.ontransitionend = () => show('faded')"),
    ];
    let buttons =
        ways.iter().enumerate().map(|(at, (_, code))| format!(r#"<button id=b{at} onclick="{code}">Go</button>"#));
    let tab = Tab::new(&format!(
        "{}<p id=out></p><p id=fader style='opacity: .5; transition: opacity .3s'>Panel</p><script>
        const show = (text) => out.textContent = text, kept = fetch.bind(window), channel = new MessageChannel(), own = setTimeout;
        const get = async () => (await fetch('/slow')).text()</script>",
        String::from_iter(buttons)
    ));
    for (at, (result, _)) in ways.iter().enumerate() {
        tab.click(&format!("#b{at}")).has(&format!(r#"+ "{result}""#));
    }
    tab.page.wait_for("setTimeout === own");
}

#[test]
fn a_page_that_never_rests_does_not_hold_the_reply() {
    RIG.site.route("/poll", Response::new("text/plain", "").delay(100));
    RIG.site.route("/never", Response::new("text/plain", "").delay(20_000));
    let tab = Tab::new(
        r#"<style>@keyframes spin { to { rotate: 1turn } }</style><p style="animation: spin .2s infinite">Spinner</p>
        <button id=plain onclick="setTimeout(() => this.after('Done'), 200)">Plain</button><button id=loop onclick="tick(); draw(); poll()">Loop</button>
        <button id=stuck onclick="fetch('/never')">Stuck</button><script>
        const tick = () => setTimeout(tick, 30), draw = () => requestAnimationFrame(draw), poll = () => fetch('/poll', { cache: 'no-store' }).then(poll);
        tick(); draw(); poll(); setInterval(() => fetch('/poll', { cache: 'no-store' }), 80)</script>"#,
    );
    // Reaching the cap is what adds this note.
    tab.click("#plain").has("Done").lacks("still loading");
    tab.click("#loop").lacks("still loading");
    tab.click("#stuck").has("still loading");
}

#[test]
fn an_app_that_starts_in_steps_is_drawn_in_the_first_reply() {
    let step = |n: u32| format!("/step{n}.js");
    for n in 0..7 {
        let next = format!("setTimeout(load, 40, '{}')", step(n + 1));
        let code = if n < 6 { &next } else { "setTimeout(() => document.body.append('Started'), 40)" };
        RIG.site.route(&step(n), Response::new("text/javascript", code).delay(20));
    }
    RIG.site.route("/stalled.png", Response::new("image/png", "").delay(20_000));
    RIG.site.page(
        "/stepwise",
        "<img src=/stalled.png><script>setInterval(() => {}, 50); setTimeout(() => {}, 2000);
        const load = (src) => document.head.append(Object.assign(document.createElement('script'), { src }));
        load('/step0.js')</script>",
    );
    let tab = Tab::new("");
    tab.ok("navigate", json!({ "url": "/stepwise" })).has("Started").lacks("still loading");
}

#[test]
fn a_new_page_and_new_errors_are_in_the_reply() {
    RIG.site.route("/rows", Response::new("text/plain", "Seven rows").delay(200));
    let next =
        "<h1>Orders</h1><script>fetch('/rows').then(async (rows) => document.body.append(await rows.text()))</script>";
    RIG.site.route("/orders", Response::html(next).delay(200));
    RIG.site.route("/moved", Response::redirect("/empty"));
    RIG.site.route("/empty", Response::html("").status(204));
    let start = r#"<a href=/orders>Link</a><form action=/orders method=post><input id=query></form><a href=/moved>Empty</a>
        <button onclick="setTimeout(() => location = '/orders', 200)">Later</button>
        <button onclick="history.pushState(0, '', '/routed'); this.after('Routed')">Route</button>
        <button onclick="fetch('/missing'); broken()">Break</button>"#;
    Tab::new(start).click(r#"link "Link""#).has("Orders").has("Seven rows");
    Tab::new(start).click("Later").has("Seven rows");
    Tab::new(start).ok("type", json!({ "target": "#query", "text": "x", "enter": true })).has("Seven rows");
    let tab = Tab::new(start);
    tab.click(r#"link "Empty""#).has("nothing changed").lacks("not arrived");
    tab.click("Route").has("/routed").has(r#"+ "Routed""#);
    tab.click("Break").has("broken is not defined").has("404");
}

#[test]
fn dialogs_are_reported_and_wait_for_an_answer() {
    RIG.site.page("/elsewhere", "<h1>Elsewhere</h1>");
    let tab = Tab::new(
        r#"<button onclick="log.push(String(confirm('Delete it?'))); setTimeout(() => this.after('Answered'), 200)">Confirm</button>
        <button onclick="setTimeout(() => { log.push(prompt('Name?', 'Bo')); alert('Thanks') }, 100)">Prompt</button>
        <a href=/elsewhere onclick="onbeforeunload = () => true">Leave</a>"#,
    );
    tab.rpc("dialog", json!({ "accept": true })).fails("not_found");
    tab.click("Confirm").has("confirm dialog").has("Delete it?");
    tab.rpc("snapshot", json!({})).fails("dialog_open").has("Delete it?");
    tab.ok("dialog", json!({ "accept": false })).has(r#"+ "Answered""#);
    tab.click("Prompt").has("Name?").has("Bo");
    tab.ok("dialog", json!({ "accept": true, "text": "Ada" })).has("Thanks");
    tab.ok("dialog", json!({ "accept": true }));
    tab.logged(&["false", "Ada"]);

    tab.page.cdp("Page.enable", json!({}));
    tab.click("Confirm");
    tab.page.cdp("Page.handleJavaScriptDialog", json!({ "accept": true }));
    until("the dialog is forgotten", || tab.rpc("snapshot", json!({})).ok);
    tab.logged(&["true"]);

    tab.click("Leave").has("leave-page");
    tab.ok("dialog", json!({ "accept": false })).lacks("Elsewhere");
    tab.click("Leave");
    tab.ok("dialog", json!({ "accept": true })).has("Elsewhere");
}

#[test]
fn the_person_can_close_a_tab_that_a_frames_dialog_blocks() {
    let rig = crate::start();
    rig.site.page("/nagging", "<script>onmessage = () => confirm('Stay?')</script>");
    let frame = format!(
        r#"<button onclick="frames[0].postMessage(0, '*')">Ask</button><iframe src="{}"></iframe>"#,
        rig.url("pay", "/nagging")
    );
    let tab = Tab::with(&rig, "shop", &frame);
    tab.click("button");
    until("the dialog opens", || tab.rpc("press", json!({ "key": "Shift" })).code == "dialog_open");
    tab.page.focus();
    until("the debugger lets go", || tab.agent.timeout(500).rpc("snapshot", json!({})).code != "dialog_open");
    tab.page.close();
    tab.ok("open", json!({ "url": rig.url("pay", "/nagging") }));
}

#[test]
fn the_browsers_validation_messages_are_in_the_reply() {
    let html = "<form><input aria-label=Postcode pattern='[0-9]+' value=x><input aria-label=Card autocomplete=cc-number type=email value=hunter2>\
                <button>Next</button></form>";
    let tab = Tab::with(&RIG, "app", html);
    let reply = tab.agent.ok("click", json!({ "target": "button \"Next\"" }));
    reply.has("textbox \"Postcode\": \"Please match").has("textbox \"Card\"").lacks("hunter2").lacks("nothing changed");
}

#[test]
fn an_error_is_put_down_to_the_pages_own_script() {
    let tab = Tab::with(
        &RIG,
        "app",
        "<button onclick=\"fetch('http://app.localhost:1/')\">Load</button><p id=a.b>Anchored</p>",
    );
    tab.agent.ok("click", json!({ "target": "button \"Load\"" }));
    tablatch_e2e::until("the error is logged", || {
        let log = tab.agent.ok("console", json!({ "after": 0 }));
        log.lacks("chrome-extension").text.contains("Failed to fetch")
    });
    tab.agent.ok("text", json!({ "target": "#a.b" })).has("Anchored");
}

#[test]
fn what_happens_while_the_target_is_covered_is_no_effect() {
    let tab = Tab::new(
        r#"<div style="height: 3000px"></div><button id=go onclick="this.after('Done')">Go</button>
        <div id=veil style="position: fixed; inset: 0; background: gray">Please wait</div>
        <script>onscroll = () => veil.remove()</script>"#,
    );
    tab.click("#go").has("Done").lacks("Please wait");
}

#[test]
fn the_heading_is_as_new_as_the_reply() {
    let tab = Tab::new(r#"<title>Draft</title><button id=save onclick="document.title = 'Saved'">Save</button>"#);
    tab.click("#save").has(r#""Saved""#);

    // The page is stuck in this request when the snapshot is asked for.
    RIG.site.route("/titles", Response::new("text/plain", "Published").delay(1_000));
    tab.page.eval(
        "setTimeout(() => { const request = new XMLHttpRequest(); request.open('GET', '/titles', false); request.send();
          document.title = request.responseText })",
    );
    RIG.site.wait_for("/titles");
    tab.ok("snapshot", json!({})).has(r#""Published""#);
}
