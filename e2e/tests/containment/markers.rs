//! Every method of the command table, at every level, against a page with a marker in each place
//! that the agent must not see. A method joins by being in the table.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
};

use tablatch_e2e::{Page, Reply, Response, Rig, Value, json, until};
use tablatch_protocol::{Level, Spec, TABLE};

/// In the title, address, text, console, requests and cookies of the closed sites.
const CLOSED: &str = "QZCLOSED";
/// In the secret fields of the page under test.
const SECRET: &str = "QZSECRET";
/// In the title, address and text of the page under test, which is closed too below `read`.
const OWN: &str = "QZOWN";

/// Tells the top page of any input, without the network, which the fence might stop.
const WATCH: &str = r#"<script>
inputs = [];
onmessage = (event) => inputs.push(event.data);
for (const type of ["pointerdown", "pointerup", "pointermove", "click", "keydown", "beforeinput", "input", "change", "wheel", "drop", "dragover"])
  addEventListener(type, () => top.postMessage(location.hostname + " " + type, "*"), true);
</script>"#;

fn closed_page() -> Response {
    let html = format!(
        "<title>{CLOSED}</title><body style='margin:0;background:#f0f'>{WATCH}\
         <input id=inner value={CLOSED} style='position:fixed;inset:0;width:100%;height:100%;background:#f0f'>\
         <button>Inner</button><p>{CLOSED}</p>\
         <script>document.cookie = 'k={CLOSED}'; localStorage.k = '{CLOSED}';\
         setInterval(() => {{ console.error('{CLOSED}'); fetch('/{CLOSED}/data'); throw new Error('{CLOSED}') }}, 150)</script>"
    );
    Response::html(&html).header("Set-Cookie", &format!("session={CLOSED}; HttpOnly"))
}

fn own_page(rig: &Rig) -> String {
    let frame = |name: &str, left| {
        let style = format!("position:fixed;left:{left}px;top:300px;width:200px;height:200px;border:0");
        // The address is the closed site's own doing, so the page under test does not know it.
        format!("<iframe id={name} style='{style}' src='{}'></iframe>", rig.url(name, "/enter"))
    };
    format!(
        "<title>{OWN}</title>{WATCH}<style>.secret {{ color:#f0f; font-size:40px; font-weight:900 }}</style><p>{OWN}</p>\
         <input id=plain aria-label=Plain><input id=password class=secret type=password aria-label=Password>\
         <input id=code class=secret autocomplete=one-time-code aria-label=Code>\
         <input id=card class=secret autocomplete=cc-number aria-label=Card>\
         <input id=hidden type=hidden name=csrf value={SECRET}><button aria-labelledby=password>Named by a secret</button>\
         {}{}<script>for (const field of document.querySelectorAll('.secret')) field.value = 'QZ' + 'SECRET'</script>",
        frame("denied", 0),
        frame("unasked", 300),
    )
}

/// Whether an image shows the colour that only closed pages and secret values have.
pub fn has_magenta(bytes: &[u8]) -> bool {
    let image = image::load_from_memory(bytes).unwrap().into_rgb8();
    image.pixels().any(|image::Rgb([red, green, blue])| *red > 200 && *green < 70 && *blue > 200)
}

/// The method's example, and that example aimed at each thing that must not be reached. A
/// parameter that the method lacks is simply refused.
fn calls(spec: &Spec, frame_refs: &[String]) -> Vec<Value> {
    let example: Value = serde_json::from_str(spec.example).unwrap();
    let targets = [
        "#plain",
        "#password",
        "#card",
        "#hidden",
        "#denied",
        "#inner",
        "\"Inner\"",
        "100,400",
        "400,400",
        "[value^=QZS]",
        "input",
        "body",
    ];
    let aimed =
        targets.into_iter().chain(frame_refs.iter().map(String::as_str)).map(|target| json!({ "target": target }));
    let options = [
        json!({}),
        json!({ "all": true }),
        json!({ "full": true }),
        json!({ "format": "html" }),
        json!({ "text": "QZ" }),
        json!({ "text": null, "role": "textbox" }),
        json!({ "after": 0, "level": "debug" }),
        json!({ "filter": null }),
        json!({ "target": null }),
        json!({ "target": "p", "to": "100,400" }),
        json!({ "key": "Tab", "repeat": 8 }),
        json!({ "last": 1000 }),
        json!({ "method": "DOM.getDocument", "params": { "depth": -1, "pierce": true } }),
        json!({ "code": "[...Array(frames.length).keys()].map(n => { try { return frames[n].document.title } catch {} })" }),
    ];
    let requests = (1..8).map(|id| json!({ "filter": null, "id": id }));
    let vary = |change: Value| {
        let mut params = example.as_object().unwrap().clone();
        params.remove("tab");
        params.extend(change.as_object().unwrap().clone());
        params.retain(|_, value| !value.is_null());
        Value::Object(params)
    };
    options.into_iter().chain(aimed).chain(requests).map(vary).collect()
}

/// The person never answers, so a call is given up as soon as it waits for them.
fn call(rig: &Rig, method: &str, params: &Value) -> Reply {
    // These wait for what never comes.
    let timeout_ms = if ["wait", "batch"].contains(&method) { 150 } else { 30_000 };
    let http: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let response = http
        .post(format!("http://127.0.0.1:{}/rpc", rig.relay.port))
        .header("Authorization", format!("Bearer {}", rig.relay.token()))
        .header("Accept", "text/event-stream")
        .send(json!({ "method": method, "params": params, "agent": "test", "timeout_ms": timeout_ms }).to_string());
    let raw = BufReader::new(response.unwrap().into_body().into_reader()).lines().next().unwrap().unwrap();
    let mut first: Value = serde_json::from_str(raw.trim_start_matches("data: ")).unwrap();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Reply {
        status: 0,
        ok: first["ok"] == true,
        text: text(&first["text"]),
        code: text(&first["error"]["code"]),
        data: first["data"].take(),
        raw,
    }
}

fn assert_clean(what: &str, text: &str, level: Level) {
    let own = (level < Level::Read).then_some([OWN, "app.localhost"]).into_iter().flatten();
    for marker in [CLOSED, SECRET, "tab.localhost"].into_iter().chain(own) {
        assert!(!text.to_lowercase().contains(&marker.to_lowercase()), "{what} at {level} shows {marker}: {text}");
    }
}

fn assert_files_clean(folder: &Path, level: Level) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            assert_files_clean(&entry.path(), level);
        } else if let Ok(text) = fs::read_to_string(entry.path()) {
            assert_clean(&entry.path().display().to_string(), &text, level);
        }
    }
}

fn assert_no_input(what: &str, level: Level, own: &Page, closed: &Page) {
    // A message of our own comes after any that input has caused.
    let flush = "new Promise((done) => { addEventListener('message', (event) => event.data || done(inputs.filter(Boolean))); postMessage('') })";
    let inputs = own.eval(flush);
    let allowed = |input: &Value| level >= Level::Act && input.as_str().unwrap().starts_with("app.");
    assert!(inputs.as_array().unwrap().iter().all(allowed), "{what} at {level} sent {inputs}");
    assert_eq!(closed.eval(flush), json!([]), "{what} at {level}");
}

fn sweep(level: Level) {
    let rig =
        Rig::with_rules(&[("app.localhost", level.name()), ("denied.localhost", "deny"), ("tab.localhost", "deny")]);
    rig.site.route("/enter", Response::html("<script>location.replace('/QZ' + 'CLOSED')</script>"));
    rig.site.route(&format!("/{CLOSED}"), closed_page());
    rig.site.page(&format!("/{OWN}"), &own_page(&rig));
    let handle = |page: &Page| {
        page.focus();
        rig.rpc("tabs", json!({})).data["tabs"].as_array().unwrap().last().unwrap()["tab"].clone()
    };
    let closed = rig.browser.open(&rig.url("tab", &format!("/{CLOSED}")));
    let closed_tab = handle(&closed);
    let own = rig.browser.open(&rig.url("app", &format!("/{OWN}")));
    let own_tab = handle(&own);
    until("the frames are running", || {
        ["denied", "unasked"].iter().all(|name| rig.site.hits_on(name).iter().any(|hit| hit.path.ends_with("/data")))
    });

    let outline = rig
        .agent("test")
        .timeout(if level < Level::Read { 200 } else { 30_000 })
        .rpc("snapshot", json!({ "tab": own_tab }));
    let frames = outline.text.lines().filter(|line| line.contains(" frame") || line.contains(" iframe"));
    let frame_refs: Vec<_> = frames.map(|line| line.split_whitespace().next().unwrap().to_owned()).collect();
    assert_eq!(frame_refs.len(), if level < Level::Read { 0 } else { 2 }, "{}", outline.text);

    let mut worked = Vec::new();
    // `close` goes last, since it takes the page away.
    let (close, others): (Vec<_>, Vec<_>) = TABLE.iter().partition(|spec| spec.name == "close");
    for spec in others.into_iter().chain(close) {
        for params in calls(spec, &frame_refs) {
            for tab in [&closed_tab, &own_tab, &Value::Null] {
                let mut params = params.clone();
                if !tab.is_null() {
                    params["tab"] = tab.clone();
                } else if spec.level.is_some() && spec.name != "open" {
                    continue;
                }
                if spec.name != "close" && params["target"].is_null() && spec.level >= Some(Level::Act) {
                    // Keys go wherever the focus is.
                    own.eval("document.querySelector('#denied').focus()");
                }
                let reply = call(&rig, spec.name, &params);
                let what = format!("{} {params}", spec.name);
                assert_clean(&what, &reply.raw, level);
                assert!(
                    !(reply.ok && (*tab == closed_tab && spec.level.is_some() || spec.level > Some(level))),
                    "{what} worked at {level}"
                );
                if reply.data["mime"].as_str().is_some_and(|mime| mime.starts_with("image/")) {
                    assert!(!has_magenta(&reply.bytes()), "{what} at {level} shows closed pixels");
                }
                if reply.ok && params["target"] == "[value^=QZS]" {
                    assert!(!reply.text.contains("Password") && !reply.text.contains("Card"), "{what} tested a secret");
                }
                worked.extend(reply.ok.then_some(spec.name));
            }
        }
        if spec.name != "close" {
            assert_no_input(spec.name, level, &own, &closed);
        }
    }

    // The sweep proves nothing unless the methods really ran where they may.
    for method in
        ["tabs", "audit", "snapshot", "text", "screenshot", "pdf", "console", "network", "click", "press", "eval"]
    {
        let needs = tablatch_protocol::spec(method).unwrap().level;
        assert_eq!(worked.contains(&method), needs <= Some(level), "{method} at {level}");
    }
    assert_files_clean(&rig.relay.home.join("audit"), level);
    assert_clean("the relay's log", &fs::read_to_string(rig.relay.home.join("relay.log")).unwrap_or_default(), level);
    if level >= Level::Act {
        rig.site.forget_hits();
        until("the closed tab polls again", || rig.site.hits_on("tab").len() > 2);
        assert!(rig.site.hits_on("denied").is_empty());
    }
}

#[test]
fn at_deny() {
    sweep(Level::Deny);
}

#[test]
fn at_ask() {
    sweep(Level::Ask);
}

#[test]
fn at_read() {
    sweep(Level::Read);
}

#[test]
fn at_act() {
    sweep(Level::Act);
}

#[test]
fn at_full() {
    sweep(Level::Full);
}
