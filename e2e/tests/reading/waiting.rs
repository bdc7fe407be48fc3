//! Waiting and scrolling.

use tablatch_e2e::{Value, json};

use crate::{RIG, Tab};

#[test]
fn wait_ends_when_the_page_changes() {
    RIG.site.page("/arrived", "<p>Arrived</p>");
    let tab = Tab::with(
        "<p id=busy>Working</p><button id=b hidden>Go on</button><div id=host></div><script>root = host.attachShadow({mode:'closed'})</script>",
    );
    let cases: [(Value, &str); 5] = [
        (json!({ "target": "#b" }), "b.hidden = false"),
        (json!({ "text": "working", "gone": true }), "busy.style.opacity = 0"),
        (json!({ "text": "All saved" }), "root.innerHTML = 'All <b>saved</b>'"),
        (json!({ "url": "#done" }), "history.pushState(0, '', '#done')"),
        (json!({ "text": "Arrived", "load": "load" }), "void setTimeout(() => location = '/arrived')"),
    ];
    for (params, change) in cases {
        tab.timeout(600).rpc("wait", params.clone()).fails("timeout");
        let waiting = tab.spawn("wait", params);
        tab.page.eval(change);
        waiting.wait().has("Waited");
    }
    tab.rpc("wait", json!({ "gone": true })).fails("bad_request");
}

#[test]
fn scrolling_reaches_every_row_of_a_virtual_list_and_changes_no_field() {
    let tab = Tab::in_background(
        "<input id=n type=number value=5 autofocus><div id=list style='height:200px;overflow:auto;position:relative'><div id=rows style='height:20000px'></div></div>
         <p style='margin-top:3000px'>The end</p>
         <script>(list.onscroll = () => {
           const first = Math.floor(list.scrollTop / 20);
           rows.innerHTML = [...Array(10).keys()].map(n => `<div style='position:absolute;top:${(first + n) * 20}px'>Row ${first + n + 1}</div>`).join('');
         })()</script>",
    );
    let list = tab.snapshot().ref_of("scrollable y=0/19800");
    tab.ok("scroll", json!({ "target": list, "by": 400 }))
        .has(&format!("Scrolled {list} to y=400/19800"))
        .has(r#""Row 21""#);
    tab.ok("scroll", json!({ "target": list, "to": "bottom" })).has(r#""Row 1000""#);
    tab.ok("scroll", json!({ "target": list, "by": "down" })).has("Nothing moved");
    tab.ok("scroll", json!({ "target": "#n", "by": "0,50" })).has("Scrolled the page to y=50/");
    assert_eq!(tab.page.eval("[n.value, scrollY]"), json!(["5", 50]));
    tab.ok("scroll", json!({ "target": "The end" })).has("is in view").has(r#""The end""#);
    tab.rpc("scroll", json!({ "by": "far" })).fails("bad_request");
}
