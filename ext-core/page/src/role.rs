//! Roles, by WAI-ARIA and its mapping for HTML.

use crate::{facts::Node, tree::trait_bit};

/// What the agent acts on. Each gets a ref.
const CONTROLS: &[&str] = &[
    "link",
    "button",
    "checkbox",
    "radio",
    "switch",
    "textbox",
    "searchbox",
    "combobox",
    "spinbutton",
    "slider",
    "option",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "treeitem",
    "clickable",
];
/// Parts of a page that get a line of their own, with their content under it.
const GROUPS: &[&str] = &[
    "main",
    "navigation",
    "banner",
    "contentinfo",
    "complementary",
    "search",
    "form",
    "region",
    "dialog",
    "alertdialog",
    "alert",
    "status",
    "log",
    "tooltip",
    "menu",
    "menubar",
    "listbox",
    "tree",
    "tablist",
    "tabpanel",
    "toolbar",
    "radiogroup",
    "group",
    "table",
    "grid",
    "treegrid",
    "article",
    "listitem",
    "application",
    "frame",
    "canvas",
    "video",
    "audio",
];
const OTHERS: &[&str] = &[
    "heading",
    "row",
    "cell",
    "gridcell",
    "columnheader",
    "rowheader",
    "img",
    "progressbar",
    "meter",
    "list",
    "separator",
    "rowgroup",
    "paragraph",
    "blockquote",
    "code",
    "figure",
    "caption",
    "note",
    "document",
    "feed",
    "math",
    "timer",
    "scrollbar",
    "text",
];
/// Roles that are ours, which a page cannot claim.
const OWN: &[&str] = &["clickable", "frame", "canvas", "video", "audio", "text"];

/// The role that `word` names, in any case.
pub(crate) fn named(word: &str) -> Option<&'static str> {
    let word = match &*word.to_ascii_lowercase() {
        "image" => "img",
        "doc-backlink" | "doc-biblioref" | "doc-glossref" | "doc-noteref" => "link",
        _ => word,
    };
    [CONTROLS, GROUPS, OTHERS].into_iter().flatten().copied().find(|role| role.eq_ignore_ascii_case(word))
}

pub(crate) fn is_control(role: &str) -> bool {
    !role.is_empty() && CONTROLS.contains(&role)
}

pub(crate) fn is_group(role: &str) -> bool {
    !role.is_empty() && GROUPS.contains(&role)
}

pub(crate) fn is_cell(role: &str) -> bool {
    matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader")
}

pub(crate) fn is_table(role: &str) -> bool {
    matches!(role, "table" | "grid" | "treegrid")
}

pub(crate) fn is_dialog(role: &str) -> bool {
    matches!(role, "dialog" | "alertdialog")
}

/// One of several, whose text tells it from the others.
pub(crate) fn is_row(role: &str) -> bool {
    matches!(role, "row" | "listitem" | "article" | "option" | "treeitem") || is_dialog(role)
}

/// Controls whose content is their value, and so never their name.
pub(crate) fn holds_value(role: &str) -> bool {
    matches!(role, "textbox" | "searchbox" | "combobox" | "spinbutton" | "slider")
}

pub(crate) fn is_named_by_content(role: &str) -> bool {
    (is_control(role) && !holds_value(role)) || is_cell(role) || matches!(role, "heading" | "row")
}

/// The role of `node`, or nothing for a plain box.
pub(crate) fn of(node: &Node, parent: &Node) -> &'static str {
    if matches!(node.tag, "iframe" | "frame" | "object" | "embed" | "fencedframe") {
        return "frame";
    }
    for word in node.get("role").unwrap_or_default().split_ascii_whitespace() {
        if matches!(word, "none" | "presentation" | "generic") {
            // What takes focus keeps its role, whatever the page says.
            return Some(native(node, parent)).filter(|role| is_control(role)).unwrap_or_default();
        }
        if let Some(role) = named(word).filter(|role| !OWN.contains(role)) {
            return role;
        }
    }
    native(node, parent)
}

fn native(node: &Node, parent: &Node) -> &'static str {
    let labelled = || node.words("aria-label").or(node.get("@by")).is_some();
    let at_top = parent.traits & trait_bit::IN_SECTION == 0;
    match node.tag {
        "a" if node.get("href").is_some() => "link",
        "button" | "summary" => "button",
        "input" => input(node),
        "textarea" => "textbox",
        "select" if node.get("multiple").is_some() || node.numbers::<u32>("size").any(|size| size > 1) => "listbox",
        "select" => "combobox",
        _ if node.get("@editable").is_some() => "textbox",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
        "img" if node.get("alt") != Some("") || labelled() => "img",
        "svg" if labelled() || node.words("@title").is_some() => "img",
        "ul" | "ol" | "menu" => "list",
        "li" => "listitem",
        "table" => "table",
        "tr" => "row",
        "td" => "cell",
        "th" if node.get("scope") == Some("row") => "rowheader",
        "th" => "columnheader",
        "main" => "main",
        "nav" => "navigation",
        "aside" => "complementary",
        "search" => "search",
        "article" => "article",
        "dialog" => "dialog",
        "fieldset" => "group",
        "form" => "form",
        "section" if labelled() => "region",
        "header" if at_top => "banner",
        "footer" if at_top => "contentinfo",
        "progress" => "progressbar",
        "meter" => "meter",
        "output" => "status",
        "hr" => "separator",
        "canvas" => "canvas",
        "video" => "video",
        "audio" => "audio",
        _ => "",
    }
}

fn input(node: &Node) -> &'static str {
    match node.get("@type").unwrap_or_default() {
        "button" | "submit" | "reset" | "image" | "file" => "button",
        "checkbox" => "checkbox",
        "radio" => "radio",
        "range" => "slider",
        _ if node.get("list").is_some() => "combobox",
        "number" => "spinbutton",
        "search" => "searchbox",
        _ => "textbox",
    }
}
