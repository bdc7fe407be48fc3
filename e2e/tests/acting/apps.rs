//! Real frameworks, components and editors. Each test asks the app for its own state.

use tablatch_e2e::{Response, json};

use crate::{RIG, Tab};

fn app(name: &str) -> Tab {
    Tab::at(&RIG, "shop", &format!("/acting/{name}.html"))
}

#[test]
fn a_to_do_app_takes_one_batch() {
    let tab = app("todo");
    let add =
        |text| json!({ "method": "type", "params": { "target": "input[placeholder]", "text": text, "enter": true } });
    let tick = json!({ "method": "click", "params": { "target": r#"checkbox in "eggs""#, "checked": true } });
    tab.ok("batch", json!({ "steps": [add("milk"), add("eggs"), add("tea"), tick] })).has("2 left");
    tab.holds("state.map((todo) => todo.title + todo.done).join()", json!("milkfalse,eggstrue,teafalse"));
}

#[test]
fn a_react_form_takes_every_kind_of_value() {
    let tab = app("react");
    let fields = json!({
        "Name": "Zoë 山田 👩‍💻", "Notes": "one\ntwo", "Born": "1990-02-28", "Level": 7, "Age": 41, "Land": "Niger",
        "Phone": "5551234567", "News": true, "Size l": true,
    });
    tab.ok("fill", json!({ "fields": fields })).has(r#"the page made it "(555) 123-4567""#);
    tab.holds(
        "state",
        json!({
            "name": "Zoë 山田 👩‍💻", "notes": "one\ntwo", "born": "1990-02-28", "level": "7", "age": "41", "land": "ne",
            "phone": "(555) 123-4567", "code": "", "digits": "", "news": true, "size": "l", "query": "",
        }),
    );
    tab.fill("Name", "");
    tab.holds("state.name", json!(""));

    for (target, value, words) in [
        ("Short", "abcdef", r#"4 characters at most, and now holds "abcd""#),
        ("Digits", "a1b2", r#"now holds "12""#),
        ("Born", "28/02/1991", "2024-12-31"),
        ("Level", "11", "left as it was"),
        ("Age", "many", "takes a number"),
    ] {
        tab.rpc("fill", json!({ "target": target, "value": value })).fails("value_rejected").has(words);
    }
    tab.holds("[state.born, state.level, state.age]", json!(["1990-02-28", "7", "41"]));

    RIG.site.route("/search", Response::new("text/plain", "three results").delay(200));
    tab.fill("Query", "tea").has("three results");
    tab.fill("Name", "a\nb\n");
    tab.ok("type", json!({ "target": "Name", "text": "\nc" }));
    tab.holds("[state.name, window.submitted]", json!(["a b c", null]));
}

#[test]
fn a_vue_form_takes_every_kind_of_value() {
    let tab = app("vue");
    let fields = json!([
        { "target": "Name", "value": "Ada" }, { "target": "Notes", "value": "a\r\nb" },
        { "target": "Born", "value": "1815-12-10" }, { "target": "Age", "value": 36 }, { "target": "News", "value": "yes" },
    ]);
    tab.ok("fill", json!({ "fields": fields }));
    tab.ok("select", json!({ "target": "Lands", "value": ["chad", "Togo"] }));
    tab.holds(
        "JSON.parse(JSON.stringify(state))",
        json!({
            "name": "Ada", "notes": "a\nb", "born": "1815-12-10", "age": 36, "lands": ["Chad", "Togo"], "news": true,
        }),
    );
}

#[test]
fn react_aria_components_work() {
    let tab = app("widgets");
    tab.ok("fill", json!({ "target": r#"combobox "Animal""#, "value": "cat", "pick": "Caterpillar" }));
    tab.holds("state.animal", json!("Caterpillar"));
    tab.ok("select", json!({ "target": r#"combobox "Animal""#, "value": "Dog" }));
    tab.ok("select", json!({ "target": "#fruit", "value": "Plum" })).has("selected");

    let archive = tab.click(r#"button "Actions""#).ref_of("Archive");
    tab.click(&archive);

    tab.ok("type", json!({ "target": "[data-type=month]", "text": "03152031" }));
    tab.holds("state.date", json!("2031-03-15"));
    let day = tab.click("#calendar").ref_of("March 20, 2031");
    tab.click(&day);

    tab.fill(r#"switch "Wi-Fi""#, "on");
    tab.ok("drag", json!({ "target": "[data-part=thumb]", "by": "100,0" }));
    tab.holds(
        "state",
        json!({
            "animal": "Dog", "fruit": "Plum", "action": "archive", "date": "2031-03-20", "wifi": "true", "volume": "50",
        }),
    );
}

#[test]
fn editors_hold_the_exact_text() {
    let tab = app("editors");
    let mut code = "function f(a) {\n  if (a[0]) {\n\treturn \"é <b> 你\";\n\n}}  // (\n".repeat(30);
    code.push_str("end");
    for editor in ["prosemirror", "codemirror", "monaco", "ace"] {
        let (target, model) = (format!("#{editor}"), format!("models.{editor}()"));
        tab.fill(&target, &code).lacks("the page made it");
        tab.holds(&model, json!(code));
        tab.fill(&target, "f(x");
        tab.ok("type", json!({ "target": target, "text": " y" }));
        tab.ok("type", json!({ "text": ") {\n  z" }));
        tab.holds(&model, json!("f(x y) {\n  z"));
        tab.fill(&target, "");
        tab.holds(&model, json!(""));
    }
    tab.holds("window.submitted", json!(null));
}

#[test]
fn a_sortable_list_drops_where_asked() {
    let tab = app("sortable");
    for list in ["native", "pointer"] {
        let drag = |from, to, position| {
            tab.ok(
                "drag",
                json!({ "target": format!("#{list}-{from}"), "to": format!("#{list}-{to}"), "position": position }),
            );
        };
        drag("a", "c", "after");
        tab.holds(&format!("state.{list}"), json!("bcad"));
        drag("d", "b", "before");
        tab.holds(&format!("state.{list}"), json!("dbca"));
    }
}
