//! Which elements a person can act on.

use std::collections::BTreeSet;

use crate::{
    Tree,
    facts::{Node, flag},
    role,
    tree::trait_bit::{ARIA_HIDDEN, CONTROL, HOLDS_CONTROL, HOLDS_STRUCTURE, HOLDS_TEXT, IN_CONTROL},
};

impl Tree<'_> {
    /// Goes from the leaves up, because a box that merely wraps a control is not another one.
    pub(crate) fn mark_controls(&mut self) {
        let seen_labels = self.page().filter(|node| node.tag == "label" && node.is_seen());
        let labelled: BTreeSet<(usize, u32)> =
            seen_labels.filter_map(|label| Some((label.document, label.numbers("@for").next()?))).collect();
        for at in (1..self.nodes[0].end).rev() {
            let node = &self.nodes[at];
            let mut traits = node.traits;
            if node.is_text() {
                traits |= if node.is_seen() && !node.text.trim().is_empty() { HOLDS_TEXT } else { 0 };
            } else if node.stamp != 0 && (self.is_usable(node) || labelled.contains(&(node.document, node.id))) {
                if role::is_control(node.role) || node.tag == "select" {
                    traits |= CONTROL;
                } else if self.takes_clicks(at) {
                    traits |= CONTROL;
                    if !role::is_named_by_content(node.role) {
                        self.nodes[at].role = "clickable";
                    }
                }
            }
            let Node { parent, role, .. } = self.nodes[at];
            self.nodes[at].traits = traits;
            let mut up = traits & (HOLDS_CONTROL | HOLDS_STRUCTURE | HOLDS_TEXT);
            if traits & CONTROL != 0 {
                up = (up | HOLDS_CONTROL) & !HOLDS_TEXT;
            }
            if matches!(role, "heading" | "list" | "row" | "frame") || self.nodes[at].tag == "pre" {
                up |= HOLDS_STRUCTURE;
            }
            self.nodes[parent].traits |= up;
        }
    }

    fn is_usable(&self, node: &Node) -> bool {
        if node.is_seen() || node.has(flag::HOVER) {
            return true;
        }
        let spare = node.traits & ARIA_HIDDEN != 0 || node.get("tabindex") == Some("-1");
        // Styled checkboxes, pickers and code editors all take input through a field that is not seen.
        let stands_in = node.is_field() && (node.role != "textbox" || node.tag == "textarea");
        !spare && !node.has(flag::HIDDEN) && (stands_in || !node.has(flag::UNSEEN)) && {
            let mut near = self.lineage(node.parent).take(3);
            near.any(|at| at != 0 && self.nodes[at].is_seen())
        }
    }

    /// Whether an element without a control's role behaves like one.
    fn takes_clicks(&self, at: usize) -> bool {
        let (node, parent) = (&self.nodes[at], &self.nodes[self.nodes[at].parent]);
        let points = |node: &Node| node.has(flag::POINTER) || node.get("onclick").is_some();
        let is_list = |node: &Node| matches!(node.tag, "ul" | "ol" | "table" | "tbody");
        let wraps = node.traits & (HOLDS_CONTROL | HOLDS_TEXT) == HOLDS_CONTROL;
        let is_part = role::is_group(node.role) && !matches!(node.role, "listitem" | "article" | "group");
        if wraps
            || is_part
            || is_list(node)
            || matches!(node.tag, "html" | "body")
            || (parent.traits & IN_CONTROL != 0 && !self.is_expander(at))
            || node.get("@for").is_some()
        {
            return false;
        }
        let small = node.traits & (HOLDS_CONTROL | HOLDS_STRUCTURE) == 0 && self.seen(at).len() < 80;
        let focusable = small && node.numbers::<i32>("tabindex").any(|order| order >= 0 || role::is_cell(node.role));
        // A list's handler usually serves its items.
        (node.has(flag::POINTER) && !parent.has(flag::POINTER))
            || (points(parent) && is_list(parent))
            || node.get("onclick").is_some()
            || node.is("draggable")
            || (focusable
                && node.get("@scroll").is_none()
                && !matches!(node.tag, "pre" | "code")
                && node.role != "heading")
    }

    /// The arrow in a tree's item does something else than the item does.
    fn is_expander(&self, at: usize) -> bool {
        self.seen(at).is_empty() && self.lineage(at).take(5).any(|outer| self.nodes[outer].role == "treeitem")
    }
}
