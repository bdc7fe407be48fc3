//! Prunes a tree to the lines of a snapshot.

mod line;
mod modal;
mod parts;
mod repeats;
mod run;

pub use line::{Kind, Line};
use repeats::{is_permalink, is_printed_caption, printed_labels, quoted_name};
use run::Run;

use crate::{
    Item, Tree,
    facts::{GAP, flag},
    quote, role,
    tree::trait_bit::{ARIA_HIDDEN, CONTROL, HOLDS_CONTROL, HOLDS_STRUCTURE, HOLDS_TEXT},
    words::has_words,
};

/// Deeper lines are indented no further.
const MOST_DEPTH: usize = 12;
/// A row with more text than this is layout, not data.
const ROW_BYTES: usize = 600;
/// Added to a line's distance, so that it is shown only if there is room to spare.
const LAST_RESORT: i32 = 2_000;
/// How many controls in a row may show on hover before they count as a menu.
const HOVER_CONTROLS: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The node to outline; by default the whole tree.
    pub root: usize,
    /// Leave text out.
    pub controls: bool,
    /// For searching: never split a sentence at its links, and save no line.
    pub sentences: bool,
}

/// An element that the walk is inside.
struct Open {
    end: usize,
    /// Its line, if it has one.
    line: Option<usize>,
    /// Whether a line already says its text.
    mute: bool,
    /// How many controls that are not links came before it.
    widgets: usize,
}

struct Builder<'t> {
    tree: &'t Tree<'t>,
    options: Options,
    /// Each with the line that it goes under, and `None` once it is dropped.
    lines: Vec<(Option<Line>, Option<usize>)>,
    under: Vec<usize>,
    open: Vec<Open>,
    run: Run,
    widgets: usize,
    /// The quoted name on the last line, which the next text need not repeat.
    last_name: String,
}

/// The lines of a snapshot in reading order, with a modal dialog first.
pub fn lines(tree: &Tree, options: Options) -> Vec<Line> {
    let labels = printed_labels(tree);
    let mut builder = Builder {
        tree,
        options,
        lines: Vec::new(),
        under: Vec::new(),
        open: Vec::new(),
        run: Run::default(),
        widgets: 0,
        last_name: String::new(),
    };
    let mut at = options.root;
    while at < tree.nodes[options.root].end {
        builder.close_before(at);
        let node = &tree.nodes[at];
        at = builder.enter(at, node.id != 0 && labels.contains(&(node.document, node.id)));
    }
    builder.close_before(usize::MAX);
    builder.flush();
    let mut lines = builder.finish();
    if options.root == 0 {
        modal::put_first(tree, &mut lines);
    }
    lines
}

impl Builder<'_> {
    /// Returns the next node to enter.
    fn enter(&mut self, at: usize, is_label: bool) -> usize {
        let tree = self.tree;
        let node = &tree.nodes[at];
        let muted = self.open.last().is_some_and(|open| open.mute);
        if node.is_text() {
            if node.is_seen() && !muted && !self.options.controls {
                self.add_text(at);
            }
            return at + 1;
        }
        if node.tag == GAP {
            self.flush();
            self.push(self.line(at, Kind::Gap, GAP.to_owned()));
            return at + 1;
        }
        if muted && !self.options.sentences && is_permalink(tree, at) {
            return node.end;
        }
        let mut mute = muted || is_label || is_printed_caption(tree, at) && at != self.options.root;
        let there = node.is_seen() || tree.is(at, HOLDS_CONTROL | HOLDS_TEXT);
        let scrolls = node.get("@scroll").is_some() && !matches!(node.tag, "pre" | "code");
        let line = if node.role == "row" && there {
            let (line, says_cells) = self.row(at);
            mute |= says_cells;
            line
        } else if tree.is(at, CONTROL) || (at == self.options.root && role::is_control(node.role)) {
            let item = tree.item(at);
            let line = self.item_line(at, Kind::Control, &item);
            if item.role == "link"
                && item.says_content
                && !muted
                && !node.has(flag::BLOCK)
                && !tree.is(at, HOLDS_CONTROL | HOLDS_STRUCTURE)
            {
                self.run.add_link(line, tree, at);
                return node.end;
            }
            self.widgets += usize::from(item.role != "link");
            mute = item.says_content;
            Some(line)
        } else if node.role == "heading"
            && (1..ROW_BYTES).contains(&tree.seen(at).len())
            && (!muted || self.options.sentences)
        {
            mute = true;
            let text = format!("heading {} h{}", quote(tree.seen(at), ROW_BYTES), crate::item::heading_level(node));
            Some(self.line(at, Kind::Text, text))
        } else if matches!(node.role, "img" | "progressbar" | "meter")
            && node.is_seen()
            && !muted
            && !tree.is(at, ARIA_HIDDEN)
        {
            let item = tree.item(at);
            (!self.options.controls && item.line != "img").then(|| self.line(at, Kind::Text, item.line))
        } else if there && (scrolls || role::is_group(node.role)) {
            self.group(at, scrolls)
        } else {
            None
        };
        let parts = line.is_some() || node.has(flag::BLOCK);
        if parts || node.tag == "br" {
            self.part(at);
        }
        let line = line.map(|line| self.push(line));
        self.under.extend(line);
        if parts || mute != muted {
            self.open.push(Open { end: node.end, line, mute, widgets: self.widgets });
        }
        if line.is_some() && node.is_field() && !self.options.controls {
            self.field_content(at);
        }
        at + 1
    }

    /// Code often has a block or a break for each of its lines, and still reads best as one text.
    fn part(&mut self, at: usize) {
        if self.tree.nodes[at].tag != "br" || !self.run.break_line() {
            self.flush();
        }
    }

    fn line(&self, node: usize, kind: Kind, text: String) -> Line {
        Line {
            kind,
            text,
            handle: None,
            depth: 0,
            away: self.tree.nodes[node].away,
            focused: false,
            behind: false,
            node,
            block: self.tree.nodes[node].block,
        }
    }

    fn item_line(&self, at: usize, kind: Kind, item: &Item) -> Line {
        let node = &self.tree.nodes[at];
        let focused = kind == Kind::Control && node.get("@focused").is_some();
        Line { handle: node.handle(), focused, ..self.line(at, kind, item.line.clone()) }
    }

    fn add_text(&mut self, at: usize) {
        if self.run.is_full() {
            self.flush();
        }
        self.run.add_text(self.line(at, Kind::Text, String::new()), &self.tree.nodes[at]);
    }

    fn flush(&mut self) {
        for line in std::mem::take(&mut self.run).into_lines(self.options) {
            self.push(line);
        }
    }

    /// Adds a line, but not a text that only repeats the name of the control next to it.
    fn push(&mut self, line: Line) -> usize {
        let under = self.under.last().copied();
        let is_plain = |line: &Line| line.kind == Kind::Text && line.text.starts_with('"');
        if line.kind == Kind::Control {
            self.last_name = quoted_name(&line.text).to_owned();
            if let Some((last, _)) = self.lines.last_mut().filter(|(_, other)| *other == under) {
                last.take_if(|last| {
                    is_plain(last)
                        && last.text.replacen(":\"", "\"", 1) == self.last_name
                        && has_words(&last.text)
                        && self.tree.nodes[line.node].is_field()
                });
            }
        } else if std::mem::take(&mut self.last_name) == line.text
            && self
                .lines
                .last()
                .is_some_and(|(last, _)| last.as_ref().is_some_and(|last| self.tree.nodes[last.node].is_field()))
        {
            return self.lines.len() - 1;
        }
        self.lines.push((Some(line), under));
        self.lines.len() - 1
    }

    fn close_before(&mut self, at: usize) {
        while self.open.last().is_some_and(|open| open.end <= at) {
            let parts = self.open.last().is_some_and(|open| open.line.is_some() || !open.mute);
            if parts {
                self.flush();
            }
            let Some(Open { line: Some(index), widgets, .. }) = self.open.pop() else {
                continue;
            };
            self.under.pop();
            let inside = self.lines[index + 1..].iter().filter(|(line, _)| line.is_some()).take(2).count();
            let only_links = self.widgets == widgets;
            self.lines[index].0.take_if(|line| {
                // A list item earns its line by tying a button or a field to the text beside it.
                let is_item = matches!(&*line.text, "listitem" | "article" | "row");
                line.kind == Kind::Group
                    && line.handle.is_none()
                    && (inside == 0 || (is_item && (inside == 1 || only_links)))
            });
            while self.lines.len() > index && self.lines.pop_if(|(line, _)| line.is_none()).is_some() {}
        }
    }

    fn finish(self) -> Vec<Line> {
        // The depth of the lines under each line. Those under a dropped one move up.
        let mut depths = Vec::with_capacity(self.lines.len());
        let mut lines = Vec::with_capacity(self.lines.len());
        for (line, under) in self.lines {
            let depth = under.map_or(0, |under| depths[under]);
            depths.push(if line.is_some() { MOST_DEPTH.min(depth + 1) } else { depth });
            lines.extend(line.map(|line| Line { depth, ..line }));
        }
        // A large menu that opens on hover must not crowd out what is on screen.
        let mut in_a_row = 0;
        for line in lines.iter_mut().filter(|line| line.kind == Kind::Control) {
            in_a_row = if self.tree.nodes[line.node].has(flag::HOVER) { in_a_row + 1 } else { 0 };
            if in_a_row > HOVER_CONTROLS {
                line.away = line.away.abs() + LAST_RESORT;
            }
        }
        lines
    }
}
