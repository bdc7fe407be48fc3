//! From facts to text, without a browser.

mod fuzz;
mod growth;
mod snapshots;
mod targets;

use tablatch_page::{
    Facts, Tree, layout,
    outline::{self, Line, Options},
};

/// Facts from an outline with two spaces a level. A line is `"text`, or a tag with `|name=value`
/// attributes, where `flags`, `away` and `id` set those fields. An element's id is its line number.
fn facts(page: &str) -> Facts {
    let mut records = String::new();
    for (number, line) in page.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let rest = line.trim_start();
        let depth = (line.len() - rest.len()) / 2;
        if let Some(text) = rest.strip_prefix('"') {
            records += &format!("{depth}\x7f\x7f0\x7f0\x7f{}\x0c", text.trim_end_matches('"'));
            continue;
        }
        let mut parts = rest.split('|');
        let tag = parts.next().unwrap_or_default();
        let attributes: Vec<_> = parts.map(|part| part.split_once('=').unwrap_or((part, ""))).collect();
        let field = |name| attributes.iter().find(|(other, _)| *other == name).map(|(_, value)| (*value).to_owned());
        let is_block = !["a", "b", "span", "button", "input"].contains(&tag);
        let (flags, away) =
            (field("flags").unwrap_or(u8::from(is_block).to_string()), field("away").unwrap_or_default());
        records +=
            &format!("{depth}\x7f{tag}\x7f{flags}\x7f{away}\x7f{}\x7f1", field("id").unwrap_or(number.to_string()));
        records.extend(attributes.iter().map(|(name, value)| format!("\x7f{name}\x08{value}")));
        records.push('\x0c');
    }
    Facts { facts: records, complete: true, ..Facts::default() }
}

fn lines(page: &str) -> Vec<Line> {
    outline::lines(&Tree::new(&[facts(page)]), Options::default())
}

fn print(lines: &[Line]) -> String {
    layout::print(lines, |handle| handle.node.into())
}
