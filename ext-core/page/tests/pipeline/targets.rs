use tablatch_page::{
    Tree,
    target::{Named, Target, parse},
};

use crate::facts;

fn named(role: Option<&'static str>, name: Option<&str>, within: Option<&str>) -> Target {
    Target::Named(Named { role, name: name.map(Into::into), cut: false, within: within.map(Into::into) })
}

#[test]
fn targets_are_taken_as_people_write_them() {
    let save = named(Some("button"), Some("Save"), None);
    for (text, target) in [
        (" e5 ", Target::Ref(5)),
        (r#"e5 button "Save" disabled"#, Target::Ref(5)),
        ("120, 340.5", Target::Point(120.0, 340.5)),
        (r#"button "Save""#, save.clone()),
        ("Button 'Save' disabled", save.clone()),
        ("button “Save”", save),
        (r#""a \"b\"""#, named(None, Some("a \"b\""), None)),
        (r#"checkbox in "Milk""#, named(Some("checkbox"), None, Some("Milk"))),
        (r#"link "Edit" in row "Ada""#, named(Some("link"), Some("Edit"), Some("Ada"))),
        ("Don't save", named(None, Some("Don't save"), None)),
        (r#"input[name="user[email]"]"#, Target::Selector(r#"input[name="user[email]"]"#.into())),
    ] {
        assert_eq!(parse(text).unwrap(), target, "{text}");
    }
    for bad in
        ["", r#"buton "Save""#, r#"button "Save"#, r#"button:has-text("Save")"#, r#":is(url([a="),[value^=a],"])"#]
    {
        assert!(parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_row_without_the_control_never_lends_another_rows() {
    let documents = [facts(
        "\nul\n  li\n    \"Ada\n    button\n      \"Delete\n  li\n    \"Ada Smith\n    button\n      \"Delete\n  li\n    \"Bob",
    )];
    let tree = Tree::new(&documents);
    let found = |within: &str| {
        let Target::Named(named) = named(Some("button"), Some("Delete"), Some(within)) else { unreachable!() };
        tree.search(&named).found.into_iter().map(|at| tree.handle(at).unwrap().node).collect::<Vec<_>>()
    };
    assert_eq!((found("ada"), found("Smith"), found("Bob"), found("Ad")), (vec![4], vec![8], vec![], vec![]));
}

#[test]
fn a_wordless_button_does_not_take_a_click_meant_for_the_text_beside_it() {
    let documents = [facts("\ndiv\n  p\n    \"Invoice 7\n  button")];
    let tree = Tree::new(&documents);
    let found = |role| {
        let Target::Named(named) = named(role, Some("Invoice 7"), None) else { unreachable!() };
        tree.search(&named).found.into_iter().map(|at| tree.handle(at).unwrap().node).collect::<Vec<_>>()
    };
    assert_eq!((found(None), found(Some("button"))), (vec![2, 4], vec![4]));
}
