//! Keys, and fields that no framework stands behind.

use tablatch_e2e::json;

use crate::Tab;

#[test]
fn keys_arrive_as_typed() {
    let tab = Tab::new(
        r#"<form onsubmit="log.push('submit'); return false"><input id=line value=a></form><textarea id=area></textarea><div id=rich contenteditable>old</div>
        <script>area.onkeydown = (event) => log.push([event.key, event.code, event.keyCode, event.shiftKey].join())</script>"#,
    );
    let text = r#"é ß 你好 😀 ~!@#$%^&*()_+{}|:"<>?`-=[]\;',./"#;
    tab.ok("type", json!({ "target": "#line", "text": text }));
    tab.holds("line.value", json!(format!("a{text}")));
    tab.ok("press", json!({ "key": "ctrl+A" }));
    tab.ok("type", json!({ "text": "new!" }));
    tab.ok("press", json!({ "key": "Backspace", "repeat": 2 }));
    tab.holds("line.value", json!("ne"));
    tab.logged(&[]);
    tab.ok("type", json!({ "text": "t", "enter": true }));
    tab.ok("press", json!({ "key": "Tab" }));
    tab.ok("type", json!({ "text": "A\n\t1" }));
    tab.logged(&["submit", "A,KeyA,65,true", "1,Digit1,49,false"]);
    tab.holds("area.value", json!("A\n\t1"));
    tab.fill("#rich", "one <b>\ntwo");
    tab.holds("rich.innerText", json!("one <b>\ntwo"));
    tab.rpc("press", json!({ "key": "Control+Nope" })).fails("bad_request").has("Nope");
}

#[test]
fn suggestions_come_in_the_reply_and_can_be_picked() {
    let tab = Tab::new(
        r#"<input id=city><div id=box></div><input id=fruit list=fruits><datalist id=fruits><option>Pear<option>Plum</datalist><script>
        let timer;
        city.onkeyup = (event) => { clearTimeout(timer); if (event.key.length === 1) timer = setTimeout(() => {
          box.innerHTML = ['Oslo', 'Osaka', 'Lima'].filter((name) => name.startsWith(city.value)).map((name) => `<div><b>${name[0]}</b>${name.slice(1)}</div>`).join('') }, 300) };
        box.onclick = (event) => { log.push(city.value = event.target.closest('div').textContent); box.innerHTML = '' }</script>"#,
    );
    tab.fill("#city", "Os").has("Oslo").has("Osaka");
    tab.ok("fill", json!({ "target": "#city", "value": "O", "pick": "Osaka" }));
    tab.logged(&["Osaka"]);
    tab.rpc("fill", json!({ "target": "#city", "value": "L", "pick": "Rome" })).fails("not_found").has("Lima");
    tab.ok("select", json!({ "target": "#fruit", "value": "plum" }));
    tab.holds("fruit.value", json!("Plum"));
}

#[test]
fn a_field_that_cannot_take_the_value_says_why() {
    let tab = Tab::new(
        r#"<input id=first><input id=day readonly value=today><input id=off disabled><input id=thief onfocus="first.focus()">
        <input id=stuck type=checkbox onclick="return false"><select id=size><option>S<option disabled>M</select>
        <div id=dial role=slider tabindex=0 aria-valuenow=3 onkeydown="ariaValueNow = +ariaValueNow + (event.key === 'ArrowUp' ? 1 : -1)">Dial</div>"#,
    );
    let fill = |target, value| tab.rpc("fill", json!({ "target": target, "value": value }));
    fill("#day", "2030-01-01").fails("disabled").has("picker");
    fill("#off", "x").fails("disabled");
    fill("#thief", "x").fails("disabled");
    fill("#stuck", "true").fails("value_rejected");
    fill("#size", "M").fails("disabled");
    fill("#size", "XL").fails("not_found").has(r#""S", "M""#);
    tab.holds("[first.value, day.value, size.value]", json!(["", "today", "S"]));
    let fields = json!([{ "target": "#dial", "value": 6 }, { "target": "#none", "value": "b" }, { "target": "#first", "value": "c" }]);
    tab.rpc("fill", json!({ "fields": fields })).fails("not_found").has("before that: filled");
    tab.holds("[dial.ariaValueNow, first.value]", json!(["6", ""]));
}

#[test]
fn typing_follows_a_code_from_box_to_box() {
    let boxes = r#"<input maxlength=1 inputmode=numeric oninput="setTimeout(() => this.nextSibling.focus(), 30)">"#;
    let tab = Tab::with(&crate::RIG, "app", &format!("<form id=code>{}<button>Go</button></form>", boxes.repeat(4)));
    tab.ok("type", json!({ "target": "input:first-child", "text": "9071" })).lacks("9071");
    tab.holds("[...code].map((box) => box.value).join('')", json!("9071"));
}

#[test]
fn enter_waits_for_a_page_that_takes_in_text_as_it_draws() {
    let tab = Tab::new(
        r#"<input id=line><script>let model = ''; const later = requestAnimationFrame.bind(window);
        line.oninput = () => later(() => model = line.value);
        line.onkeydown = (event) => { if (event.key === 'Enter') log.push(model) }</script>"#,
    );
    tab.ok("type", json!({ "target": "#line", "text": "milk", "enter": true }));
    tab.logged(&["milk"]);
}

#[test]
fn a_group_of_radio_buttons_takes_the_label_of_one() {
    let radios = |name: &str, style: &str| {
        let radio =
            |label| format!("<label><input type=radio name={name} value={label} style='{style}'>{label}</label>");
        ["Small", "Medium", "Large"].map(radio).concat()
    };
    let tab = Tab::new(&format!(
        "<form onchange='log.push(event.target.name + event.target.value)'><fieldset><legend>Size</legend>{}</fieldset>
        <div role=radiogroup aria-label=Cup style='width: fit-content'>{}</div></form>",
        radios("size", ""),
        radios("cup", "display: none"),
    ));
    tab.ok("fill", json!({ "fields": { "Size": "Large", "Cup": "small" } }))
        .has(r#"selected "Large""#)
        .has(r#"selected "Small""#);
    tab.holds("log.splice(0).sort()", json!(["cupSmall", "sizeLarge"]));
    tab.rpc("select", json!({ "target": "Cup", "value": "Huge" })).fails("not_found").has("Medium");
    tab.logged(&[]);
}

#[test]
fn an_editor_in_a_row_keeps_its_ref_as_it_is_written_in() {
    let tab = Tab::new("<ul><li>[ ]<div id=cell contenteditable style='min-height: 2em'></div><li>Other</ul>");
    let filled = tab.fill("#cell", "first words").text;
    let cell = filled.split_whitespace().skip_while(|word| *word != "filled").nth(1).unwrap();
    tab.fill(cell, "other words");
    tab.holds("cell.innerText", json!("other words"));
    // The row itself still counts.
    tab.page.eval("cell.previousSibling.data = 'Another record'");
    tab.rpc("fill", json!({ "target": cell, "value": "lost" })).fails("stale_ref");
}

#[test]
fn fill_submits_only_what_the_page_took() {
    let tab = Tab::new(
        r#"<form onsubmit="log.push([user.value, city.value].join()); this.after('Sent'); return false">
        <input id=user value=old><input id=city maxlength=4><button hidden></button></form>"#,
    );
    tab.ok("fill", json!({ "target": "#user", "value": "Ada", "enter": true })).has("pressed Enter").has("Sent");
    tab.logged(&["Ada,"]);
    let both = |city| {
        let fields = json!([{ "target": "#user", "value": "Bo" }, { "target": "#city", "value": city }]);
        tab.rpc("fill", json!({ "fields": fields, "enter": true }))
    };
    both("Oslo").has("pressed Enter");
    tab.logged(&["Bo,Oslo"]);
    both("Tromsø").fails("value_rejected");
    tab.logged(&[]);
}
