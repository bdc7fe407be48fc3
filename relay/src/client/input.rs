//! From what a person types, or names a file of, to a parameter's JSON.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use tablatch_protocol::{MAX_BODY_BYTES, MAX_UPLOAD_BYTES, Spec};
use url::{Host, Url};

use super::params::{Kind, Param};

/// JSON that is passed on stays text, so that fields keep their order and numbers their spelling.
pub fn value(spec: &Spec, param: &Param, mut words: Vec<String>) -> Result<Option<Box<RawValue>>> {
    let piped = matches!(param.name.as_str(), "code" | "steps");
    if words.is_empty() && piped && !io::stdin().is_terminal() {
        words.push("-".to_owned());
    }
    let Some(word) = words.first() else {
        return Ok(None);
    };
    let value = match param.kind {
        Kind::Switch | Kind::Boolean => match word.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" | "accept" => true.into(),
            "false" | "no" | "off" | "0" | "dismiss" => false.into(),
            _ => bail!("{word:?} is neither true nor false"),
        },
        Kind::Number => Value::Number(word.trim().parse().ok().with_context(|| format!("{word:?} is not a number"))?),
        Kind::Text if piped && word == "-" => text(io::stdin())?.into(),
        Kind::Text if param.name == "url" && matches!(spec.name, "open" | "navigate") => address(word).into(),
        Kind::Text if !param.choices.is_empty() => word.trim().to_lowercase().into(),
        Kind::Text => word.as_str().into(),
        Kind::Texts if !param.choices.is_empty() => {
            words.iter().flat_map(|word| word.split([',', '+'])).map(|word| word.trim().to_lowercase()).collect()
        }
        Kind::Texts => words.into(),
        Kind::Files => files(words.iter().map(Path::new))?,
        Kind::Json => return json(word, param.name == "steps").map(Some),
    };
    Ok(Some(to_raw_value(&value)?))
}

/// Reads text as editors save it: a byte order mark is dropped.
pub fn text(source: impl Read) -> Result<String> {
    let text = io::read_to_string(source.take(MAX_BODY_BYTES as u64 + 1))?;
    ensure!(text.len() <= MAX_BODY_BYTES, "it is over {MAX_BODY_BYTES} bytes");
    let text = text.trim_start_matches('\u{feff}');
    ensure!(!text.trim().is_empty(), "it is empty");
    Ok(text.to_owned())
}

/// JSON given in place, in a file or on standard input. Steps may also be one a line, or `{"steps": […]}`.
fn json(word: &str, steps: bool) -> Result<Box<RawValue>> {
    let text = match word {
        "-" => text(io::stdin()).context("standard input")?,
        _ if word.trim_start().starts_with(['{', '[']) => word.to_owned(),
        _ => text(File::open(word).with_context(|| format!("{word:?} is neither JSON nor a file"))?)?,
    };
    if !steps || text.trim_start().starts_with('[') {
        return Ok(serde_json::from_str(&text)?);
    }
    let whole = serde_json::from_str::<BTreeMap<String, Box<RawValue>>>(&text).unwrap_or_default();
    if let (Some(steps), 1) = (whole.get("steps"), whole.len()) {
        return Ok(steps.clone());
    }
    let lines: Result<Vec<Box<RawValue>>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    Ok(to_raw_value(&lines?)?)
}

/// The `files` of an upload.
pub fn files<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<Value> {
    let mut total = 0;
    let file = |path: &Path| {
        let cannot = || format!("cannot read {}", path.display());
        let about = fs::metadata(path).with_context(cannot)?;
        ensure!(about.is_file(), "{} is not a file", path.display());
        total += about.len();
        ensure!(total <= MAX_UPLOAD_BYTES as u64, "an upload may have {} MB in all", MAX_UPLOAD_BYTES >> 20);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(json!({ "name": name, "base64": BASE64_STANDARD.encode(fs::read(path).with_context(cannot)?) }))
    };
    paths.map(file).collect()
}

/// Gives a scheme to an address typed without one: http for this machine and for numeric hosts, else https.
pub fn address(typed: &str) -> String {
    let typed = typed.trim();
    let has_scheme = Url::parse(typed).is_ok_and(|url| {
        // `localhost:3000` parses too, with the port as its path.
        !url.cannot_be_a_base() || !url.path().starts_with(|c: char| c.is_ascii_digit())
    });
    if has_scheme || typed.starts_with(['/', '.', '#', '?']) || ["back", "forward", "reload"].contains(&typed) {
        return typed.to_owned();
    }
    let plain = format!("http://{typed}");
    match Url::parse(&plain).as_ref().map(Url::host) {
        Ok(Some(Host::Domain(name))) if name.trim_end_matches('.').rsplit('.').next() != Some("localhost") => {
            format!("https://{typed}")
        }
        Ok(_) => plain,
        Err(_) => typed.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn addresses_get_the_scheme_that_a_person_means() {
        for (typed, meant) in [
            (" example.com/a?b=http://c ", "https://example.com/a?b=http://c"),
            ("example.com:8443", "https://example.com:8443"),
            ("localhost:3000/app", "http://localhost:3000/app"),
            ("App.Localhost", "http://App.Localhost"),
            ("localhost.example.com", "https://localhost.example.com"),
            ("127.0.0.1:8080", "http://127.0.0.1:8080"),
            ("[::1]:8080", "http://[::1]:8080"),
        ] {
            assert_eq!(address(typed), meant);
        }
        for kept in [
            "http://example.com",
            "javascript:alert(1)",
            "file:///etc/hosts",
            "about:blank",
            "back",
            "/docs",
            "two words",
            "",
        ] {
            assert_eq!(address(kept), kept);
        }
    }
}
