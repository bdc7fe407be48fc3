use insta::assert_snapshot;
use tablatch_page::{
    Facts, Tree, diff, find,
    layout::{self, Size},
    outline::{self, Options},
};

use crate::{facts, lines, print};

const LIST: &str = r#"
main
  ul
    li
      input|@type=checkbox|@after=✔
      "Buy milk"
      button|class=btn-remove
    li
      a|href=/all
        "All"
      " | "
      a|href=/done
        "Done"
  p
    "Read the "
    a|href=/terms
      "terms"
    " before you go on."
  p
    "1 item left"
"#;

#[test]
fn wrappers_and_repeated_names_are_pruned() {
    assert_snapshot!(print(&lines(LIST)), @r#"
    main
     listitem
      e4 checkbox "Buy milk"
      e6 button "remove"
     e8 link "All"
     e11 link "Done"
     "Read the terms before you go on."
     e15 link "terms"
     "1 item left"
    "#);
}

#[test]
fn a_frame_goes_into_its_element_or_is_a_placeholder() {
    let inner = Facts { owner: Some((0, 1)), ..facts("\nbutton\n  \"Pay") };
    let documents = [facts("\niframe|title=Checkout\niframe|title=Advert"), inner];
    assert_snapshot!(print(&outline::lines(&Tree::new(&documents), Options::default())), @r#"
    e1 frame "Checkout"
     e1 button "Pay"
    e2 frame "Advert" not readable
    "#);
}

#[test]
fn a_modal_and_its_popup_come_first() {
    let page = "\nbutton\n  \"Back\ndiv|role=dialog|aria-modal=true\n  \"Sure?\ndiv|role=listbox|flags=129\n  div|role=option\n    \"Yes";
    assert_snapshot!(print(&lines(page)), @r#"
    e3 dialog modal
     "Sure?"
    e5 listbox
     e6 option "Yes"
    behind the dialog:
    e1 button "Back"
    "#);
}

#[test]
fn a_diff_has_what_changed_and_no_more() {
    let after = LIST.replace("@type=checkbox", "@type=checkbox|@checked=true|@focused").replace("1 item", "0 items");
    let changes = |after: &str| diff::changes(&lines(LIST), &lines(after), |handle| handle.node.into()).join("\n");
    assert_snapshot!(changes(&after), @r#"
    - "1 item left"
    ~ e4 checkbox "Buy milk" checked
    + "0 items left"
    "#);
    assert_eq!(changes(&LIST.replace("/all", "/all|@focused")), "");
}

#[test]
fn find_gives_refs_and_context() {
    let documents = [facts(LIST)];
    let found = |text, role| print(&find::find(&Tree::new(&documents), text, role).unwrap().0);
    assert_snapshot!(found(Some("THE terms"), None) + &found(None, Some("button")), @r#"
    e13 text "Read the terms before you go on."
    e6 button "remove" in "Buy milk"
    "#);
}

#[test]
fn a_window_and_its_rest_hold_each_line_once() {
    let page: String =
        (0..2000).map(|n: i32| format!("\na|href=/|flags=1|away={}\n  \"行 {n}", (n - 900) * 20)).collect();
    let all = lines(&page);
    let window = layout::window(&all);
    let shown = print(&window.lines);
    assert!(shown.contains("行 900\"") && Size::of(&shown).tokens <= 2_500 && shown.chars().count() <= 8_000);
    assert_eq!(window.left_out, [true, false, true, false]);
    let both = shown + &print(&layout::rest(all.clone(), window.shown));
    let sorted = |text: &str| {
        let mut lines: Vec<_> = text.lines().filter(|line| *line != "…").map(str::to_owned).collect();
        lines.sort();
        lines
    };
    assert_eq!(sorted(&both), sorted(&print(&all)));
}
