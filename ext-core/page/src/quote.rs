//! Keeps text from a page from passing for anything but text.

use std::fmt::Write;

/// Characters that move the cursor, reorder a line or carry words that no person sees. The two
/// joiners are absent because emoji and several scripts need them.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
        )
}

fn push_printable(out: &mut String, c: char) {
    if is_unprintable(c) {
        let _ = write!(out, "\\u{{{:x}}}", u32::from(c));
    } else {
        out.push(c);
    }
}

/// The first `max_chars` characters of `text`.
pub fn clip(text: &str, max_chars: usize) -> &str {
    if text.len() <= max_chars {
        return text;
    }
    text.char_indices().nth(max_chars).map_or(text, |(at, _)| &text[..at])
}

/// `text` on one line between double quotes. An ellipsis after the closing quote marks a cut.
pub fn quote(text: &str, max_chars: usize) -> String {
    let kept = clip(text, max_chars);
    let mut out = String::with_capacity(kept.len() + 2);
    out.push('"');
    for c in kept.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            ' '..='~' => out.push(c),
            _ => push_printable(&mut out, c),
        }
    }
    out.push('"');
    if kept.len() < text.len() {
        out.push('…');
    }
    out
}

/// Whether `rest`, which follows a `<`, would read as one of the fence's own tags.
fn is_fence_tag(rest: &str) -> bool {
    let mut letters = rest
        .chars()
        .take(64)
        .skip_while(|c| !c.is_alphanumeric() && *c != '<')
        .filter(|c| !matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}'));
    "page".chars().all(|want| letters.next().is_some_and(|c| c.eq_ignore_ascii_case(&want)))
        && letters.find(|c| !c.is_whitespace()).is_some_and(|c| matches!(c, '>' | '＞' | '/'))
}

/// Sets page content between the lines `<page>` and `</page>`. Inside, a look-alike of either gets
/// a backslash after its bracket, and unprintable characters bar line feeds and tabs are escaped.
pub fn fence(body: &str) -> String {
    let body = body.trim_end_matches('\n');
    let mut out = String::with_capacity(body.len() + 16);
    out.push_str("<page>\n");
    for (at, c) in body.char_indices() {
        match c {
            '<' | '＜' if is_fence_tag(&body[at + c.len_utf8()..]) => out.push_str("<\\"),
            '\n' | '\t' | ' '..='~' => out.push(c),
            _ => push_printable(&mut out, c),
        }
    }
    out.push_str(if body.is_empty() { "</page>" } else { "\n</page>" });
    out
}
