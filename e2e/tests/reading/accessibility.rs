//! Our roles and names against Chromium's own accessibility tree.

use tablatch_e2e::{Value, json};

use crate::Tab;

const PAGES: &[&str] = &[
    "/reading/controls.html",
    "/reading/mui.html",
    "/reading/radix.html",
    "/reading/shoelace.html",
    "/reading/bootstrap.html",
    "/rust/book/ch08-01-vectors.html",
    "/rust/std/cell/struct.OnceCell.html",
];

/// The ARIA role for one of Chromium's, if it is a control's.
fn control_role(role: &str) -> Option<&str> {
    match role {
        "DisclosureTriangle" | "DisclosureTriangleGrouped" => Some("button"),
        "Date" | "DateTime" | "InputTime" | "ColorWell" => Some("textbox"),
        "link" | "button" | "checkbox" | "radio" | "switch" | "textbox" | "searchbox" | "combobox" | "spinbutton"
        | "slider" | "listbox" | "tab" | "menuitem" | "menuitemcheckbox" | "menuitemradio" | "treeitem" => Some(role),
        _ => None,
    }
}

/// Marks an element with a number if it is drawn on the page, and is not part of a native control.
const MARK: &str = "function (number) {
    const box = this.getBoundingClientRect();
    const inside = this.getRootNode().host?.localName === 'input';
    const drawn = box.width > 1 && box.height > 1 && box.right > 0 && (box.bottom > 0 || this.offsetTop > 0) && !inside;
    if (drawn) this.setAttribute('data-compared', number);
    return drawn;
}";

/// The browser's role and name for each visible control, which is marked with its place in the list.
fn browser_controls(tab: &Tab) -> Vec<(String, String)> {
    let tree = tab.page.cdp("Accessibility.getFullAXTree", json!({}));
    let mut controls = Vec::new();
    for node in tree["nodes"].as_array().unwrap() {
        let role = node["role"]["value"].as_str().and_then(control_role);
        let Some(role) = role.filter(|_| node["ignored"] == false && node["backendDOMNodeId"].is_number()) else {
            continue;
        };
        let element = tab.page.cdp("DOM.resolveNode", json!({ "backendNodeId": node["backendDOMNodeId"] }));
        let call = json!({ "objectId": element["object"]["objectId"], "functionDeclaration": MARK, "arguments": [{ "value": controls.len() }] });
        if tab.page.cdp("Runtime.callFunctionOn", call)["result"]["value"] == true {
            let name = node["name"]["value"].as_str().unwrap_or_default();
            controls
                .push((role.to_owned(), name.replace('\u{200b}', "").split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    }
    controls
}

fn is_permalink(tab: &Tab, number: usize) -> bool {
    tab.page.eval(&format!(
        "(link => link?.hash === '#' + link?.parentNode.id)(document.querySelector(`[data-compared='{number}']`))"
    )) == true
}

#[test]
fn roles_and_names_agree_with_the_browser() {
    let (mut compared, mut added, mut differences) = (0, 0, Vec::new());
    for path in PAGES {
        let tab = Tab::at(path);
        if path.starts_with("/reading/") {
            tab.ok("wait", json!({ "target": "Last control" }));
        }
        assert!(tab.snapshot().text.chars().count() <= 8_000, "{path}");
        let whole = tab.paged("snapshot", json!({ "all": true, "controls": true }));
        let controls = browser_controls(&tab);
        assert!(controls.len() > 10, "{path}");
        let (last, name) = whole.lines().rev().find_map(|line| line.trim().split_once(" \"")).unwrap();
        tab.ok("find", json!({ "text": name.split('"').next() })).has(last);
        for (number, (role, name)) in controls.iter().enumerate() {
            let reply = tab.target(&format!("[data-compared='{number}']"));
            let ours: &Value = &reply.data["refs"][0];
            let our_name = ours["name"].as_str().unwrap_or_default();
            // A heading's link to itself is left to `find`.
            let listed = whole.contains(&format!("{} {role}", ours["ref"].as_str().unwrap_or("none")))
                || (ours["role"] == "link" && is_permalink(&tab, number));
            // A long name is printed cut.
            let same = our_name == name || (name.chars().count() > 150 && name.starts_with(our_name));
            if listed && name.is_empty() && !same {
                added += 1;
                continue;
            }
            compared += 1;
            if !listed || !same {
                differences.push(format!("{path}: {role} {name:?} is {ours}, listed: {listed}"));
            }
        }
    }
    let report = format!(
        "{} of {compared} differ, and {added} have a name that we added\n{}",
        differences.len(),
        differences.join("\n")
    );
    println!("{report}");
    assert!(differences.len() * 50 <= compared);
}
