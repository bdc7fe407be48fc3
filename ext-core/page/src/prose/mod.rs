//! A page as a document: Markdown, plain text or cleaned HTML.

mod html;
mod markdown;

pub use html::html;
pub use markdown::{markdown, plain};

use crate::{
    Tree,
    tree::trait_bit::{HOLDS_CONTROL, HOLDS_TEXT},
};

/// The part of a page to write out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub root: usize,
    /// Leave out its navigation, header, footer and sidebars.
    pub trimmed: bool,
}

impl Part {
    /// What a person came to read: the main landmark or the one article, and
    /// otherwise the page without its furniture.
    pub fn main(tree: &Tree) -> Self {
        let all = tree.seen(0).len();
        let largest = |role| {
            tree.span(0)
                .filter(|&at| tree.nodes[at].role == role && tree.nodes[at].document == 0)
                .max_by_key(|&at| tree.seen(at).len())
        };
        let main = largest("main").filter(|&at| tree.seen(at).len() * 20 > all);
        let article = || largest("article").filter(|&at| tree.seen(at).len() * 5 > all * 3);
        let part = Self { root: main.or_else(article).unwrap_or(0), trimmed: true };
        let has_text = part
            .events(tree)
            .any(|event| matches!(event, Event::Enter(at) if tree.nodes[at].is_text() && !tree.seen(at).is_empty()));
        Self { trimmed: has_text, ..part }
    }

    /// Whether some of the page's text lies outside it.
    pub fn leaves_out(self, tree: &Tree) -> bool {
        tree.seen(self.root).len() < tree.seen(0).len()
            || tree.span(self.root).any(|at| self.skips(tree, at) && !tree.seen(at).is_empty())
    }

    fn skips(self, tree: &Tree, at: usize) -> bool {
        let role = tree.nodes[at].role;
        self.trimmed
            && (role == "navigation" || (self.root == 0 && matches!(role, "banner" | "contentinfo" | "complementary")))
    }

    /// Enters and leaves everything in it that a person can see.
    fn events(self, tree: &Tree) -> impl Iterator<Item = Event> {
        let (mut at, mut open) = (self.root, Vec::new());
        std::iter::from_fn(move || {
            loop {
                if let Some(left) = open.pop_if(|left: &mut usize| tree.nodes[*left].end <= at) {
                    return Some(Event::Leave(left));
                }
                let node = tree.nodes[..tree.nodes[self.root].end].get(at)?;
                let there = node.is_seen()
                    || tree.is_control(at)
                    || tree.is(at, HOLDS_TEXT | HOLDS_CONTROL)
                    || (node.tag == "br" && tree.nodes[node.parent].is_seen());
                if there && !self.skips(tree, at) {
                    open.extend((!node.is_text()).then_some(at));
                    at += 1;
                    return Some(Event::Enter(at - 1));
                }
                // Blank text keeps words apart even inside a box that has no size.
                at = if self.skips(tree, at) { node.end } else { at + 1 };
            }
        })
    }
}

enum Event {
    Enter(usize),
    Leave(usize),
}

/// A link's or picture's address, masked, if it is one that leads somewhere.
fn address(value: Option<&str>) -> Option<String> {
    let value = value
        .filter(|value| ["http://", "https://", "mailto:", "tel:"].iter().any(|scheme| value.starts_with(scheme)))?;
    Some(crate::mask::url(value))
}
