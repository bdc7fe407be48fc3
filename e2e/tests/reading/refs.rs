//! Targets, and how long a ref lives.

use tablatch_e2e::json;

use crate::Tab;

#[test]
fn every_form_of_target_finds_the_same_element() {
    let tab = Tab::with(
        "<div><div><b>Invoice 7</b> <button id=seven><i>Delete</i></button></div><div><b>Invoice 70</b> <button>Delete</button></div><div><b>Invoice 8</b></div></div>
         <button>Save all</button>",
    );
    let seven = tab.snapshot().ref_of("Delete");
    let point = tab.page.eval("(b => `${b.x + b.width / 2},${b.y + b.height / 2}`)(seven.getBoundingClientRect())");
    for target in [
        &seven,
        "#seven",
        r#"button "Delete" in "Invoice 7""#,
        r#""delete" in 'invoice 7'"#,
        r#"Delete in "Invoice 7""#,
        point.as_str().unwrap(),
    ] {
        tab.target(target).has(&format!("{seven} button"));
    }
    tab.target("Save all").has(r#"button "Save all""#);
    tab.target("Delete").fails("ambiguous").has(&format!(r#"{seven} button "Delete" in "Invoice 7"#));
    tab.target("button").fails("ambiguous").has("3 elements");
    tab.target(r#"button "Save""#).fails("not_found").has(r#"button "Save all""#);
    tab.target(r#"button "Delete" in "Invoice 8""#).fails("not_found");
    tab.target("#a >").fails("bad_request");
    tab.target("9999,9999").fails("not_found");
    tab.target("e99999999").fails("stale_ref");
}

#[test]
fn a_ref_dies_with_its_meaning_and_not_with_a_state() {
    let tab = Tab::with(
        "<ul><li><span id=a>Apples</span> <span id=count>1</span> <button>More</button><li><span>Pears</span> <span>1</span> <button>More</button></ul>
         <div><div class=row><span id=order>Order 1</span><button>Cancel</button></div><div class=row><span>Order 2</span><button>Cancel</button></div></div>
         <p><button id=step>Next</button></p><input id=field aria-label=Note><a id=link href=/>Cart (1)</a>",
    );
    let snapshot = tab.snapshot();
    let [more, cancel, next, field, cart] =
        ["More", "Cancel", "Next", "Note", "Cart"].map(|name| snapshot.ref_of(name));
    tab.page.eval("count.textContent = 2; field.value = 'x'; step.disabled = true; link.textContent = 'Cart (2)'");
    for alive in [&more, &cancel, &next, &field, &cart] {
        tab.target(alive).has(&format!("{alive} "));
    }
    tab.page
        .eval("a.textContent = 'Plums'; order.textContent = 'Order 3'; step.textContent = 'Buy now'; field.remove()");
    for dead in [&more, &cancel, &next, &field] {
        tab.target(dead).fails("stale_ref");
    }
    assert_ne!(tab.snapshot().ref_of("Cancel"), cancel);
    tab.ok("navigate", json!({ "url": "reload" }));
    tab.target(&cart).fails("stale_ref");
}

#[test]
fn an_action_on_a_long_page_shows_changes_far_from_it() {
    let tab = Tab::with(&format!(
        "<button onclick=\"count.textContent = '1 in cart'; note.hidden = false\">Add</button><a href=#end>Down</a>{}
         <footer id=end><p id=count>0 in cart</p><div id=note hidden><p>Ships today</p></div><p>Small print</p></footer>",
        "<p>Filler</p>".repeat(2000)
    ));
    let added = tab.ok("click", json!({ "target": "Add" }));
    assert_eq!(crate::content(&added), "+ \"1 in cart\"\n+ \"Ships today\"\n");
    tab.ok("click", json!({ "target": "Down" })).has("the page scrolled to y=").lacks("Filler");
}
