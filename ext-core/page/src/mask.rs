//! Hides credentials in addresses, titles, log lines and headers.
//!
//! A value is hidden for its name (`access_token=`) or for its shape (a JWT, a vendor's key
//! prefix). Everything else keeps its spelling, because an agent needs ids and hashes.

use std::borrow::Cow;

/// What stands in for a hidden value.
pub const MASK: &str = "***";

/// A name that holds one of these anywhere is a credential's.
const SECRET_PARTS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "apikey",
    "accesskey",
    "privatekey",
    "credential",
    "signature",
    "sessionid",
    "sessid",
    "authorization",
    "cookie",
    "assertion",
    "samlre",
    "csrf",
    "xsrf",
    "verifier",
];
/// These give a credential away only as a name's last word: `api_key`, but not `keyword`.
const SECRET_WORDS: &[&str] = &["auth", "jwt", "otp", "pwd", "pass", "sig", "sid", "session", "hmac", "bearer"];
/// These often name something harmless (`code=US`), so their value has to look generated too.
const DOUBTFUL_WORDS: &[&str] = &["key", "code", "state", "nonce", "ticket", "hash"];
/// Names of long random values that only identify something.
const ID_WORDS: &[&str] = &["id", "ids", "sha", "commit", "rev", "ref", "v", "list", "q", "cursor"];
/// A generated path segment after one of these is a link that signs its holder in.
const SECRET_PATHS: &[&str] = &[
    "reset",
    "token",
    "verif",
    "confirm",
    "invit",
    "magic",
    "activat",
    "unsubscribe",
    "webhook",
    "auth",
    "login",
    "signin",
    "password",
    "session",
    "secret",
];
const KEY_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "hf_",
];

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// The last word of `accessKey`, `access_key` or `user[access-key]`, in lower case.
fn last_word(name: &str) -> String {
    let mut words = name.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let word = words.find(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    word[hump.map_or(0, |at| at + 1)..].to_ascii_lowercase()
}

fn is_secret_name(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    SECRET_PARTS.iter().any(|part| letters.contains(part)) || SECRET_WORDS.contains(&&*last_word(name))
}

/// Whether `value` has a run of at least `least` characters that no person would have chosen.
fn looks_generated(value: &str, least: usize) -> bool {
    value.split(|c: char| !is_token_char(c) && c != '%').any(|run| {
        let turns = run.as_bytes().windows(2).filter(|pair| {
            pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        });
        run.len() >= least && turns.count() * 6 >= run.len()
    })
}

fn is_known_token(word: &str) -> bool {
    word.len() >= 20
        && ((word.starts_with("eyJ") && word.contains('.'))
            || (KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
                && word.bytes().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())))
}

fn is_secret_pair(name: &str, value: &str) -> bool {
    !value.is_empty()
        && (is_secret_name(name)
            || (DOUBTFUL_WORDS.contains(&&*last_word(name)) && (value.len() >= 16 || looks_generated(value, 6))))
}

/// Whether a parameter's value is a credential, or an encoded address that holds one.
fn is_secret_parameter(name: &str, value: &str) -> bool {
    if is_secret_pair(name, value)
        || (!ID_WORDS.contains(&&*last_word(name)) && !value.contains(['%', '/']) && looks_generated(value, 24))
    {
        return true;
    }
    // An address inside an address is encoded once more at each step.
    let mut inner = value.to_owned();
    for _ in 0..3 {
        inner = percent_encoding::percent_decode_str(&inner).decode_utf8_lossy().into_owned();
    }
    inner.split(|c| !is_token_char(c)).any(is_known_token)
        || inner
            .split(['?', '&', '#', ';'])
            .filter_map(|pair| pair.split_once('='))
            .any(|(name, value)| is_secret_pair(name, value))
}

/// An address, absolute or relative, without its user, password and tokens.
pub fn url(address: &str) -> String {
    let mut out = String::with_capacity(address.len());
    let mut rest = address;
    if let Some((scheme, tail)) = address.split_once("//")
        && !scheme.contains(['/', '?', '#'])
    {
        let (authority, path) = tail.split_at(tail.find(['/', '?', '#']).unwrap_or(tail.len()));
        out.extend([scheme, "//"]);
        match authority.rsplit_once('@') {
            Some((_, host)) => out.extend([MASK, "@", host]),
            None => out.push_str(authority),
        }
        rest = path;
    }
    let mut after_secret_path = out.contains("//hooks.");
    for piece in rest.split_inclusive(['?', '&', '#', ';']) {
        let body = piece.trim_end_matches(['?', '&', '#', ';']);
        let (path, value) = body.split_once('=').map_or((body, None), |(path, value)| (path, Some(value)));
        for segment in path.split_inclusive('/') {
            let word = segment.trim_end_matches('/');
            let secret = is_known_token(word) || (after_secret_path && looks_generated(word, 16));
            out.extend([if secret { MASK } else { word }, &segment[word.len()..]]);
            let word = word.to_ascii_lowercase();
            after_secret_path |= SECRET_PATHS.iter().any(|part| word.contains(part)) && !word.contains("author");
        }
        if let Some(value) = value {
            let name = path.rsplit('/').next().unwrap_or(path);
            out.extend(["=", if is_secret_parameter(name, value) { MASK } else { value }]);
        }
        out.push_str(&piece[body.len()..]);
    }
    out
}

/// Prose with the tokens in its addresses hidden, and nothing else changed.
pub fn addresses(prose: &str) -> Cow<'_, str> {
    if !prose.contains('=') && !prose.contains("://") {
        return Cow::Borrowed(prose);
    }
    let ends_word = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '<' | '>' | '`' | '(' | ')');
    let mut out = String::with_capacity(prose.len());
    for piece in prose.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word).trim_end_matches(['.', ',']);
        if word.contains("://") || word.split_once('?').is_some_and(|(_, query)| query.contains('=')) {
            out.extend([&url(word), &piece[word.len()..]]);
        } else {
            out.push_str(piece);
        }
    }
    Cow::Owned(out)
}

/// A title or log line without the tokens in its addresses, its keys and its `name: value` secrets.
pub fn text(line: &str) -> String {
    let line = addresses(line);
    let mut out = String::with_capacity(line.len());
    let mut rest = &*line;
    let mut previous = "";
    while let Some(start) = rest.find(is_token_char) {
        let (gap, tail) = rest.split_at(start);
        let mut word = &tail[..tail.find(|c| !is_token_char(c)).unwrap_or(tail.len())];
        let sign = gap.trim_matches([' ', '"', '\'', '\\']);
        let quoted = gap.chars().next_back().filter(|c| matches!(c, '"' | '\''));
        let value_end = |c: char| quoted.map_or(c.is_whitespace() || "&,;\"')}".contains(c), |quote| c == quote);
        let is_scheme = |word: &str| ["bearer", "basic"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
        // "Reset password: step 2" is prose, so after a bare colon the value must look generated.
        let assigned = (sign == "=" || (sign == ":" && (quoted.is_some() || looks_generated(word, 6))))
            && is_secret_pair(previous, word);
        let secret = !is_scheme(word)
            && (assigned || is_known_token(word) || (gap == " " && is_scheme(previous) && looks_generated(word, 8)));
        if secret {
            word = &tail[..tail.find(value_end).unwrap_or(tail.len())];
        }
        out.extend([gap, if secret { MASK } else { word }]);
        previous = if secret { "" } else { word };
        rest = &tail[word.len()..];
    }
    out + rest
}

/// A header's value as an agent may see it.
pub fn header(name: &str, value: &str) -> String {
    let name = name.to_ascii_lowercase();
    if name.starts_with("access-control-") {
        value.to_owned()
    } else if is_secret_name(&name) || last_word(&name) == "key" || name.contains("-auth-") {
        MASK.to_owned()
    } else if matches!(&*name, "location" | "content-location" | "referer" | ":path") {
        url(value)
    } else {
        text(value)
    }
}
