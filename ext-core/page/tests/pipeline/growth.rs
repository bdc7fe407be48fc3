//! Work grows no faster than the page. Allocation is counted, which a busy machine cannot skew.

use std::thread;

use tablatch_page::{
    Facts, Tree, find, layout,
    outline::{self, Options},
    prose::{self, Part},
    target::Named,
};

use crate::facts;

fn read_in_every_way(documents: &[Facts]) -> usize {
    let tree = Tree::new(documents);
    let lines = outline::lines(&tree, Options::default());
    layout::window(&lines);
    assert!(find::find(&tree, Some("item"), None).is_ok());
    tree.search(&Named { name: Some("Open".into()), within: Some("Item".into()), ..Named::default() });
    prose::markdown(&tree, Part::main(&tree), "");
    prose::html(&tree, Part::main(&tree));
    lines.len()
}

#[test]
fn ten_times_the_page_takes_about_ten_times_the_memory() {
    let cost = |elements: usize| {
        let documents = [facts(&format!(
            "\nul{}",
            "\n  li\n    input|@type=checkbox\n    b\n      \"Item\n    button\n      \"Open".repeat(elements / 4)
        ))];
        allocation_counter::measure(|| assert!(read_in_every_way(&documents) >= elements / 2))
    };
    let (small, large) = (cost(20_000), cost(200_000));
    // Lists double as they grow, so the ratio is not exact.
    assert!(
        large.bytes_max < small.bytes_max * 16 && large.count_total < small.count_total * 11,
        "{small:?} {large:?}"
    );
}

#[test]
fn depth_needs_no_stack() {
    let tags = ["div", "nav", "ul", "li", "a", "table", "tr", "td", "blockquote"].iter().cycle();
    let mut records: String = tags
        .take(5_000)
        .enumerate()
        .map(|(depth, tag)| format!("{depth}\x7f{tag}\x7f1\x7f0\x7f{}\x7f1\x7fhref\x08/\x0c", depth + 1))
        .collect();
    records += "5000\x7f\x7f0\x7f0\x7fItem";
    let read = move || read_in_every_way(&[Facts { facts: records, ..Facts::default() }]);
    assert!(thread::Builder::new().stack_size(128 * 1024).spawn(read).unwrap().join().unwrap() > 0);
}
