//! Names for controls that the page left without one.

use crate::{
    Tree, clip,
    facts::{Node, flag},
    role,
    words::{collapse, fold, has_words},
};

/// Words in a class or a file name that say what a control does.
const PURPOSES: &[&str] = &[
    "add", "back", "bookmark", "calendar", "cancel", "cart", "clear", "close", "collapse", "copy", "delete", "destroy",
    "dismiss", "download", "edit", "expand", "favorite", "filter", "help", "home", "like", "logout", "menu", "minus",
    "more", "next", "pause", "play", "plus", "prev", "previous", "print", "refresh", "remove", "reply", "save",
    "search", "send", "settings", "share", "sort", "star", "submit", "toggle", "trash", "undo", "upload",
];
const ICON_PREFIXES: &[&str] =
    &["fa-", "bi-", "mdi-", "icon-", "lucide-", "glyphicon-", "ri-", "ti-", "pi-", "octicon-", "codicon-", "anticon-"];
/// What follows those prefixes without naming an icon.
const ICON_STYLES: &[&str] =
    &["solid", "regular", "light", "brands", "fw", "lg", "sm", "xs", "2x", "only", "button", "btn", "icon"];

impl Tree<'_> {
    pub(crate) fn guess_name(&self, at: usize) -> String {
        let node = &self.nodes[at];
        let parts = || self.nodes[self.span(at)].iter().take(20);
        let attribute = |names: &[&str]| names.iter().find_map(|name| node.words(name)).map(spell_out);
        let guess = if node.is_field()
            || role::holds_value(node.role)
            || matches!(node.role, "checkbox" | "radio" | "switch")
        {
            attribute(&["data-placeholder"]).or_else(|| self.text_beside(at)).or_else(|| attribute(&["name", "id"]))
        } else {
            // An icon font's ligature is visible text that the page hid from screen readers.
            Some(self.seen(at).to_owned())
                .filter(|text| !text.is_empty())
                .or_else(|| parts().find_map(icon))
                .or_else(|| parts().find_map(purpose))
                .or_else(|| node.words("href").and_then(file_stem).map(spell_out))
                .or_else(|| self.text_beside(at))
                .or_else(|| attribute(&["data-testid", "name", "id"]))
        };
        collapse(clip(&guess.unwrap_or_default(), 80))
    }

    /// A field's label stands before it, and a checkbox's after it.
    fn text_beside(&self, at: usize) -> Option<String> {
        let scope = self.lineage(at).skip(1).take(4).find(|&outer| self.seen(outer).len() > self.seen(at).len())?;
        let is_text = |&other: &usize| {
            let labels_another = || self.lineage(other).take(4).any(|at| self.nodes[at].get("@for").is_some());
            self.nodes[other].is_text() && has_words(self.seen(other)) && !labels_another()
        };
        let before = || (scope..at).rev().take(50).find(is_text);
        let after = || (self.nodes[at].end..self.nodes[scope].end).take(50).find(is_text);
        let first = || self.span(scope).take(50).find(is_text);
        let found = match self.nodes[at].role {
            "checkbox" | "radio" | "switch" => after().or_else(first),
            "button" | "link" | "clickable" => first(),
            _ => before().or_else(after),
        }?;
        // Take the whole of a label that is written in several pieces.
        let whole = self.lineage(found).take_while(|&outer| !self.span(outer).contains(&at));
        let block = whole.reduce(|inner, outer| if self.nodes[inner].has(flag::BLOCK) { inner } else { outer })?;
        Some(self.seen(block).trim_end_matches([':', '*', ' ']).to_owned())
    }
}

fn icon(node: &Node) -> Option<String> {
    let in_class = || {
        let classes = node.get("class")?.split_ascii_whitespace();
        let mut names = classes.filter_map(|class| ICON_PREFIXES.iter().find_map(|prefix| class.strip_prefix(prefix)));
        names.find(|name| !ICON_STYLES.contains(name))
    };
    let name =
        ["title", "data-tooltip", "data-title", "data-icon", "icon"].into_iter().find_map(|name| node.words(name));
    let name = name.or_else(in_class).or_else(|| match node.tag {
        "use" => {
            node.get("href").or(node.get("xlink:href"))?.rsplit('#').next().map(|id| id.trim_start_matches("icon-"))
        }
        "svg" => node.get("data-testid")?.strip_suffix("Icon"),
        "img" => file_stem(node.get("src")?),
        tag if tag.ends_with("-icon") => node.get("name"),
        _ => None,
    });
    name.filter(|name| has_words(name)).map(spell_out)
}

fn purpose(node: &Node) -> Option<String> {
    let words =
        spell_out(&["class", "id", "data-testid", "name"].map(|name| node.get(name).unwrap_or_default()).join(" "));
    words.rsplit(' ').find(|word| PURPOSES.contains(word)).map(str::to_owned)
}

/// `trash` in `/icons/trash.svg?v=2`, unless it may be an id or a token.
fn file_stem(address: &str) -> Option<&str> {
    let file = address.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()?;
    let stem = file.split('.').next()?;
    (!address.starts_with("data:")
        && (2..24).contains(&stem.len())
        && stem.chars().all(|c| c.is_alphabetic() || "-_".contains(c)))
    .then_some(stem)
}

/// `first_name` or `firstName` as "first name".
fn spell_out(identifier: &str) -> String {
    let mut words = String::new();
    for c in clip(identifier, 300).chars() {
        if c.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if "-_[]".contains(c) { ' ' } else { c });
    }
    fold(&collapse(&words))
}
