//! Accessible names, by the W3C's Accessible Name and Description Computation 1.2 and HTML-AAM.

use crate::{
    Tree, clip,
    facts::{Node, flag},
    role,
    words::{collapse, push_collapsed},
};

/// No name needs more, and nested controls would otherwise cost the square of their depth.
const MOST_BYTES: usize = 1_000;
const MOST_NODES: usize = 500;

/// Where a name came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Attribute,
    /// Other elements on the page, which need not be printed again.
    Labels(&'static str),
    Content,
}

impl Tree<'_> {
    pub(crate) fn name(&self, at: usize) -> (String, Source) {
        let node = &self.nodes[at];
        let some = |name: String, source| (!name.is_empty()).then_some((name, source));
        let attribute = |name: &str| some(collapse(node.get(name)?), Source::Attribute);
        let labels = |by| some(self.labels_text(at, by), Source::Labels(by));
        // Steps 2B, 2D, 2E, 2F and 2I, in that order.
        labels("@by")
            .or_else(|| attribute("aria-label"))
            .or_else(|| labels("@labels"))
            .or_else(|| some(self.native_name(at)?, Source::Attribute))
            .or_else(|| {
                some(
                    (role::is_named_by_content(node.role) && !node.is_field()).then(|| self.content(at, at, false))?,
                    Source::Content,
                )
            })
            .or_else(|| ["title", "placeholder", "aria-placeholder"].into_iter().find_map(attribute))
            .unwrap_or((String::new(), Source::Attribute))
    }

    fn labels_text(&self, at: usize, attribute: &str) -> String {
        let mut text = String::new();
        for label in self.labels(&self.nodes[at], attribute) {
            let own = self
                .alternative(label)
                .filter(|_| !self.nodes[label].is_field() || self.nodes[label].id != self.nodes[at].id);
            let own = own.or_else(|| self.nodes[label].words("aria-label").map(str::to_owned));
            push_collapsed(&mut text, &own.unwrap_or_else(|| self.content(label, at, true)));
            push_collapsed(&mut text, " ");
        }
        text.truncate(text.trim_end().len());
        text
    }

    fn native_name(&self, at: usize) -> Option<String> {
        let node = &self.nodes[at];
        let child = |tag| self.children(at).find(|&child| self.nodes[child].tag == tag);
        let name = match (node.tag, node.get("@type").unwrap_or_default()) {
            ("input", "button") => node.get("@value")?,
            ("input", "submit") => node.words("@value").unwrap_or("Submit"),
            ("input", "reset") => node.words("@value").unwrap_or("Reset"),
            ("input", "image") => {
                ["alt", "@value", "title"].into_iter().find_map(|name| node.words(name)).unwrap_or("Submit")
            }
            ("img", _) => node.get("alt")?,
            ("svg", _) => node.get("@title")?,
            ("fieldset", _) => self.seen(child("legend")?),
            ("table", _) => self.seen(child("caption")?),
            _ => return None,
        };
        Some(collapse(clip(name, MOST_BYTES)))
    }

    /// What stands for an element inside another's name, in place of its content.
    fn alternative(&self, at: usize) -> Option<String> {
        let node = &self.nodes[at];
        // Step 2C: an embedded control gives its value. A secret one has sent none.
        if role::holds_value(node.role) && (node.is_field() || node.get("aria-valuenow").is_some()) {
            return Some(clip(value(node).unwrap_or_default(), MOST_BYTES).to_owned());
        }
        let native =
            || self.native_name(at).filter(|name| !name.is_empty() && !matches!(node.tag, "fieldset" | "table"));
        node.words("aria-label").map(str::to_owned).or_else(native)
    }

    /// Step 2F: the text of `root`'s descendants, for the name of `named`.
    pub(crate) fn content(&self, root: usize, named: usize, in_label: bool) -> String {
        let (top, named) = (&self.nodes[root], &self.nodes[named]);
        let mut text = collapse(top.get("@before").unwrap_or_default());
        // What follows each open element: its end, and the generated content or space that closes it.
        let mut closers = vec![(top.end, top.get("@after").unwrap_or_default())];
        let mut at = root + 1;
        for _ in 0..MOST_NODES {
            while let Some((_, closer)) = closers.pop_if(|(end, _)| *end <= at) {
                push_collapsed(&mut text, closer);
            }
            if at >= top.end || text.len() > MOST_BYTES {
                break;
            }
            let node = &self.nodes[at];
            // Step 2A: hidden content counts only where the whole label is hidden. Against the
            // specification, a box that is a control only in our eyes takes no unseen text.
            let hidden = (node.has(flag::HIDDEN) && !top.has(flag::HIDDEN))
                || node.is("aria-hidden")
                || (top.role == "clickable" && node.is_text() && !node.is_seen() && !top.has(flag::HOVER));
            let nested = matches!(node.role, "menu" | "tree" | "dialog" | "listbox" | "frame")
                || (node.role, named.role) == ("group", "treeitem");
            let skipped = hidden || nested || (node.id == named.id && node.id != 0);
            let by = || Some(self.labels_text(at, "@by")).filter(|text| !text.is_empty());
            let title =
                || node.words("title").filter(|_| self.seen(at).is_empty() && !node.role.is_empty()).map(str::to_owned);
            if node.is_text() && !skipped {
                push_collapsed(&mut text, clip(&node.text, MOST_BYTES));
            } else if skipped {
                at = node.end - 1;
            } else if let Some(own) = (!in_label).then(by).flatten().or_else(|| self.alternative(at)).or_else(title) {
                [" ", &own, " "].into_iter().for_each(|part| push_collapsed(&mut text, part));
                at = node.end - 1;
            } else {
                if node.has(flag::BLOCK) || matches!(node.tag, "br" | "button") {
                    push_collapsed(&mut text, " ");
                    closers.push((node.end, " "));
                }
                push_collapsed(&mut text, node.get("@before").unwrap_or_default());
                closers.extend(node.get("@after").map(|after| (node.end, after)));
            }
            at += 1;
        }
        text.truncate(text.trim_end().len());
        text
    }
}

/// A field's or range's value as a person would read it.
pub(crate) fn value<'a>(node: &Node<'a>) -> Option<&'a str> {
    if node.get("@secret").is_some() {
        return None;
    }
    ["aria-valuetext", "@chosen", "@value", "aria-valuenow"].into_iter().find_map(|name| node.get(name))
}
