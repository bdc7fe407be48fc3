//! Prunes a tree to the lines of a snapshot.

mod modal;
mod run;

use std::collections::BTreeSet;

use run::Run;

use crate::{
    Handle, Item, Tree, clip,
    facts::{GAP, flag},
    item::{NAME_CHARS, VALUE_CHARS},
    mask,
    name::{self, Source},
    quote, role,
    tree::trait_bit::{ARIA_HIDDEN, CONTROL, HOLDS_CONTROL, HOLDS_STRUCTURE, HOLDS_TEXT},
    words::has_words,
};

/// Deeper lines are indented no further.
const MOST_DEPTH: usize = 12;
/// A row with more text than this is layout, not data.
const ROW_BYTES: usize = 600;
const OPTIONS_A_LINE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Control,
    /// A part of the page, there for the lines under it.
    Group,
    /// What the walk skipped.
    Gap,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: Kind,
    /// Everything after the ref.
    pub text: String,
    pub handle: Option<Handle>,
    pub depth: usize,
    /// Pixels from what is on screen; negative above it.
    pub away: i32,
    /// Kept out of `text`, so that a move of focus is not a change.
    pub focused: bool,
    /// Whether a modal dialog covers it.
    pub behind: bool,
    pub(crate) node: usize,
    /// The id of the block that it is in, which is the same in every reading.
    pub(crate) block: u32,
}

impl Line {
    /// Whether it says something without the lines around it.
    pub(crate) fn stands_alone(&self) -> bool {
        self.kind != Kind::Gap && (self.kind != Kind::Group || self.handle.is_some())
    }

    /// The role and the name that it starts with.
    pub fn role_and_name(&self) -> (&str, String) {
        let (role, rest) = self.text.split_once(' ').unwrap_or((&self.text, ""));
        let name = rest.trim_start_matches('…');
        (
            role,
            name.starts_with('"')
                .then(|| crate::target::unquote(name).ok())
                .flatten()
                .unwrap_or_default()
                .0,
        )
    }
}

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
        at = builder.enter(
            at,
            node.id != 0 && labels.contains(&(node.document, node.id)),
        );
    }
    builder.close_before(usize::MAX);
    builder.flush();
    let mut lines = builder.finish();
    if options.root == 0 {
        modal::put_first(tree, &mut lines);
    }
    lines
}

/// Whether a node is the caption that its table's or fieldset's line gives as a name.
fn is_printed_caption(tree: &Tree, at: usize) -> bool {
    let (node, text) = (&tree.nodes[at], || tree.seen(at));
    let has_line =
        node.tag == "caption" || (node.tag == "legend" && tree.is(node.parent, HOLDS_CONTROL));
    has_line
        && role::is_group(tree.nodes[node.parent].role)
        && text().len() <= NAME_CHARS
        && tree.name(node.parent).0 == text()
}

/// Whether a node is a heading's link to itself, which leads nowhere.
fn is_permalink(tree: &Tree, at: usize) -> bool {
    let (node, heading) = (&tree.nodes[at], &tree.nodes[tree.nodes[at].parent]);
    heading.role == "heading"
        && heading
            .get("id")
            .is_some_and(|id| node.get("href").and_then(|href| href.strip_prefix('#')) == Some(id))
}

/// The labels whose text is already on their control's line.
fn printed_labels(tree: &Tree) -> BTreeSet<(usize, u32)> {
    let mut labels = BTreeSet::new();
    for at in tree.span(0).filter(|&at| {
        tree.is_control(at)
            || (matches!(tree.nodes[at].role, "radiogroup" | "group") && tree.is(at, HOLDS_CONTROL))
    }) {
        let node = &tree.nodes[at];
        if node.get("@by").or(node.get("@labels")).is_some()
            && let (name, Source::Labels(attribute)) = tree.name(at)
            && name.len() <= NAME_CHARS
        {
            labels.extend(node.numbers(attribute).map(|id| (node.document, id)));
        }
    }
    labels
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
            let text = format!(
                "heading {} h{}",
                quote(tree.seen(at), ROW_BYTES),
                crate::item::heading_level(node)
            );
            Some(self.line(at, Kind::Text, text))
        } else if matches!(node.role, "img" | "progressbar" | "meter")
            && node.is_seen()
            && !muted
            && !tree.is(at, ARIA_HIDDEN)
        {
            let item = tree.item(at);
            (!self.options.controls && item.line != "img")
                .then(|| self.line(at, Kind::Text, item.line))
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
            self.open.push(Open {
                end: node.end,
                line,
                mute,
                widgets: self.widgets,
            });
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

    fn group(&self, at: usize, scrolls: bool) -> Option<Line> {
        let node = &self.tree.nodes[at];
        if matches!(node.role, "listitem" | "article") && !scrolls {
            return self
                .tree
                .is(at, HOLDS_CONTROL)
                .then(|| self.line(at, Kind::Group, node.role.to_owned()));
        }
        let mut item = self.tree.item(at);
        if node.role == "frame" && node.end == at + 1 {
            item.line += " not readable";
        }
        let has_ref = scrolls
            || role::is_table(node.role)
            || role::is_dialog(node.role)
            || matches!(
                node.role,
                "frame" | "listbox" | "canvas" | "video" | "audio"
            );
        let says_nothing = item.name.is_empty() && matches!(node.role, "form" | "region" | "group");
        let line = self.item_line(at, Kind::Group, &item);
        (has_ref || !says_nothing).then_some(Line {
            handle: line.handle.filter(|_| has_ref),
            ..line
        })
    }

    /// A row of data is one line of cells, with its controls under it. Returns whether it is one.
    fn row(&self, at: usize) -> (Option<Line>, bool) {
        let tree = self.tree;
        let cells = crate::table::cells(tree, at);
        let is_data = !tree.is(at, HOLDS_STRUCTURE)
            && tree.seen(at).len() <= ROW_BYTES
            && cells
                .iter()
                .map(|&cell| tree.seen(cell).len() + 1)
                .sum::<usize>()
                >= tree.seen(at).len();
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
            (true, _) => Line {
                handle: tree.nodes[at].handle(),
                ..self.line(at, Kind::Control, text)
            },
            (false, true) => self.line(at, Kind::Group, text),
            (false, false) => self.line(at, Kind::Text, text),
        };
        let wanted = !self.options.controls || tree.is(at, CONTROL | HOLDS_CONTROL);
        (wanted.then_some(line), is_data)
    }

    /// A cell that holds nothing but buttons or fields is blank: they have lines of their own.
    fn cell_text(&self, cell: usize) -> String {
        let tree = self.tree;
        let has_link = || {
            tree.nodes[tree.span(cell)]
                .iter()
                .any(|node| node.role == "link")
        };
        if !tree.is(cell, CONTROL) && (tree.is(cell, HOLDS_TEXT) || has_link()) {
            return tree.seen(cell).to_owned();
        }
        if tree.is(cell, CONTROL | HOLDS_CONTROL) {
            String::new()
        } else {
            crate::table::picture(tree, cell)
        }
    }

    /// A select's options, or a value too long for its field's line.
    fn field_content(&mut self, at: usize) {
        let node = &self.tree.nodes[at];
        let options = node
            .attributes()
            .filter(|(name, _)| matches!(*name, "@option" | "@chosen"));
        let options: Vec<_> = options
            .map(|(_, label)| quote(&mask::addresses(label), VALUE_CHARS))
            .collect();
        let mut texts: Vec<_> = options
            .chunks(OPTIONS_A_LINE)
            .map(|some| format!("options {}", some.join(" ")))
            .collect();
        if let Some(value) =
            name::value(node).filter(|value| clip(value, VALUE_CHARS).len() < value.len())
        {
            texts.extend(run::quoted_pieces(&mask::addresses(value)));
        }
        for (count, text) in texts.into_iter().enumerate() {
            // Long lists are the first thing to leave out.
            let away = if count == 0 {
                node.away
            } else {
                node.away.abs() + 2_000
            };
            self.push(Line {
                away,
                ..self.line(at, Kind::Text, text)
            });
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
        Line {
            handle: node.handle(),
            focused,
            ..self.line(at, kind, item.line.clone())
        }
    }

    fn add_text(&mut self, at: usize) {
        if self.run.is_full() {
            self.flush();
        }
        self.run.add_text(
            self.line(at, Kind::Text, String::new()),
            &self.tree.nodes[at],
        );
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
            && self.lines.last().is_some_and(|(last, _)| {
                last.as_ref()
                    .is_some_and(|last| self.tree.nodes[last.node].is_field())
            })
        {
            return self.lines.len() - 1;
        }
        self.lines.push((Some(line), under));
        self.lines.len() - 1
    }

    fn close_before(&mut self, at: usize) {
        while self.open.last().is_some_and(|open| open.end <= at) {
            let parts = self
                .open
                .last()
                .is_some_and(|open| open.line.is_some() || !open.mute);
            if parts {
                self.flush();
            }
            let Some(Open {
                line: Some(index),
                widgets,
                ..
            }) = self.open.pop()
            else {
                continue;
            };
            self.under.pop();
            let inside = self.lines[index + 1..]
                .iter()
                .filter(|(line, _)| line.is_some())
                .take(2)
                .count();
            let only_links = self.widgets == widgets;
            self.lines[index].0.take_if(|line| {
                // A list item earns its line by tying a button or a field to the text beside it.
                let is_item = matches!(&*line.text, "listitem" | "article" | "row");
                line.kind == Kind::Group
                    && line.handle.is_none()
                    && (inside == 0 || (is_item && (inside == 1 || only_links)))
            });
            while self.lines.len() > index
                && self.lines.pop_if(|(line, _)| line.is_none()).is_some()
            {}
        }
    }

    fn finish(self) -> Vec<Line> {
        // The depth of the lines under each line. Those under a dropped one move up.
        let mut depths = Vec::with_capacity(self.lines.len());
        let mut lines = Vec::with_capacity(self.lines.len());
        for (line, under) in self.lines {
            let depth = under.map_or(0, |under| depths[under]);
            depths.push(if line.is_some() {
                MOST_DEPTH.min(depth + 1)
            } else {
                depth
            });
            lines.extend(line.map(|line| Line { depth, ..line }));
        }
        lines
    }
}

/// The first quoted text in a line, with its quotes.
fn quoted_name(text: &str) -> &str {
    let Some(start) = text.find('"') else {
        return "";
    };
    let mut escaped = false;
    let end = text[start + 1..].bytes().position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    end.map_or("", |end| &text[start..start + end + 2])
}
