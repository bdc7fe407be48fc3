//! The rules file, as it is imported, exported and stored.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use tablatch_protocol::Level;

use crate::{Pattern, Rule, Rules, text::one_line};

const VERSION: u32 = 1;
pub const MAX_FILE_BYTES: usize = 8 * 1024 * 1024;
const SHAPE: &str = r#"{"version":1,"rules":[{"site":"example.com","level":"act"}]}"#;

/// A rules file in which every entry is sound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RulesFile {
    pub default: Option<Level>,
    /// One for each pattern. Of two entries with the same pattern the lower counts.
    pub rules: Vec<Rule>,
    /// How many entries repeated a pattern.
    pub repeats: usize,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Value>,
}

// An unknown key is refused because it may be a misspelt one, such as `"defualt": "deny"`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a> {
    #[serde(rename = "version")]
    _version: Option<Value>,
    default: Option<String>,
    #[serde(borrow)]
    rules: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a site and a level")]
struct Entry {
    site: String,
    level: String,
    #[serde(default)]
    may_ask: bool,
}

impl RulesFile {
    /// The error names the first bad entry and the cause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        if !text.trim_start().starts_with('{') {
            let start = one_line(text, 20);
            let found = if start.is_empty() { "is empty".to_owned() } else { format!("begins with “{start}”") };
            return Err(format!("This is not a rules file: it {found}. One looks like {SHAPE}"));
        }
        let unreadable =
            |error| format!("The text is not in the expected form: {}.", one_line(&format!("{error}"), 200));
        let Versioned { version } = serde_json::from_str(text).map_err(unreadable)?;
        if let Some(version) = version.filter(|v| v.as_f64() != Some(VERSION.into()) && v != "1") {
            let version = one_line(&version.to_string(), 20);
            return Err(format!("The file has version {version}; this Tablatch reads version {VERSION}."));
        }
        let document: Document = serde_json::from_str(text).map_err(unreadable)?;
        let default = document.default.map(|level| one_line(&level, 40).parse()).transpose();
        let default = default.map_err(|cause| format!("The default: {cause}."))?;

        let mut rules = BTreeMap::<Pattern, Rule>::new();
        for (index, json) in document.rules.iter().enumerate() {
            let rule = parse_entry(json).map_err(|cause| format!("Rule {}{cause}.", index + 1))?;
            if rules.get(&rule.site).is_none_or(|earlier| rule.level < earlier.level) {
                rules.insert(rule.site.clone(), rule);
            }
        }
        Ok(Self { default, repeats: document.rules.len() - rules.len(), rules: rules.into_values().collect() })
    }
}

fn parse_entry(json: &RawValue) -> Result<Rule, String> {
    let entry: Entry = serde_json::from_str(json.get()).map_err(|error| {
        // The position counts from the start of the entry, which would mislead.
        let error = error.to_string();
        let cause = error.rsplit_once(" at line ").map_or(&*error, |(cause, _)| cause);
        format!(" ({}): {}", one_line(json.get(), 80), one_line(cause, 200))
    })?;
    let named = |cause: String| format!(" ({}): {cause}", one_line(&entry.site, 80));
    Ok(Rule {
        site: entry.site.parse::<Pattern>().map_err(|error| named(error.to_string()))?,
        level: one_line(&entry.level, 40).parse().map_err(named)?,
        may_ask: entry.may_ask,
    })
}

impl Rules {
    /// Takes in a file's rules, each in place of any with the same pattern.
    pub fn merge(&mut self, file: RulesFile) {
        self.default = file.default.unwrap_or(self.default);
        file.rules.into_iter().for_each(|rule| self.set(rule));
    }

    /// The file that the person saves, with one rule a line.
    pub fn export(&self) -> String {
        self.write(false)
    }

    /// The same with `may_ask`, which only the extension's own copy keeps.
    pub fn stored(&self) -> String {
        self.write(true)
    }

    fn write(&self, keep_may_ask: bool) -> String {
        let lines: Vec<String> = self
            .iter()
            .map(|rule| {
                let site = Value::from(rule.site.to_string());
                let may_ask = if keep_may_ask && rule.may_ask { r#", "may_ask": true"# } else { "" };
                format!("\n    {{\"site\": {site}, \"level\": \"{}\"{may_ask}}}", rule.level)
            })
            .collect();
        format!(
            "{{\n  \"version\": {VERSION},\n  \"default\": \"{}\",\n  \"rules\": [{}\n  ]\n}}\n",
            self.default,
            lines.join(",")
        )
    }
}
