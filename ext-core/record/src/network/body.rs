//! Hides the secrets in a body: JSON, a form, a multipart form, or any part of one.

use percent_encoding::percent_decode_str;
use tablatch_page::mask::{self, MASK};

/// What forms call their secret fields, beyond the names of credentials.
const SECRET_FIELDS: &[&str] = &[
    "pin",
    "pw",
    "cvv",
    "cvc",
    "csc",
    "totp",
    "mfa",
    "2fa",
    "passcode",
    "passphrase",
    "card",
    "cardnumber",
    "cardno",
    "ccnumber",
    "ccnum",
    "cccsc",
    "ccexp",
    "creditcard",
    "securitycode",
    "onetimecode",
    "verificationcode",
];

fn is_secret(name: &str, value: &str) -> bool {
    let plain: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let plain = plain.to_ascii_lowercase();
    let last = name.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let last = last.into_iter().find(|word| !word.is_empty());
    let is_field = |word: &str| SECRET_FIELDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    let is_code = value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    !matches!(value, "" | "null" | "true" | "false")
        && (is_field(&plain)
            || last.is_some_and(is_field)
            || (is_code && (plain.ends_with("code") || value.len() >= 13 && plain == "number"))
            || (plain != "key" && mask::header(name, "") == MASK))
}

pub fn mask_body(body: &str) -> String {
    let masked = if body.starts_with("--") {
        mask_parts(body)
    } else if body.contains('=') && !body.contains(['"', ' ', '\n']) {
        mask_form(body)
    } else {
        mask_members(body)
    };
    mask::text(&masked)
}

fn mask_form(body: &str) -> String {
    let pairs = body.split('&').map(|pair| match pair.split_once('=') {
        Some((name, value)) if is_secret(&percent_decode_str(name).decode_utf8_lossy(), value) => {
            format!("{name}={MASK}")
        }
        _ => pair.to_owned(),
    });
    Vec::from_iter(pairs).join("&")
}

fn mask_parts(body: &str) -> String {
    let boundary = format!("\r\n{}", body.lines().next().unwrap_or_default());
    let parts = body.split(&boundary).map(|part| {
        let (head, value) = part.split_once("\r\n\r\n").unwrap_or((part, ""));
        let name = head.split_once(" name=\"");
        match name.and_then(|(_, rest)| rest.split_once('"')) {
            Some((name, _)) if is_secret(name, value) => format!("{head}\r\n\r\n{MASK}"),
            _ => mask_members(part),
        }
    });
    Vec::from_iter(parts).join(&boundary)
}

/// The length of the JSON string's content that `text` starts with.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let end = text.find(|c| {
        let ends = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    });
    end.unwrap_or(text.len())
}

/// Works on the text, so that the rest keeps its order and spelling, and a cut body is masked too.
fn mask_members(body: &str) -> String {
    let mut out = String::with_capacity(body.len());
    let mut rest = body;
    while let Some(quote) = rest.find('"') {
        let name = &rest[quote + 1..][..string_length(&rest[quote + 1..])];
        let after = rest.get(quote + name.len() + 2..).unwrap_or_default();
        let value = after.trim_start().strip_prefix(':').map(str::trim_start);
        let (tail, length) = match value.map(|value| (value, value.strip_prefix('"'))) {
            Some((_, Some(text))) => (text, string_length(text)),
            Some((bare, None)) => {
                let end = bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-');
                (bare, end.unwrap_or(bare.len()))
            }
            None => (after, 0),
        };
        if is_secret(name, &tail[..length]) {
            let is_text = value.is_some_and(|value| value.starts_with('"'));
            let lead = &rest[..rest.len() - value.map_or(0, str::len)];
            out.extend([lead, "\"", MASK, "\""]);
            rest = tail.get(length + usize::from(is_text)..).unwrap_or_default();
        } else {
            out.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
        }
    }
    out + rest
}
