//! The facts of a page and its readable frames as one tree, flat and in drawing order.

use std::collections::BTreeMap;

use crate::{
    facts::{Facts, GAP, Handle, Node, RECORD_END, flag},
    mask, role,
    words::push_collapsed,
};

/// What the tree works out about a node.
pub(crate) mod trait_bit {
    /// A control, or anything else that takes a click, which a person can get at.
    pub const CONTROL: u8 = 1;
    pub const HOLDS_CONTROL: u8 = 2;
    /// Has a heading, list or table inside.
    pub const HOLDS_STRUCTURE: u8 = 4;
    /// Has visible text that is in no control.
    pub const HOLDS_TEXT: u8 = 8;
    // The rest pass down to descendants.
    pub const IN_SECTION: u8 = 16;
    pub const IN_CONTROL: u8 = 32;
    pub const ARIA_HIDDEN: u8 = 64;
    pub const ARIA_DISABLED: u8 = 128;
    pub const INHERITED: u8 = IN_SECTION | IN_CONTROL | ARIA_HIDDEN | ARIA_DISABLED;
}
use trait_bit::*;

/// Node 0 is the root, and a node's descendants follow it. The labels come after the root's end.
pub struct Tree<'a> {
    pub(crate) nodes: Vec<Node<'a>>,
    labels: BTreeMap<(usize, u32), usize>,
    /// All the text that a person can see, and where each node starts in it.
    pub(crate) text: String,
    pub(crate) starts: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// The first document is the outermost, and each of the others goes into its owner.
    pub fn new(documents: &'a [Facts]) -> Self {
        let (_, root) = Node::parse("0\x7fbody\x7f1", 0);
        let mut tree = Self { nodes: vec![root], labels: BTreeMap::new(), text: String::new(), starts: Vec::new() };
        if let Some(top) = documents.first() {
            tree.read(&top.facts, 0, documents);
        }
        tree.nodes[0].end = tree.nodes.len();
        for (document, facts) in documents.iter().enumerate() {
            let mut at = tree.nodes.len();
            tree.read(&facts.labels, document, &[]);
            while let Some(label) = tree.nodes.get(at) {
                tree.labels.insert((document, label.id), at);
                at = label.end;
            }
        }
        tree.gather_text();
        if tree.mask_split_addresses() {
            tree.gather_text();
        }
        tree.mark_controls();
        tree
    }

    fn read(&mut self, facts: &'a str, document: usize, documents: &'a [Facts]) {
        let mut frames: BTreeMap<_, _> =
            documents.iter().enumerate().skip(1).filter_map(|(at, facts)| Some((facts.owner?, at))).collect();
        // Each document being read: its records, its number, its depth and its frame's distance.
        let mut reading = vec![(facts.split_terminator(RECORD_END), document, 0, 0)];
        let mut open: Vec<usize> = Vec::new();
        while let Some((records, document, base, away)) = reading.last_mut() {
            let Some(record) = records.next() else {
                reading.pop();
                continue;
            };
            let (depth, mut node) = Node::parse(record, *document);
            let at = self.nodes.len();
            for closed in open.drain(depth.saturating_add(*base).min(open.len())..) {
                self.nodes[closed].end = at;
            }
            if *away != 0 {
                node.away = (*away + node.away.abs() * i32::signum(*away)).clamp(-(1 << 28), 1 << 28);
            }
            (node.parent, node.end) = (open.last().copied().unwrap_or(0), at + 1);
            inherit(&mut node, &self.nodes[open.last().copied().unwrap_or(0)]);
            if !node.is_text() {
                open.push(at);
            }
            if node.role == "frame"
                && let Some(inner) = frames.remove(&(node.document, node.id))
            {
                reading.push((documents[inner].facts.split_terminator(RECORD_END), inner, open.len(), node.away));
            }
            self.nodes.push(node);
        }
        for closed in open {
            self.nodes[closed].end = self.nodes.len();
        }
    }

    fn gather_text(&mut self) {
        (self.text, self.starts) = Default::default();
        let mut block_ends = Vec::new();
        for (at, node) in self.nodes.iter().enumerate() {
            let mut parted = node.has(flag::BLOCK) || node.tag == "br" || node.tag == "button" || node.is_field();
            let parts = parted;
            while block_ends.pop_if(|end| *end <= at).is_some() {
                parted = true;
            }
            if parts {
                block_ends.push(node.end);
            }
            if parted {
                push_collapsed(&mut self.text, " ");
            }
            self.starts.push(self.text.len());
            if node.is_text() && node.is_seen() && at < self.nodes[0].end {
                push_collapsed(&mut self.text, &node.text);
            }
        }
        self.starts.push(self.text.len());
    }

    /// Each text is masked as it is read, but an address can be written across several elements.
    /// The first of them gets all of it, masked. Returns whether there was one.
    fn mask_split_addresses(&mut self) -> bool {
        let (mut end, mut any) = (0, false);
        while let Some(sign) = self.text[end..].find(['=', '/']) {
            let start = self.text[..end + sign].rfind(' ').map_or(0, |space| space + 1);
            end = self.text[start..].find(' ').map_or(self.text.len(), |space| start + space);
            let node_at = |offset: usize| self.starts.partition_point(|start| *start <= offset) - 1;
            let (first, last) = (node_at(start), node_at(end - 1));
            if first == last {
                continue;
            }
            let masked = mask::addresses(&self.text[start..end]);
            if masked == self.text[start..end] {
                continue;
            }
            let in_word = |c: char| !c.is_whitespace();
            self.nodes[first].text = format!("{}{masked}", self.nodes[first].text.trim_end_matches(in_word)).into();
            for node in self.nodes[first + 1..=last].iter_mut().filter(|node| node.is_seen()) {
                node.text = node.text.trim_start_matches(in_word).to_owned().into();
            }
            any = true;
        }
        any
    }

    pub(crate) fn page(&self) -> impl Iterator<Item = &Node<'a>> {
        self.nodes[..self.nodes[0].end].iter()
    }

    /// A node, then its ancestors up to the root.
    pub(crate) fn lineage(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| (at != 0).then(|| self.nodes[at].parent))
    }

    pub(crate) fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[at].end;
        let within = move |next: usize| (next < end).then_some(next);
        std::iter::successors(within(at + 1), move |&child| within(self.nodes[child].end))
    }

    /// A node and its descendants.
    pub(crate) fn span(&self, at: usize) -> std::ops::Range<usize> {
        at..self.nodes[at].end
    }

    /// The text that a person can see in a node, on one line.
    pub fn seen(&self, at: usize) -> &str {
        self.text[self.starts[at]..self.starts[self.nodes[at].end]].trim()
    }

    pub(crate) fn is(&self, at: usize, traits: u8) -> bool {
        self.nodes[at].traits & traits != 0
    }

    pub fn is_control(&self, at: usize) -> bool {
        self.is(at, CONTROL)
    }

    /// The labels that a node's `@by` or `@labels` refers to.
    pub(crate) fn labels(&self, node: &Node, attribute: &str) -> Vec<usize> {
        node.numbers(attribute).filter_map(|id| self.labels.get(&(node.document, id)).copied()).collect()
    }

    /// Where an element of the outermost document is.
    pub fn position(&self, id: u32) -> Option<usize> {
        self.page().position(|node| node.id == id && node.document == 0 && node.stamp != 0)
    }

    /// The id of the control that a node is part of.
    pub fn control_around(&self, at: usize) -> Option<u32> {
        let mut around = self.lineage(at).map(|at| &self.nodes[at]);
        around.find(|node| role::is_control(node.role) && node.id != 0).map(|node| node.id)
    }

    /// The handle of a node, or of the nearest ancestor that has one.
    pub fn handle(&self, at: usize) -> Option<Handle> {
        self.lineage(at).find_map(|at| self.nodes[at].handle())
    }

    /// The controls, each with its distance from the viewport and its left, top, right and bottom.
    pub fn boxes(&self) -> impl Iterator<Item = (Handle, i32, [f64; 4])> {
        self.page().filter(|node| node.traits & CONTROL != 0).filter_map(|node| {
            Some((node.handle()?, node.away, node.numbers("@box").collect::<Vec<_>>().try_into().ok()?))
        })
    }

    /// Whether the walk skipped part of the page.
    pub fn has_gaps(&self) -> bool {
        self.page().any(|node| node.tag == GAP)
    }
}

fn inherit(node: &mut Node, parent: &Node) {
    node.traits = if parent.role == "frame" { 0 } else { parent.traits & INHERITED };
    node.block = if node.has(flag::BLOCK) { node.id } else { parent.block };
    if node.is_text() {
        return;
    }
    node.role = role::of(node, parent);
    if matches!(node.tag, "article" | "aside" | "main" | "nav" | "section" | "dialog") || role::is_dialog(node.role) {
        node.traits |= IN_SECTION;
    }
    if role::is_control(node.role) && !matches!(node.role, "textbox" | "combobox") {
        node.traits |= IN_CONTROL;
    }
    for (name, value) in node.attributes() {
        node.traits |= match (name, value) {
            ("aria-hidden", "true") => ARIA_HIDDEN,
            ("aria-disabled", "true") => ARIA_DISABLED,
            ("@for", _) => IN_CONTROL,
            _ => 0,
        };
    }
}
