//! One element as the agent sees it: role, name, value and states.

use std::fmt::Write;

use crate::{
    Tree, clip,
    facts::{Node, flag},
    mask,
    name::{self, Source},
    quote, role,
    tree::trait_bit::{ARIA_DISABLED, CONTROL},
    words::{fold, has_words},
};

/// A longer name is cut, and its content is then printed under it.
pub(crate) const NAME_CHARS: usize = 150;
/// Likewise a longer value.
pub(crate) const VALUE_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct Item {
    pub role: &'static str,
    pub name: String,
    pub tag: String,
    pub states: Vec<&'static str>,
    pub secret: bool,
    /// Its line in a snapshot, without the ref.
    pub line: String,
    /// Whether the name says all that its content does.
    pub(crate) says_content: bool,
    /// The page gave it no name, so this one is ours.
    pub(crate) guessed: bool,
}

impl Tree<'_> {
    pub fn item(&self, at: usize) -> Item {
        let node = &self.nodes[at];
        let (mut name, source) = self.name(at);
        let role = match node.role {
            "" if node.get("@scroll").is_some() || self.seen(at).is_empty() => "group",
            "" => "text",
            role => role,
        };
        // A tick or a cross that a style sheet draws says less than a guess does.
        let is_glyph = source == Source::Content && !has_words(&name) && self.seen(at).is_empty();
        let guessed = (name.is_empty() || is_glyph) && role::is_control(role);
        if guessed {
            name = Some(self.guess_name(at)).filter(|guess| !guess.is_empty()).unwrap_or(name);
        } else if name.is_empty() && role == "text" {
            name = clip(self.seen(at), NAME_CHARS + 1).to_owned();
        }
        if let std::borrow::Cow::Owned(masked) = mask::addresses(&name) {
            name = masked;
        }
        let long = clip(&name, NAME_CHARS).len() < name.len();
        let mut line = String::from(role);
        if !name.is_empty() {
            line.push(' ');
            line += &quote(&name, if long { NAME_CHARS / 2 } else { NAME_CHARS });
        }
        let shows_value = self.write_value(at, &mut line);
        let states = self.states(at);
        // Acting takes care of the pointer, so the agent need not be told.
        for state in states.iter().filter(|state| **state != "on-hover") {
            line.extend([" ", state]);
        }
        if let [x, across, y, down] = node.numbers::<i64>("@scroll").collect::<Vec<_>>()[..] {
            line += " scrollable";
            for (axis, at, end) in [("x", x, across), ("y", y, down)].into_iter().filter(|(.., end)| *end > 4) {
                let _ = write!(line, " {axis}={at}/{end}");
            }
        }
        let content = self.seen(at);
        let repeats = || content.len() <= name.len() && fold(&name).contains(&fold(content));
        // A badge's count is often hidden from screen readers, and so from the name. A list's
        // numbering is too, and is not missed.
        let hides_count = || {
            let numbered =
                content.split_once(". ").filter(|(number, _)| number.chars().all(|c| c.is_ascii_digit() || c == '.'));
            numbered.map_or(content, |(_, rest)| rest).chars().any(|c| c.is_ascii_digit() && !name.contains(c))
        };
        let says_content = shows_value
            || (!long && ((source == Source::Content && !hides_count()) || repeats() || !has_words(content)));
        Item {
            role,
            name,
            tag: node.tag.to_owned(),
            states,
            secret: node.get("@secret").is_some(),
            line,
            says_content,
            guessed,
        }
    }

    /// Returns whether the value that it wrote is the element's content.
    fn write_value(&self, at: usize, line: &mut String) -> bool {
        let node = &self.nodes[at];
        if node.role == "heading" {
            let _ = write!(line, " h{}", heading_level(node));
        }
        let kind = node.get("@type").unwrap_or_default();
        if let Some(kind) = ["file", "date", "time", "datetime-local", "month", "week", "color"]
            .into_iter()
            .find(|known| *known == kind)
        {
            line.extend([" type=", kind]);
        }
        if let Some(secret) = describe_secret(node) {
            line.extend([" ", &secret]);
            return true;
        }
        let chosen = node.attributes().filter(|(name, _)| *name == "@chosen").map(|(_, label)| label);
        let own = match node.role {
            "listbox" => Some(chosen.collect::<Vec<_>>().join(", ")),
            role if role::holds_value(role) || matches!(role, "progressbar" | "meter") || kind == "file" => {
                name::value(node).map(str::to_owned)
            }
            _ => return false,
        };
        let content = self.seen(at);
        let from_content = own.is_none() && content.len() <= VALUE_CHARS;
        let value = if from_content { content } else { own.as_deref().unwrap_or_default() };
        if !value.is_empty() {
            line.extend([" value=", &quote(&mask::addresses(clip(value, 10 * VALUE_CHARS)), VALUE_CHARS)]);
        }
        from_content
    }

    fn states(&self, at: usize) -> Vec<&'static str> {
        let node = &self.nodes[at];
        let mut states = Vec::new();
        let mut add = |state| {
            if !states.contains(&state) {
                states.push(state);
            }
        };
        let checks_itself = matches!(node.get("@type"), Some("checkbox" | "radio"));
        for (name, value) in node.attributes() {
            match (name, value) {
                ("aria-checked", _) if checks_itself => {}
                ("@checked" | "aria-checked", "true") => add("checked"),
                ("@checked" | "aria-checked" | "aria-pressed", "mixed") => add("mixed"),
                ("aria-pressed", "true") => add("pressed"),
                ("aria-selected", "true") => add("selected"),
                ("aria-expanded", "true") => add("expanded"),
                ("aria-expanded", "false") => add("collapsed"),
                ("aria-current", current) if !matches!(current, "" | "false") => add("current"),
                ("aria-sort", "ascending") => add("ascending"),
                ("aria-sort", "descending") => add("descending"),
                ("@disabled", _) => add("disabled"),
                ("readonly", _) | ("aria-readonly", "true") => add("readonly"),
                ("required", _) | ("aria-required", "true") => add("required"),
                ("@invalid", _) | ("aria-invalid", "true") => add("invalid"),
                ("aria-busy", "true") => add("busy"),
                ("@modal", _) | ("aria-modal", "true") => add("modal"),
                ("draggable", "true") => add("draggable"),
                _ => {}
            }
        }
        if node.tag == "summary" {
            add(if self.nodes[node.parent].get("open").is_some() { "expanded" } else { "collapsed" });
        }
        if self.is(at, ARIA_DISABLED) && role::is_control(node.role) {
            add("disabled");
        }
        if node.has(flag::HOVER) {
            add("on-hover");
        } else if !node.is_seen() && !self.is(at, CONTROL) && self.seen(at).is_empty() {
            add("unseen");
        }
        states
    }
}

pub(crate) fn heading_level(node: &Node) -> usize {
    let of_tag = || node.tag.strip_prefix('h')?.parse().ok();
    node.numbers("aria-level").next().or_else(of_tag).unwrap_or(2).clamp(1, 6)
}

/// All that is ever said of a secret field's value.
pub(crate) fn describe_secret(node: &Node) -> Option<String> {
    node.get("@secret")?;
    Some(match node.numbers::<u32>("@length").next() {
        None | Some(0) => "secret".to_owned(),
        Some(length) => format!("secret filled ({length} characters)"),
    })
}
