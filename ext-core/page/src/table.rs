//! A table or grid as CSV or JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    Tree, item, mask, name, role,
    tree::trait_bit::{HOLDS_CONTROL, HOLDS_STRUCTURE, HOLDS_TEXT},
};

/// The most columns in a row, and the most cells that spans may add to a table.
const MOST_COLUMNS: usize = 1_000;
const MOST_SPANNED: usize = 1_000_000;

/// The nearest descendants of `at` with a wanted role.
fn nearest(tree: &Tree, at: usize, wanted: fn(&str) -> bool) -> Vec<usize> {
    let mut found = Vec::new();
    let mut next = at + 1;
    while next < tree.nodes[at].end {
        let node = &tree.nodes[next];
        let is_wanted = wanted(node.role);
        if is_wanted && (node.is_seen() || tree.is(next, HOLDS_TEXT | HOLDS_CONTROL)) {
            found.push(next);
        }
        next = if is_wanted { node.end } else { next + 1 };
    }
    found
}

pub(crate) fn cells(tree: &Tree, row: usize) -> Vec<usize> {
    nearest(tree, row, role::is_cell)
}

/// Whether a table holds data, and does not merely lay out headings, lists and other tables.
pub(crate) fn is_data(tree: &Tree, at: usize) -> bool {
    let rows = nearest(tree, at, |role| role == "row");
    rows.iter().all(|&row| !tree.is(row, HOLDS_STRUCTURE))
        || rows.first().is_some_and(|&row| cells(tree, row).iter().any(|&cell| tree.nodes[cell].role == "columnheader"))
}

pub(crate) fn spans_rows(tree: &Tree, at: usize) -> bool {
    tree.nodes[tree.span(at)].iter().any(|node| node.numbers::<u32>("rowspan").any(|rows| rows > 1))
}

/// The tables that `root` stands for: itself, or those inside it.
pub fn tables(tree: &Tree, root: usize) -> Vec<usize> {
    let is_table = |at: &usize| role::is_table(tree.nodes[*at].role);
    if is_table(&root) {
        return vec![root];
    }
    // A table that holds another only lays the page out.
    let all: Vec<_> = tree.span(root).filter(is_table).filter(|&at| !tree.seen(at).is_empty()).collect();
    let holds_next = |index: usize| all.get(index + 1).is_some_and(|next| tree.span(all[index]).contains(next));
    (0..all.len()).filter(|&index| !holds_next(index)).map(|index| all[index]).collect()
}

/// What the pictures in a cell say, as with a tick.
pub(crate) fn picture(tree: &Tree, cell: usize) -> String {
    let pictures = tree.span(cell).filter(|&at| tree.nodes[at].role == "img" && tree.nodes[at].is_seen());
    pictures.take(5).map(|at| tree.item(at).name).collect::<Vec<_>>().join(" ")
}

/// What a person reads in a field.
pub(crate) fn field_text(tree: &Tree, at: usize) -> Option<String> {
    let node = &tree.nodes[at];
    if !node.is_field() || !tree.is_control(at) {
        return None;
    }
    match node.role {
        "checkbox" | "radio" | "switch" => Some(if node.get("@checked").is_some() { "[x]" } else { "[ ]" }.to_owned()),
        _ => item::describe_secret(node)
            .map(|secret| format!("[{secret}]"))
            .or_else(|| Some(mask::addresses(name::value(node)?).into_owned())),
    }
}

pub struct Table {
    /// Every row has a cell for each column: a spanning cell is repeated.
    pub(crate) rows: Vec<Vec<String>>,
    /// How many of the first rows are headings.
    heads: usize,
}

impl Table {
    pub fn new(tree: &Tree, at: usize) -> Self {
        let mut table = Self { rows: Vec::new(), heads: 0 };
        // For each column, how many more rows the cell above covers.
        let mut covered: Vec<usize> = Vec::new();
        let mut spare = MOST_SPANNED;
        for row in nearest(tree, at, |role| role == "row") {
            let cells = cells(tree, row);
            let is_head = |&cell: &usize| tree.nodes[cell].role == "columnheader" || tree.seen(cell).is_empty();
            if table.heads == table.rows.len() && cells.iter().all(is_head) && !tree.seen(row).is_empty() {
                table.heads += 1;
            }
            let mut texts = Vec::new();
            let mut cells = cells.into_iter();
            while texts.len() < MOST_COLUMNS {
                if let Some(left) = covered.get_mut(texts.len()).filter(|left| **left > 0) {
                    *left -= 1;
                    let above = table.rows.last().and_then(|above: &Vec<String>| above.get(texts.len()));
                    texts.push(repeat(above.map_or("", |text| text), &mut spare));
                    continue;
                }
                let Some(cell) = cells.next() else { break };
                let span = |name: &str| {
                    let node = &tree.nodes[cell];
                    let span = node.numbers(name).chain(node.numbers(&format!("aria-{name}"))).next();
                    span.filter(|_| spare > 0).unwrap_or(1usize).clamp(1, MOST_COLUMNS)
                };
                let (across, down) = (span("colspan"), span("rowspan"));
                let (start, text) = (texts.len(), cell_text(tree, cell));
                texts.push(text.clone());
                texts.extend((1..across).map(|_| repeat(&text, &mut spare)));
                covered.resize(covered.len().max(texts.len()), 0);
                covered[start..texts.len()].fill(down - 1);
            }
            table.rows.push(texts);
        }
        for row in &mut table.rows {
            let missing = covered.len().saturating_sub(row.len()).min(spare);
            spare -= missing;
            row.resize(row.len() + missing, String::new());
        }
        table
    }

    pub fn csv(&self) -> String {
        self.rows.iter().map(|row| row.iter().map(|cell| csv_cell(cell)).collect::<Vec<_>>().join(",") + "\n").collect()
    }

    /// An array of objects if the table has headings, and otherwise of arrays; a row a line.
    pub fn json(&self) -> String {
        let (heads, body) = self.rows.split_at(self.heads);
        let mut taken = BTreeSet::new();
        let keys: Vec<_> = (0..heads.first().map_or(0, Vec::len))
            .map(|column| {
                let mut parts: Vec<_> = heads
                    .iter()
                    .filter_map(|row| row.get(column))
                    .map(|text| crate::clip(text, 200))
                    .filter(|text| !text.is_empty())
                    .collect();
                parts.dedup();
                let mut key = parts.join(" ");
                while key.is_empty() || !taken.insert(key.clone()) {
                    key = format!("{} {}", if key.is_empty() { "column" } else { &key }, column + 1);
                }
                Value::from(key).to_string()
            })
            .collect();
        let rows = body.iter().map(|row| {
            let cells = row.iter().map(|cell| Value::from(&**cell).to_string());
            match keys.is_empty() {
                true => format!("[{}]", cells.collect::<Vec<_>>().join(",")),
                false => format!(
                    "{{{}}}",
                    keys.iter().zip(cells).map(|(key, cell)| format!("{key}:{cell}")).collect::<Vec<_>>().join(",")
                ),
            }
        });
        format!("[\n{}\n]\n", rows.collect::<Vec<_>>().join(",\n"))
    }
}

/// A copy of a spanning cell, while there is room for copies.
fn repeat(text: &str, spare: &mut usize) -> String {
    *spare = spare.saturating_sub(1 + text.len() / 16);
    if *spare > 0 { text.to_owned() } else { String::new() }
}

fn cell_text(tree: &Tree, cell: usize) -> String {
    let fields = tree.span(cell).filter_map(|at| field_text(tree, at));
    let seen = Some(tree.seen(cell).to_owned()).filter(|text| !text.is_empty());
    let text = seen.into_iter().chain(fields).collect::<Vec<_>>().join(" ");
    if text.is_empty() { picture(tree, cell) } else { text }
}

/// A spreadsheet runs a cell that starts like a formula, even in quotes; an apostrophe keeps it text.
fn csv_cell(text: &str) -> String {
    let start = text.trim_start();
    let is_number =
        start.get(1..).is_some_and(|digits| digits.chars().all(|c| c.is_ascii_digit() || ".,%$€£ ".contains(c)));
    let is_formula =
        start.starts_with(['=', '@', '＝', '＋', '－', '＠']) || (start.starts_with(['+', '-']) && !is_number);
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    if text.contains([',', '"', '\n', '\r', ';', '\t']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
