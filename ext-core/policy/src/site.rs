//! An address, parsed once and as the browser resolves it.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::path::Path;

/// Why a text is not a site or a site pattern. The messages never repeat the text, which may be
/// the address of a tab that the reader is not allowed to know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SiteError {
    #[error("the site is empty")]
    Empty,
    #[error("only http and https pages can be reached")]
    Scheme,
    #[error("it is not a web address: {0}")]
    Syntax(#[from] url::ParseError),
    #[error("a host holds only letters, digits, hyphens and underscores, between single dots")]
    Host,
    #[error("`*` can stand only before a domain, as in *.example.com")]
    Wildcard,
    #[error("it has a user name before `@`; give the host alone")]
    Credentials,
    #[error("it is longer than {MAX_PATTERN_BYTES} characters")]
    TooLong,
}

pub(crate) const MAX_PATTERN_BYTES: usize = 2048;

/// An http or https address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Site {
    url: Url,
    path: Path,
}

impl Site {
    /// Parses an absolute address.
    pub fn parse(address: &str) -> Result<Self, SiteError> {
        let url = Url::parse(address)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(SiteError::Scheme);
        }
        let path = Path::new(url.path());
        let site = Self { url, path };
        if site.host().is_empty() || site.host().ends_with('.') {
            return Err(SiteError::Host);
        }
        Ok(site)
    }

    /// Parses what an agent or a person types. Without a scheme it is https, or http for
    /// `localhost`, its subdomains and IP addresses, which seldom have a certificate.
    pub fn typed(text: &str) -> Result<Self, SiteError> {
        let text = text.trim();
        if text.is_empty() {
            return Err(SiteError::Empty);
        }
        if has_scheme(text) {
            return Self::parse(text);
        }
        // The URL parser would take the first segment of `/docs/a` for a host.
        if text.starts_with(['/', '\\', '.']) && !text.starts_with("//") {
            return Err(url::ParseError::RelativeUrlWithoutBase.into());
        }
        let plain = Self::parse(&format!("http://{text}"))?;
        if plain.is_ip() || is_localhost(plain.host()) || plain.url.port().is_none() && has_port(text) {
            Ok(plain)
        } else {
            Self::parse(&format!("https://{text}"))
        }
    }

    pub fn as_str(&self) -> &str {
        self.url.as_str()
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// In lower case and punycode. A trailing dot names the same server, so it is dropped.
    pub fn host(&self) -> &str {
        let host = self.url.host_str().unwrap_or_default();
        host.strip_suffix('.').unwrap_or(host)
    }

    pub fn scheme(&self) -> &str {
        self.url.scheme()
    }

    /// The port, also where the address leaves it out.
    pub fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or_default()
    }

    /// As `https://example.com` or `http://localhost:3000`.
    pub fn origin(&self) -> String {
        match self.url.port() {
            Some(port) => format!("{}://{}:{port}", self.scheme(), self.host()),
            None => format!("{}://{}", self.scheme(), self.host()),
        }
    }

    pub fn same_origin(&self, other: &Self) -> bool {
        self.host() == other.host() && self.port() == other.port() && self.scheme() == other.scheme()
    }

    /// The address without credentials, query and fragment: all of it that a decision rests on.
    #[must_use]
    pub fn bare(&self) -> Self {
        let mut url = self.url.clone();
        url.set_query(None);
        url.set_fragment(None);
        // These fail only for an address without a host.
        let _ = url.set_password(None);
        let _ = url.set_username("");
        Self { url, path: self.path.clone() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_ip(&self) -> bool {
        !matches!(self.url.host(), Some(Host::Domain(_)))
    }
}

pub(crate) fn is_localhost(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost")
}

/// Tells `https://a.b` and `about:blank` from `localhost:3000`, whose host reads like a scheme.
pub(crate) fn has_scheme(text: &str) -> bool {
    let Some((name, rest)) = text.split_once(':') else {
        return false;
    };
    let after = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let is_port = !after.is_empty() && after.bytes().all(|byte| byte.is_ascii_digit());
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '+') && !is_port
}

/// Whether an address without a scheme states a port. The URL parser forgets a default one.
pub(crate) fn has_port(text: &str) -> bool {
    let authority = text.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl TryFrom<String> for Site {
    type Error = SiteError;

    fn try_from(address: String) -> Result<Self, SiteError> {
        Self::parse(&address)
    }
}

impl From<Site> for String {
    fn from(site: Site) -> Self {
        site.url.into()
    }
}
