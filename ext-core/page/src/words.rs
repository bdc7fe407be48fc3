//! Small things done to page text in many places.

/// Characters that only steer line breaking, and the private-use glyphs of icon fonts.
fn is_wordless(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// Appends `text` with each run of white space as one space, and none at the start.
pub(crate) fn push_collapsed(out: &mut String, text: &str) {
    let mut spaced = out.is_empty() || out.ends_with([' ', '\n']);
    let mut kept = 0;
    for (at, c) in text.char_indices() {
        if c.is_ascii_graphic() || (c == ' ' && !spaced) {
            spaced = c == ' ';
        } else if c.is_whitespace() || is_wordless(c) {
            out.push_str(&text[kept..at]);
            kept = at + c.len_utf8();
            if c.is_whitespace() && !std::mem::replace(&mut spaced, true) {
                out.push(' ');
            }
        } else {
            spaced = false;
        }
    }
    out.push_str(&text[kept..]);
}

pub(crate) fn collapse(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    push_collapsed(&mut out, text);
    out.truncate(out.trim_end().len());
    out
}

pub(crate) fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Text in lower case, with every byte offset as it was.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
    text.chars().map(lower).collect()
}

/// Text as a person would type it in a search: folded, collapsed, and with straight quotes.
pub(crate) fn typed(text: &str) -> String {
    let text = fold(&collapse(text));
    if text.is_ascii() { text } else { text.replace(['‘', '’'], "'").replace(['“', '”'], "\"") }
}

/// Where `phrase` stands in `text` as whole words: "Invoice 7" is not in "Invoice 70".
pub(crate) fn phrases<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |a: Option<char>, b: Option<char>| {
        [a, b].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{e00}'))
    };
    text.match_indices(phrase).map(|(at, _)| at).filter(move |&at| {
        !joins(text[..at].chars().next_back(), phrase.chars().next())
            && !joins(phrase.chars().next_back(), text[at + phrase.len()..].chars().next())
    })
}

/// `text` in pieces of at most `most` bytes, cut after a line or else a word where there is one.
pub(crate) fn pieces(mut text: &str, most: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = text.len();
        if end > most {
            end = (0..=most).rev().find(|&at| text.is_char_boundary(at))?;
            let late = |c: char| text[..end].rfind(c).filter(|&at| at > most / 2);
            end = late('\n').or_else(|| late(' ')).map_or(end, |at| at + 1);
        }
        let (piece, rest) = text.split_at(end);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
