//! The lines of groups, rows and long fields.

use super::{Builder, Kind, LAST_RESORT, Line, ROW_BYTES, run};
use crate::{
    clip,
    item::VALUE_CHARS,
    mask, name, quote, role,
    tree::trait_bit::{CONTROL, HOLDS_CONTROL, HOLDS_STRUCTURE, HOLDS_TEXT},
};

const OPTIONS_A_LINE: usize = 12;

impl Builder<'_> {
    pub(super) fn group(&self, at: usize, scrolls: bool) -> Option<Line> {
        let node = &self.tree.nodes[at];
        if matches!(node.role, "listitem" | "article") && !scrolls {
            return self.tree.is(at, HOLDS_CONTROL).then(|| self.line(at, Kind::Group, node.role.to_owned()));
        }
        let mut item = self.tree.item(at);
        if node.role == "frame" && node.end == at + 1 {
            item.line += " not readable";
        }
        let has_ref = scrolls
            || role::is_table(node.role)
            || role::is_dialog(node.role)
            || matches!(node.role, "frame" | "listbox" | "canvas" | "video" | "audio");
        let says_nothing = item.name.is_empty() && matches!(node.role, "form" | "region" | "group");
        let line = self.item_line(at, Kind::Group, &item);
        (has_ref || !says_nothing).then_some(Line { handle: line.handle.filter(|_| has_ref), ..line })
    }

    /// A row of data is one line of cells, with its controls under it. Returns whether it is one.
    pub(super) fn row(&self, at: usize) -> (Option<Line>, bool) {
        let tree = self.tree;
        let cells = crate::table::cells(tree, at);
        let is_data = !tree.is(at, HOLDS_STRUCTURE)
            && tree.seen(at).len() <= ROW_BYTES
            && cells.iter().map(|&cell| tree.seen(cell).len() + 1).sum::<usize>() >= tree.seen(at).len();
        let mut text = String::from("row");
        if is_data {
            let mut texts: Vec<_> = cells.iter().map(|&cell| self.cell_text(cell)).collect();
            while texts.pop_if(|text| text.is_empty()).is_some() {}
            for cell in &texts {
                text.extend([" ", &quote(cell, 2 * ROW_BYTES)]);
            }
        }
        if tree.nodes[at].is("aria-selected") {
            text += " selected";
        }
        let line = match (tree.is_control(at), text == "row") {
            (true, _) => Line { handle: tree.nodes[at].handle(), ..self.line(at, Kind::Control, text) },
            (false, true) => self.line(at, Kind::Group, text),
            (false, false) => self.line(at, Kind::Text, text),
        };
        let wanted = !self.options.controls || tree.is(at, CONTROL | HOLDS_CONTROL);
        (wanted.then_some(line), is_data)
    }

    /// A cell that holds nothing but buttons or fields is blank: they have lines of their own.
    fn cell_text(&self, cell: usize) -> String {
        let tree = self.tree;
        let has_link = || tree.nodes[tree.span(cell)].iter().any(|node| node.role == "link");
        if !tree.is(cell, CONTROL) && (tree.is(cell, HOLDS_TEXT) || has_link()) {
            return tree.seen(cell).to_owned();
        }
        if tree.is(cell, CONTROL | HOLDS_CONTROL) { String::new() } else { crate::table::picture(tree, cell) }
    }

    /// A select's options, or a value too long for its field's line.
    pub(super) fn field_content(&mut self, at: usize) {
        let node = &self.tree.nodes[at];
        let options = node.attributes().filter(|(name, _)| matches!(*name, "@option" | "@chosen"));
        let options: Vec<_> = options.map(|(_, label)| quote(&mask::addresses(label), VALUE_CHARS)).collect();
        let mut texts: Vec<_> =
            options.chunks(OPTIONS_A_LINE).map(|some| format!("options {}", some.join(" "))).collect();
        if let Some(value) = name::value(node).filter(|value| clip(value, VALUE_CHARS).len() < value.len()) {
            texts.extend(run::quoted_pieces(&mask::addresses(value)));
        }
        for (count, text) in texts.into_iter().enumerate() {
            // Long lists are the first thing to leave out.
            let away = if count == 0 { node.away } else { node.away.abs() + LAST_RESORT };
            self.push(Line { away, ..self.line(at, Kind::Text, text) });
        }
    }
}
