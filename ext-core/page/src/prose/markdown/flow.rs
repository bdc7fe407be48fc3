//! Spaces, line breaks, margins and escapes around the text.

use super::Writer;
use crate::words::push_collapsed;

/// Lists and quotes nested deeper than this many bytes of margin get no more.
const MOST_MARGIN: usize = 40;

impl Writer<'_> {
    pub(super) fn part(&mut self, breaks: usize) {
        if self.inline > 0 {
            self.space |= breaks > 0;
        } else if self.bullet.is_empty() || self.breaks == 0 {
            self.breaks = self.breaks.max(if self.lists.is_empty() { breaks } else { breaks.min(1) });
        }
    }

    pub(super) fn put(&mut self, text: &str) {
        if self.breaks > 0 || self.out.is_empty() {
            self.out.extend(std::iter::repeat_n('\n', if self.out.is_empty() { 0 } else { self.breaks }));
            self.out.extend([&self.margin[..self.margin.len().saturating_sub(self.bullet.len())], &self.bullet]);
        } else if self.space && !self.out.ends_with([' ', '\t']) {
            self.out.push(' ');
        }
        self.out.extend([&self.opening, text]);
        (self.breaks, self.space) = (0, false);
        self.bullet.clear();
        self.opening.clear();
    }

    pub(super) fn text(&mut self, text: &str, preformatted: bool) {
        for (count, line) in text.split(|c| c == '\n' && preformatted).enumerate() {
            if count > 0 {
                self.part((self.breaks + 1).min(2));
            }
            self.space |= line.starts_with(char::is_whitespace);
            let mut words = String::new();
            if preformatted && self.inline == 0 {
                words += line.trim_end();
            } else {
                push_collapsed(&mut words, line.trim_end());
            }
            if !words.is_empty() {
                let escaped = if self.marks { self.escape(&words) } else { words };
                self.put(&escaped);
            }
            self.space |= line.ends_with(char::is_whitespace);
        }
    }

    /// Escapes only what would make a link, markup or a block out of the page's text.
    pub(super) fn escape(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        let starts_line = self.breaks > 0 || self.out.is_empty();
        for (at, c) in text.char_indices() {
            let rest = &text[at + c.len_utf8()..];
            let is_mark = match c {
                '|' => self.table.is_some(),
                _ if self.code > 0 => false,
                '`' => true,
                // Three in a row are a mask.
                '*' => !rest.starts_with([' ', '*']) && !text[..at].ends_with('*'),
                '<' => rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/'),
                ']' => rest.starts_with('('),
                '#' | '>' => at == 0 && starts_line && (c == '>' || rest.starts_with([' ', '#'])),
                _ => false,
            };
            out.extend(is_mark.then_some('\\').into_iter().chain([c]));
        }
        out
    }

    pub(super) fn wrap(&mut self, opening: &str, closing: &str) -> (usize, String) {
        if !self.marks || self.code > 0 {
            return (0, String::new());
        }
        self.opening += opening;
        (opening.len(), closing.to_owned())
    }

    pub(super) fn indent(&mut self, by: &str) -> usize {
        let by = if self.margin.len() < MOST_MARGIN { by } else { "" };
        self.margin += by;
        by.len()
    }
}
