//! Input stays away from frames below `act`, from the clipboard, and from secrets without a yes.

use tablatch_e2e::json;

use crate::{RIG, Tab, start};

#[test]
fn no_input_reaches_a_frame_below_act() {
    RIG.site.page("/listening", r#"<input id=inner style="width: 100%; height: 99vh"><script>
        for (const type of ['pointerdown', 'pointerup', 'pointermove', 'keydown', 'keyup', 'input', 'dragover', 'drop']) addEventListener(type, () => parent.postMessage([type], '*'));
        onmessage = () => parent.postMessage(['alive'], '*')</script>"#);
    let tab = Tab::new(&format!(
        r#"<body style="margin: 0"><div style="height: 40px"><input id=before><input id=pusher oninput="frames[0].focus()" tabindex=-1></div>
        <iframe src="{}" style="display: block; height: 200px"></iframe><p id=below draggable=true style="width: 99px">Below</p>
        <script>onmessage = (event) => Array.isArray(event.data) && log.push(...event.data)</script>"#,
        RIG.url("docs", "/listening")
    ));
    tab.rpc("click", json!({ "target": "50,100" })).fails("denied");
    tab.rpc("hover", json!({ "target": "#inner" })).fails("denied");
    tab.rpc("fill", json!({ "target": "#inner", "value": "x" })).fails("denied");
    tab.rpc("drag", json!({ "target": "#below", "by": "0,-100" })).fails("denied");
    tab.ok("drag", json!({ "target": "#below", "to": "#before" }));
    // The focus takes a moment to reach another process, so this is a race and is run often.
    for _ in 0..40 {
        tab.rpc("press", json!({ "target": "#before", "key": "Tab", "repeat": 2 })).fails("denied");
    }
    tab.rpc("press", json!({ "key": "a" })).fails("denied");
    tab.rpc("type", json!({ "text": "a" })).fails("denied");
    tab.rpc("type", json!({ "target": "#pusher", "text": "abc" })).fails("denied");
    tab.page.eval("frames[0].postMessage(0, '*')");
    tab.page.wait_for("log.includes('alive')");
    tab.logged(&["alive"]);
}

#[test]
fn the_clipboard_needs_full() {
    let html = r#"<input id=from value=words><input id=to><script>for (const type of ['copy', 'cut', 'paste']) addEventListener(type, () => log.push(type))</script>"#;
    let tab = Tab::new(html);
    for key in ["Control+c", "Meta+x", "ctrl+V", "Control+Shift+v", "Shift+Insert", "Control+Insert", "Shift+Delete"] {
        tab.rpc("press", json!({ "target": "#from", "key": key })).fails("denied");
    }
    tab.rpc("click", json!({ "target": "#to", "button": "middle" })).fails("denied");
    tab.logged(&[]);

    let tab = Tab::with(&RIG, "app", html);
    for (target, key) in [("#from", "Control+a"), ("#from", "Control+c"), ("#to", "Control+v")] {
        tab.ok("press", json!({ "target": target, "key": key }));
    }
    tab.holds("to.value", json!("words"));
}

#[test]
fn secrets_and_uploads_need_a_yes_and_are_never_echoed() {
    let rig = start();
    let tab = Tab::with(
        &rig,
        "shop",
        r#"<form onsubmit="log.push('submit'); return false"><input id=user oninput="value.length > 1 && word.focus()">
        <input id=word type=password><button>Go</button></form><input id=doc type=file>"#,
    );
    let answered = |method, params, answer| {
        let pending = tab.agent.spawn(method, params);
        rig.browser.answer(answer);
        pending.wait()
    };
    tab.rpc("type", json!({ "target": "#user", "text": "abcd" })).fails("denied");
    tab.holds("[user.value, word.value]", json!(["ab", ""]));

    answered("fill", json!({ "target": "#word", "value": "hunter2" }), "once").has("7 characters").lacks("hunter");
    answered("type", json!({ "text": "zq" }), "once").has("9 characters").lacks("zq");
    tab.ok("press", json!({ "key": "Enter" }));
    tab.logged(&["submit"]);
    tab.rpc("drag", json!({ "target": "#word", "to": "#user" })).fails("denied");
    answered("press", json!({ "key": "Backspace" }), "decline").fails("declined");
    tab.holds("word.value", json!("hunter2zq"));

    let upload = json!({ "target": "#doc", "files": [{ "name": "a.txt", "base64": "aGk=" }] });
    answered("upload", upload.clone(), "once").has("a.txt");
    tab.page.eval("doc.value = ''");
    answered("upload", upload, "decline").fails("declined");
    tab.holds("doc.files.length", json!(0));
}

#[test]
fn a_dialog_from_a_frame_is_judged_by_that_frame() {
    RIG.site.page("/asking", "<script>onmessage = () => confirm('From the docs')</script>");
    let tab = Tab::new(&format!(
        r#"<button onclick="frames[0].postMessage(0, '*')">Ask</button><iframe src="{}"></iframe>"#,
        RIG.url("docs", "/asking")
    ));
    tab.click("Ask");
    tablatch_e2e::until("the dialog opens", || tab.rpc("dialog", json!({ "accept": true })).code == "denied");
    tab.ok("close", json!({}));
}

#[test]
fn the_persons_own_input_is_left_alone_after_a_refusal() {
    let tab =
        Tab::new(r#"<button id=first>First</button><button id=second onclick="log.push('second')">Second</button>"#);
    tab.rpc("click", json!({ "target": "#first", "button": "middle" })).fails("denied");
    tab.ok("snapshot", json!({}));
    tab.page.click("#second");
    tab.logged(&["second"]);
}
