//! Keeps a CSS selector from spelling out a secret a letter at a time.

use tablatch_protocol::Error;

use crate::target::bad;

/// Only these may have their `value` tested: a field may mirror its secret there.
const NOT_A_FIELD: &str =
    ":is(option,button,li,[type=radio],[type=checkbox],[type=submit],[type=button],[role]:not(input,textarea))";

/// An address with one of these is not matched piece by piece, which would spell out its token.
const TOKEN_MARKS: &[&str] =
    &["token", "key=", "code=", "sig", "secret", "auth=", "pass", "sess", "jwt", "eyJ", "reset/"];

/// Narrows each attribute test in a selector to elements where it can give nothing away.
pub(crate) fn guard(selector: &str) -> Result<String, Error> {
    let odd = || bad("the selector has an unclosed bracket, a comment, or an attribute test that is not plain");
    if selector.contains("/*") || selector.contains(char::is_control) {
        return Err(odd());
    }
    let mut out = String::new();
    let mut chars = selector.chars();
    while let Some(c) = chars.next() {
        out.push(c);
        match c {
            '\\' => out.extend(chars.next()),
            '"' | '\'' => {
                return Err(bad(
                    "only an attribute test may hold quotes; to match by text, give the text in quotes alone",
                ));
            }
            '[' => {
                let rest = chars.as_str();
                let (name, test) =
                    rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !" -_".contains(c)).ok_or_else(odd)?);
                let operator = ["]", "=", "^=", "$=", "*=", "~=", "|="]
                    .into_iter()
                    .find(|operator| test.starts_with(operator))
                    .ok_or_else(odd)?;
                let mut tail = test[operator.len()..].trim_start();
                if operator != "]" {
                    if tail.starts_with(['"', '\'']) {
                        tail = css_string_end(tail).ok_or_else(odd)?;
                    }
                    tail =
                        tail.split_once(']').filter(|(plain, _)| !plain.contains(['"', '\'', '\\'])).ok_or_else(odd)?.1;
                } else {
                    tail = &test[1..];
                }
                let whole = &rest[..rest.len() - tail.len()];
                // However the browser reads a broken selector, no second test can hide in this one.
                if whole.split_once('[').is_some_and(|(_, inner)| inner.contains('=')) {
                    return Err(odd());
                }
                out += whole;
                let name = name.trim().to_ascii_lowercase();
                if operator != "]"
                    && (name.contains("val") && name != "aria-invalid" || matches!(&*name, "content" | "srcdoc"))
                {
                    out += NOT_A_FIELD;
                } else if operator.len() == 2 && matches!(&*name, "href" | "src" | "action") {
                    TOKEN_MARKS.iter().for_each(|mark| {
                        out.extend([
                            ":not([",
                            &name,
                            "*=\"",
                            mark,
                            "\" i][",
                            &name,
                            "*=\"",
                            if mark.ends_with(['/', 'J']) { "/" } else { "=" },
                            "\"])",
                        ])
                    });
                }
                chars = tail.chars();
            }
            _ => {}
        }
    }
    Ok(out)
}

/// What follows the CSS string at the start of `text`.
fn css_string_end(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    let closing = chars.next()?;
    loop {
        match chars.next()? {
            '\\' => drop(chars.next()),
            c if c == closing => return Some(chars.as_str()),
            _ => {}
        }
    }
}
