//! A modal dialog comes first, and what it covers is marked.

use std::ops::Range;

use super::Line;
use crate::{
    Tree,
    facts::flag,
    role,
    tree::trait_bit::{ARIA_HIDDEN, HOLDS_CONTROL, HOLDS_TEXT},
};

impl Tree<'_> {
    /// The parts of the page that are in front while a modal dialog is open, in order.
    pub(crate) fn front(&self) -> Option<Vec<Range<usize>>> {
        let modal = self.modal()?;
        let mut front = vec![self.span(modal)];
        let mut at = 1;
        while at < self.nodes[0].end {
            let node = &self.nodes[at];
            // A dialog's own menus and toasts are often added to the end of the page, not to it.
            let floats = at > modal && node.has(flag::FLOATING);
            let speaks = matches!(node.role, "alert" | "status") && !self.span(at).contains(&modal);
            if at != modal && (floats || speaks) && !self.is(at, ARIA_HIDDEN) {
                front.push(self.span(at));
            } else if at != modal {
                at += 1;
                continue;
            }
            at = node.end;
        }
        Some(front)
    }

    pub(crate) fn modal(&self) -> Option<usize> {
        // Some libraries mark no dialog as modal, and hide the rest of the page from screen readers.
        let rest_is_hidden = || {
            self.span(0)
                .any(|at| self.is(at, HOLDS_CONTROL) && self.is(at, HOLDS_TEXT) && self.nodes[at].is("aria-hidden"))
        };
        let dialogs = self.span(0).filter(|&at| {
            let node = &self.nodes[at];
            role::is_dialog(node.role)
                && node.document == 0
                && self.is(at, HOLDS_CONTROL | HOLDS_TEXT)
                && !self.is(at, ARIA_HIDDEN)
        });
        let dialogs: Vec<_> = dialogs.take(50).collect();
        let marked = dialogs
            .iter()
            .copied()
            .filter(|&at| self.nodes[at].get("@modal").is_some() || self.nodes[at].is("aria-modal"));
        let has_focus = |at: &usize| self.nodes[self.span(*at)].iter().any(|node| node.get("@focused").is_some());
        marked.max_by_key(has_focus).or_else(|| dialogs.last().copied().filter(|_| rest_is_hidden()))
    }
}

pub(super) fn put_first(tree: &Tree, lines: &mut [Line]) {
    let Some(front) = tree.front() else { return };
    let part_of = |line: &Line| match front[0].contains(&line.node) {
        true => 0,
        false => {
            let after = front[1..].partition_point(|part| part.start <= line.node);
            if after > 0 && front[after].contains(&line.node) { after } else { usize::MAX }
        }
    };
    let mut base = (usize::MAX, 0);
    for line in lines.iter_mut() {
        let part = part_of(line);
        line.behind = part == usize::MAX;
        if part != base.0 {
            base = (part, line.depth);
        }
        if !line.behind {
            line.depth = line.depth.saturating_sub(base.1);
        }
    }
    lines.sort_by_key(part_of);
}
