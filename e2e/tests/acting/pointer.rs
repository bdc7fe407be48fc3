//! A click lands on its target, or nothing is clicked.

use tablatch_e2e::json;

use crate::{RIG, Tab};

const LOG_CLICKS: &str =
    "<script>addEventListener('click', (event) => log.push(event.target.id + (event.isTrusted ? '' : '?')))</script>";

#[test]
fn awkward_places_are_reached() {
    let tab = Tab::new(&format!(
        r#"{LOG_CLICKS}<style>html {{ scroll-behavior: smooth }} li button {{ display: none }} li:hover button {{ display: inline }}
          @keyframes slide {{ from {{ translate: 500px }} }}</style>
        <header style="position: sticky; top: 0; height: 70vh; background: gray; z-index: 1">Top</header>
        <p style="width: 24ch; font-family: monospace">Some words before <a id=wrapped href='#w'>the two</a> and more after it</p>
        <div style="height: 3000px"></div><button id=far>Far</button>
        <div style="height: 60px; overflow: auto"><div style="height: 900px"></div><button id=inner>Inner</button></div>
        <div style="zoom: 1.7; rotate: 20deg; width: 9em"><button id=zoomed>Zoomed</button></div>
        <div id=row style="text-align: center; cursor: pointer"><button id=nested>Delete</button></div>
        <ul><li>Invoice <button id=shy>Remove</button></ul>
        <button id=starter onclick="drawer.style.animation = 'slide .9s'">Start</button><div id=drawer><button id=moving>Moving</button></div>
        <div id=host></div><div style="height: 3000px"></div>
        <script>host.attachShadow({{ mode: 'closed' }}).innerHTML = '<button onclick="log.push(`shadow`)">Shadowed</button>'</script>"#
    ));
    for id in ["far", "wrapped", "inner", "zoomed", "row", "starter", "moving"] {
        tab.click(&format!("#{id}"));
        tab.logged(&[id]);
    }
    tab.click(r#"button "Remove""#);
    tab.click(r#"button "Shadowed""#);
    tab.logged(&["shy", "shadow", "host"]);
}

#[test]
fn frames_of_this_site_and_another_are_reached() {
    RIG.site.page("/framed", r#"<div style="height: 500px"></div><input aria-label=Card-holder oninput="parent.postMessage([value], '*')">
        <button onclick="parent.postMessage([location.hostname + event.isTrusted], '*'); this.after('Paid')">Pay</button>"#);
    for host in ["shop", "pay"] {
        let tab = Tab::new(&format!(
            r#"<script>onmessage = (event) => Array.isArray(event.data) && log.push(...event.data)</script><div style="height: 2000px"></div>
            <iframe src="{}" style="margin-left: 150px; border: 9px solid; padding: 7px; scale: .8"></iframe>"#,
            RIG.url(host, "/framed")
        ));
        tab.click(r#"button "Pay""#).has("Paid");
        tab.fill("Card-holder", "A");
        tab.ok("press", json!({ "key": "b" }));
        tab.page.wait_for("log.length === 3");
        tab.logged(&[&format!("{host}.localhosttrue"), "A", "Ab"]);
    }
}

#[test]
fn obstacles_are_named_and_nothing_is_clicked() {
    let tab = Tab::new(&format!(
        r#"{LOG_CLICKS}<button id=off disabled>Off</button><button id=gone>Gone</button><button id=unseen hidden>Unseen</button>
        <div style="position: relative"><button id=under>Under</button><div role=alert aria-label=Cookies style="position: absolute; inset: 0; background: gray">We use cookies</div></div>"#
    ));
    let gone = tab.ok("snapshot", json!({})).ref_of("Gone");
    tab.page.eval("gone.remove()");
    tab.rpc("click", json!({ "target": gone })).fails("stale_ref");
    tab.rpc("click", json!({ "target": "#off" })).fails("disabled");
    tab.rpc("click", json!({ "target": "#unseen" })).fails("covered").has("not visible");
    tab.rpc("click", json!({ "target": "#under" })).fails("covered").has("Cookies");
    tab.logged(&[]);
}

#[test]
fn buttons_counts_modifiers_and_points_arrive() {
    let tab = Tab::new(
        r#"<body style="margin: 0"><canvas id=pad width=300 height=200></canvas><p id=tip onmouseenter="setTimeout(() => this.after('Hint'), 300)">Help</p>
        <script>for (const type of ['click', 'dblclick', 'contextmenu']) pad.addEventListener(type, (event) => {
          event.preventDefault(); log.push([type, event.x, event.y, event.shiftKey].join()) })</script>"#,
    );
    tab.ok("click", json!({ "target": "40,30", "modifiers": ["Shift"] })).has("nothing changed");
    tab.ok("click", json!({ "target": "#pad", "button": "right" }));
    tab.ok("click", json!({ "target": "9,9", "count": 2 }));
    tab.logged(&[
        "click,40,30,true",
        "contextmenu,150,100,false",
        "click,9,9,false",
        "click,9,9,false",
        "dblclick,9,9,false",
    ]);
    tab.ok("hover", json!({ "target": "#tip" })).has("Hint");
}

#[test]
fn a_button_that_the_press_itself_moves_is_still_clicked() {
    let tab = Tab::new(&format!(
        r#"{LOG_CLICKS}<input id=mail onblur="this.insertAdjacentHTML('afterend', '<p id=error style=height:80px>Not an address')"><div><button id=next>Next</button></div>
        <button id=renamed onpointerdown="this.textContent = 'Held'">Hold</button>"#
    ));
    tab.fill("#mail", "x");
    tab.click("#next");
    tab.click("#renamed");
    tab.logged(&["next?", "renamed"]);
}

#[test]
fn a_thousand_clicks_on_a_restless_list_never_hit_a_wrong_row() {
    let tab = Tab::new(
        r#"<ul id=list></ul><script>
        const names = ['Ash', 'Birch', 'Cedar', 'Elm', 'Fir', 'Oak'];
        list.innerHTML = names.map((name) => `<li><span>${name}</span> <button>Cut</button>`).join('');
        list.onclick = (event) => log.push(event.target.matches('button') ? event.target.parentNode.firstChild.textContent : 'beside');
        let seed = 1;
        const row = () => list.children[(seed = (seed * 48271) % 2147483647) % names.length];
        (function churn() {
          const [a, b] = [row().firstChild, row().firstChild];
          if (seed % 2) list.append(row());
          else [a.textContent, b.textContent] = [b.textContent, a.textContent];
          setTimeout(churn, 5 + (seed % 20));
        })()</script>"#,
    );
    let mut clicked = Vec::new();
    for name in ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"].iter().cycle().take(1_000) {
        let reply = tab.agent.rpc("click", json!({ "target": format!(r#"button "Cut" in "{name}""#) }));
        match reply.code.as_str() {
            _ if reply.ok => clicked.push(*name),
            "stale_ref" | "covered" => {}
            _ => panic!("{}", reply.text),
        }
    }
    println!("{} clicks landed", clicked.len());
    assert!(clicked.len() > 100, "only {} clicks landed", clicked.len());
    tab.logged(&clicked);
}

#[test]
fn emulation_applies_and_is_undone() {
    let tab = Tab::new(&format!(
        r#"{LOG_CLICKS}<style>@media (prefers-color-scheme: light) {{ p {{ display: none }} }}</style><p>Night</p><button id=right style="float: right">Right</button>"#
    ));
    let width = tab.page.eval("screen.width");
    tab.ok("emulate", json!({ "width": 390, "height": 844, "mobile": true, "scale": 2 }));
    tab.ok("emulate", json!({ "color_scheme": "dark", "offline": true })).has("width 390").has("Night");
    tab.holds("[screen.width, devicePixelRatio, navigator.onLine]", json!([390, 2, false]));
    tab.click("#right");
    tab.logged(&["right"]);
    tab.ok("emulate", json!({})).has("off");
    tab.holds("[screen.width, navigator.onLine]", json!([width, true]));
    tab.rpc("emulate", json!({ "width": 0 })).fails("bad_request");
}

#[test]
fn lines_and_labelled_shapes_in_a_drawing_can_be_clicked() {
    let tab = Tab::new(
        "<svg style='position: fixed; left: 0; top: 0' onclick='log.push(event.target.localName)'>
        <line x1=50 x2=50 y2=100 stroke=red stroke-width=6 />
        <g><rect x=100 width=100 height=40 fill=pink /><g pointer-events=none><text x=110 y=25>Start</text></g></g></svg>",
    );
    tab.click("50,50");
    tab.click("text");
    tab.logged(&["line", "rect"]);
}
