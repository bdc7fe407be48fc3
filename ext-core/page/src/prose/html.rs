//! HTML with nothing in it but structure, visible text and addresses.

use super::{Event, Part, address};
use crate::{Tree, facts::flag, mask, table::field_text, words::push_collapsed};

const KEPT: &[&str] = &[
    "a",
    "article",
    "aside",
    "b",
    "blockquote",
    "br",
    "button",
    "caption",
    "code",
    "dd",
    "del",
    "details",
    "dl",
    "dt",
    "em",
    "figcaption",
    "figure",
    "footer",
    "form",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "header",
    "hr",
    "i",
    "img",
    "input",
    "ins",
    "kbd",
    "label",
    "li",
    "main",
    "nav",
    "ol",
    "p",
    "pre",
    "section",
    "strong",
    "sub",
    "summary",
    "sup",
    "table",
    "tbody",
    "td",
    "tfoot",
    "th",
    "thead",
    "tr",
    "ul",
];

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn html(tree: &Tree, part: Part) -> String {
    let tag_of = |at: usize| {
        let node = &tree.nodes[at];
        let has_own_text =
            || tree.children(at).any(|child| tree.nodes[child].is_text() && !tree.seen(child).is_empty());
        match KEPT.iter().find(|tag| **tag == node.tag) {
            _ if node.is_field() => Some("input"),
            None => (node.has(flag::BLOCK) && has_own_text()).then_some("div"),
            tag => tag.copied(),
        }
    };
    let mut out = String::new();
    for event in part.events(tree) {
        let (Event::Enter(at) | Event::Leave(at)) = event;
        let node = &tree.nodes[at];
        match (event, tag_of(at)) {
            (Event::Enter(_), None) if node.has(flag::PRE) => out += &escape(&node.text),
            (Event::Enter(_), None) => push_collapsed(&mut out, &escape(&node.text)),
            (Event::Enter(_), Some(tag)) => {
                out.extend(["<", tag]);
                let plain = ["alt", "colspan", "rowspan", "aria-label"]
                    .map(|name| (name, node.get(name).map(|value| mask::addresses(value).into_owned())));
                let live = [
                    ("href", address(node.get("href"))),
                    ("src", address(node.get("src"))),
                    ("value", field_text(tree, at)),
                ];
                for (name, value) in live.into_iter().chain(plain) {
                    out.extend(value.map(|value| format!(" {name}=\"{}\"", escape(&value))));
                }
                out.push('>');
            }
            (Event::Leave(_), tag) => {
                out.extend(
                    tag.filter(|tag| !matches!(*tag, "br" | "hr" | "img" | "input")).map(|tag| format!("</{tag}>")),
                );
                if node.has(flag::BLOCK)
                    && !matches!(node.tag, "td" | "th" | "code")
                    && !out.is_empty()
                    && !out.ends_with('\n')
                {
                    out.push('\n');
                }
            }
        }
    }
    out
}
