//! What a snapshot would otherwise say twice.

use std::collections::BTreeSet;

use crate::{Tree, item::NAME_CHARS, name::Source, role, tree::trait_bit::HOLDS_CONTROL};

/// The labels whose text is already on their control's line.
pub(super) fn printed_labels(tree: &Tree) -> BTreeSet<(usize, u32)> {
    let mut labels = BTreeSet::new();
    for at in tree.span(0).filter(|&at| {
        tree.is_control(at) || (matches!(tree.nodes[at].role, "radiogroup" | "group") && tree.is(at, HOLDS_CONTROL))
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

/// Whether a node is the caption that its table's or fieldset's line gives as a name.
pub(super) fn is_printed_caption(tree: &Tree, at: usize) -> bool {
    let (node, text) = (&tree.nodes[at], || tree.seen(at));
    let has_line = node.tag == "caption" || (node.tag == "legend" && tree.is(node.parent, HOLDS_CONTROL));
    has_line
        && role::is_group(tree.nodes[node.parent].role)
        && text().len() <= NAME_CHARS
        && tree.name(node.parent).0 == text()
}

/// Whether a node is a heading's link to itself, which leads nowhere.
pub(super) fn is_permalink(tree: &Tree, at: usize) -> bool {
    let (node, heading) = (&tree.nodes[at], &tree.nodes[tree.nodes[at].parent]);
    heading.role == "heading"
        && heading.get("id").is_some_and(|id| node.get("href").and_then(|href| href.strip_prefix('#')) == Some(id))
}

/// The first quoted text in a line, with its quotes.
pub(super) fn quoted_name(text: &str) -> &str {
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
