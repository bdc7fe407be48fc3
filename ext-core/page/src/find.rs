//! Searches a whole page for text or a role.

use tablatch_protocol::{Code, Error};

use crate::{
    Tree, clip,
    outline::{self, Kind, Line, Options},
    quote, role,
    target::unquote,
    words::{fold, typed},
};

/// Context is looked up for each match, so their number is bounded.
pub const MOST_MATCHES: usize = 2_000;
/// How much of a long text is shown on each side of a match.
const AROUND: usize = 70;

/// The matches as lines, each with a ref and some context, and how many there are in all.
pub fn find(tree: &Tree, text: Option<&str>, role: Option<&str>) -> Result<(Vec<Line>, usize), Error> {
    let unknown = |word| {
        Error::new(Code::BadRequest, format!("{} is not a role", quote(word, 40)))
            .hint("use a role as snapshot prints it, such as button, link or textbox")
    };
    let role = role.map(|word| role::named(word.trim()).ok_or_else(|| unknown(word))).transpose()?;
    let phrase = typed(text.unwrap_or_default());
    if phrase.is_empty() && role.is_none() {
        return Err(Error::new(Code::BadRequest, "find needs text or a role"));
    }
    let mut lines = outline::lines(tree, Options { sentences: true, ..Options::default() });
    if let Some(role) = role {
        lines
            .retain(|line| line.text.split(' ').next() == Some(role) || (role == "text" && line.text.starts_with('"')));
    }
    let mut candidates: Vec<_> = lines
        .into_iter()
        .filter(|line| line.kind != Kind::Gap)
        .map(|line| (typed(&words_of(&line.text)), line))
        .collect();
    // The words in any order are second best.
    if candidates.iter().any(|(words, _)| words.contains(&phrase)) {
        candidates.retain(|(words, _)| words.contains(&phrase));
    } else {
        candidates.retain(|(words, _)| phrase.split(' ').all(|word| words.contains(word)));
    }
    let count = candidates.len();
    let (exact, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|(words, _)| *words == phrase && !phrase.is_empty());
    let found = exact.into_iter().chain(others).take(MOST_MATCHES).map(|(_, line)| {
        let text = match line.text.starts_with('"') {
            true => format!("text {}", excerpt(&words_of(&line.text), &phrase)),
            false => line.text.clone(),
        };
        let context = if matches!(tree.nodes[line.node].role, "heading" | "row") || line.kind == Kind::Group {
            String::new()
        } else {
            tree.context(line.node)
        };
        // An element with text of its own has a handle; a row or a heading may leave that to a part.
        let part = || tree.span(line.node).find_map(|at| tree.nodes[at].handle());
        let handle = line.handle.or_else(part).or_else(|| tree.handle(line.node));
        let behind = if line.behind { " (behind the dialog)" } else { "" };
        Line { text: text + &context + behind, handle, depth: 0, behind: false, ..line }
    });
    Ok((found.collect(), count))
}

/// What the page itself said in a line: its quoted parts.
fn words_of(mut line: &str) -> String {
    let mut words = String::new();
    while let Some((inner, rest)) = line.find('"').and_then(|at| unquote(&line[at..]).ok()) {
        words.extend([&inner, " "]);
        line = rest;
    }
    words.pop();
    words
}

fn excerpt(text: &str, phrase: &str) -> String {
    let lower = fold(text);
    let at = lower.find(phrase).or_else(|| lower.find(phrase.split([' ', '\'']).next()?)).unwrap_or(0);
    let start = text[..at]
        .char_indices()
        .rev()
        .nth(AROUND)
        .map_or(0, |(start, _)| text[start..at].find(' ').map_or(start, |space| start + space + 1));
    let most = 2 * AROUND + clip(phrase, 200).len();
    format!("{}{}", if start > 0 { "…" } else { "" }, quote(&text[start..], most))
}
