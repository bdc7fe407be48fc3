//! Text and links that flow together, as in a paragraph.

use super::{Line, Options};
use crate::{
    Tree,
    facts::{Node, flag},
    quote,
    words::{pieces, push_collapsed},
};

/// Longer text goes on in another line, so that any line fits in any reply.
const LINE_BYTES: usize = 1_200;
/// About how many bytes of a link's text cost as many tokens as one more line does.
const BYTES_A_LINE_COSTS: usize = 14;

#[derive(Default)]
pub(super) struct Run {
    /// The whole text, that of the links included.
    text: String,
    /// Where the text starts, and how near its nearest part is.
    start: Option<Line>,
    /// Each link, and where its own text is.
    links: Vec<(Line, std::ops::Range<usize>)>,
    preformatted: bool,
}

impl Run {
    pub fn add_text(&mut self, line: Line, node: &Node) {
        if node.has(flag::PRE) {
            self.text.push_str(&node.text);
            self.preformatted = true;
        } else {
            push_collapsed(&mut self.text, &node.text);
        }
        if !node.text.trim().is_empty() {
            let away = line.away;
            let start = self.start.get_or_insert(line);
            start.away = if away.abs() < start.away.abs() { away } else { start.away };
        }
    }

    pub fn add_link(&mut self, line: Line, tree: &Tree, at: usize) {
        let from = self.text.len();
        push_collapsed(&mut self.text, &tree.text[tree.starts[at]..tree.starts[tree.nodes[at].end]]);
        self.links.push((line, from..self.text.len()));
    }

    /// Takes a line break, if the text is of the kind that keeps them.
    pub fn break_line(&mut self) -> bool {
        self.text.extend(self.preformatted.then_some('\n'));
        self.preformatted
    }

    pub fn is_full(&self) -> bool {
        self.text.len() > LINE_BYTES * 3 / 4
            && (self.text.ends_with('\n') || (!self.preformatted && self.text.ends_with(' ')))
    }

    /// The text in pieces between its links, or else whole with the links after it: whichever is shorter.
    pub fn into_lines(self, options: Options) -> Vec<Line> {
        let Some(start) = self.start else {
            return self.links.into_iter().map(|(link, _)| link).collect();
        };
        let text_lines = |text: &str| quoted_pieces(text).into_iter().map(|text| Line { text, ..start.clone() });
        let is_separator = |text: &str| text.chars().all(|c| c.is_whitespace() || "|·•,/.".contains(c));
        let mut between = Vec::new();
        let mut from = 0;
        for range in self.links.iter().map(|(_, range)| range).chain([&(self.text.len()..0)]) {
            between
                .push(Some(&self.text[from..range.start]).filter(|text| self.links.is_empty() || !is_separator(text)));
            from = range.end;
        }
        let count = between.iter().flatten().count();
        let linked: usize = self.links.iter().map(|(_, range)| range.len()).sum();
        if count > 0 && (options.sentences || linked <= (count - 1) * BYTES_A_LINE_COSTS) {
            return text_lines(&self.text).chain(self.links.into_iter().map(|(link, _)| link)).collect();
        }
        let mut links = self.links.into_iter().map(|(link, _)| link);
        between.into_iter().flat_map(|text| text_lines(text.unwrap_or_default()).chain(links.next())).collect()
    }
}

pub(super) fn quoted_pieces(text: &str) -> Vec<String> {
    pieces(text.trim(), LINE_BYTES).map(|piece| quote(piece.trim_end(), usize::MAX)).collect()
}
