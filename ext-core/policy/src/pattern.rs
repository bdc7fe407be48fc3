//! The site patterns of rules and limits.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    Site, SiteError,
    path::Path,
    site::{MAX_PATTERN_BYTES, has_port, has_scheme},
};

/// `example.com`, `*.example.com`, `localhost:3000` or `https://example.com/app`.
///
/// Patterns sort by host, port and path, which the index of the rules relies on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    host: String,
    port: Option<u16>,
    path: Path,
    wildcard: bool,
    https: Option<bool>,
    /// Empty, or with a leading and no trailing slash.
    path_text: String,
}

impl Pattern {
    /// The pattern for exactly this site's origin. An address can have a host that no pattern
    /// spells, such as `*.example.com`, which must not turn into a wildcard once it is stored.
    pub fn origin(site: &Site) -> Result<Self, SiteError> {
        if site.host().contains('*') {
            return Err(SiteError::Host);
        }
        site.origin().parse()
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// None for both http and https.
    pub fn scheme(&self) -> Option<&'static str> {
        self.https.map(|https| if https { "https" } else { "http" })
    }

    /// None for any port.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Empty for any path.
    pub fn path(&self) -> &str {
        &self.path_text
    }

    pub fn is_wildcard(&self) -> bool {
        self.wildcard
    }

    /// Whether the pattern takes in subdomains when it stands in a deny or a limit.
    pub fn reaches_subdomains(&self) -> bool {
        self.wildcard || self.https.is_none() && self.path_text.is_empty()
    }

    /// Whether a rule with this pattern applies to the site.
    pub fn matches(&self, site: &Site) -> bool {
        self.matches_origin(site, self.wildcard) && site.path().surely_under(&self.path)
    }

    /// Whether a deny or a limit with this pattern applies to the site.
    pub fn covers(&self, site: &Site) -> bool {
        self.matches_origin(site, self.reaches_subdomains()) && site.path().possibly_under(&self.path)
    }

    pub(crate) fn parsed_path(&self) -> &Path {
        &self.path
    }

    /// Whether the pattern names a path on the site's origin, be it the site's own or another.
    pub(crate) fn splits_origin(&self, site: &Site) -> bool {
        !self.path_text.is_empty() && self.matches_origin(site, self.wildcard)
    }

    /// Whether a deny with this pattern covers all that `other` matches.
    pub(crate) fn swallows(&self, other: &Self) -> bool {
        let subdomains = self.reaches_subdomains();
        self.matches_host(&other.host, subdomains)
            && (subdomains || !other.wildcard)
            && self.port.is_none_or(|port| other.port == Some(port))
            && self.https.is_none_or(|https| other.https == Some(https))
            && other.path.possibly_under(&self.path)
    }

    /// Of two patterns that match a site, the one with the greater value decides.
    pub(crate) fn specificity(&self) -> impl Ord + use<> {
        // A path ranks with a port, or a rule for an origin would override `example.com/admin`.
        let narrow = self.port.is_some() || !self.path_text.is_empty();
        (self.host.len(), !self.wildcard, narrow, self.path.depth())
    }

    fn matches_origin(&self, site: &Site, subdomains: bool) -> bool {
        self.matches_host(site.host(), subdomains)
            && self.port.is_none_or(|port| port == site.port())
            && self.scheme().is_none_or(|scheme| scheme == site.scheme())
    }

    fn matches_host(&self, host: &str, subdomains: bool) -> bool {
        host.strip_suffix(&self.host).is_some_and(|labels| labels.is_empty() || subdomains && labels.ends_with('.'))
    }
}

impl FromStr for Pattern {
    type Err = SiteError;

    /// Also takes a pasted address, whose query and fragment are dropped, and the `*://` and `/*`
    /// of the browser's own match patterns.
    fn from_str(text: &str) -> Result<Self, SiteError> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let text = text.split(['?', '#']).next().unwrap_or_default();
        if text.is_empty() {
            return Err(SiteError::Empty);
        }
        let (https, rest) = split_scheme(text)?;
        let wildcard = rest.starts_with("*.");
        let rest = rest.strip_prefix("*.").unwrap_or(rest);
        let rest = rest.strip_suffix("/*").unwrap_or(rest);
        if rest.contains('*') {
            return Err(SiteError::Wildcard);
        }
        // The URL parser skips these, which would join two pasted lines into one host.
        if rest.starts_with(['/', '\\']) || rest.contains(['\t', '\n', '\r']) {
            return Err(SiteError::Host);
        }

        let scheme = if https == Some(true) { "https" } else { "http" };
        let site = Site::parse(&format!("{scheme}://{rest}"))?;
        if !site.url().username().is_empty() || site.url().password().is_some() {
            return Err(SiteError::Credentials);
        }
        if site.is_ip() && wildcard {
            return Err(SiteError::Wildcard);
        }
        if !site.is_ip() && !site.host().split('.').all(is_label) {
            return Err(SiteError::Host);
        }
        let pattern = Self {
            host: site.host().to_owned(),
            wildcard,
            port: (https.is_some() || has_port(rest)).then(|| site.port()),
            https,
            path_text: site.url().path().trim_end_matches('/').to_owned(),
            path: site.path().clone(),
        };
        if pattern.to_string().len() > MAX_PATTERN_BYTES {
            return Err(SiteError::TooLong);
        }
        Ok(pattern)
    }
}

/// Gives whether the scheme is https, if there is one, and what follows it.
fn split_scheme(text: &str) -> Result<(Option<bool>, &str), SiteError> {
    match text.split_once("://") {
        Some(("*", rest)) => Ok((None, rest)),
        Some((name, rest)) if name.eq_ignore_ascii_case("https") => Ok((Some(true), rest)),
        Some((name, rest)) if name.eq_ignore_ascii_case("http") => Ok((Some(false), rest)),
        _ if has_scheme(text) => Err(SiteError::Scheme),
        _ => Ok((None, text)),
    }
}

fn is_label(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(scheme) = self.scheme() {
            write!(f, "{scheme}://")?;
        }
        if self.wildcard {
            f.write_str("*.")?;
        }
        f.write_str(&self.host)?;
        match (self.https, self.port) {
            (_, None) | (Some(true), Some(443)) | (Some(false), Some(80)) => {}
            (_, Some(port)) => write!(f, ":{port}")?,
        }
        f.write_str(&self.path_text)
    }
}

impl TryFrom<String> for Pattern {
    type Error = SiteError;

    fn try_from(text: String) -> Result<Self, SiteError> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}
