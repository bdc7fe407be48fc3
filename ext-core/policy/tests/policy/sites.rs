//! Addresses and patterns are judged as the browser resolves them.

use tablatch_policy::{Pattern, Site, SiteError};

use crate::world::site;

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

#[test]
fn a_typed_site_gets_the_likely_scheme() {
    for (typed, address) in [
        (" Example.COM/a?b ", "https://example.com/a?b"),
        ("example.com:8443", "https://example.com:8443/"),
        ("example.com:80", "http://example.com/"),
        ("localhost:3000/x", "http://localhost:3000/x"),
        ("app.localhost", "http://app.localhost/"),
        ("127.0.0.1:8080", "http://127.0.0.1:8080/"),
        ("[::1]:8080", "http://[::1]:8080/"),
        ("//example.com", "https://example.com/"),
        ("example.com/?next=http://b.com", "https://example.com/?next=http://b.com"),
    ] {
        assert_eq!(site(typed).as_str(), address);
    }
}

#[test]
fn only_web_addresses_are_sites() {
    for text in [
        "about:blank",
        "file:///etc/hosts",
        "javascript:alert(1)",
        "data:text/html,x",
        "view-source:https://a.com",
        "chrome://settings",
        "chrome-extension://abc/popup.html",
        "blob:https://a.com/1",
    ] {
        assert_eq!(Site::typed(text), Err(SiteError::Scheme), "{text}");
    }
    for text in ["", "/docs/a", "./a", "two words", "http://", "http://./"] {
        assert!(Site::typed(text).is_err(), "{text}");
    }
}

#[test]
fn a_pattern_matches_what_the_browser_would_reach() {
    for (rule, address, matches) in [
        ("good.com", "https://GOOD.com./x", true),
        ("good.com", "http://good.com:8080", true),
        ("good.com", "https://good.com@evil.com", false),
        ("good.com", "https://evil.com\\@good.com", false),
        ("good.com", "https://good.com.evil.com", false),
        ("good.com", "https://www.good.com", false),
        ("*.good.com", "https://good.com", true),
        ("*.good.com", "https://a.b.good.com", true),
        ("*.good.com", "https://notgood.com", false),
        ("bücher.de", "https://xn--bcher-kva.de", true),
        ("127.0.0.1", "http://2130706433", true),
        ("127.0.0.1", "http://0x7f.1", true),
        ("[::1]", "http://[0:0:0:0:0:0:0:1]:9", true),
        ("localhost:3000", "http://localhost:3000", true),
        ("localhost:3000", "http://localhost:4000", false),
        ("good.com:80", "http://good.com", true),
        ("good.com:80", "https://good.com", false),
        ("https://good.com", "http://good.com", false),
        ("https://good.com", "https://good.com:8443", false),
        ("https://good.com/app", "https://good.com/app/?x", true),
        ("https://good.com/app", "https://good.com/%61pp/x", true),
        ("https://good.com/app", "https://good.com/apple", false),
        ("https://good.com/app", "https://good.com/app/../admin", false),
        ("https://good.com/app", "https://good.com/app/%2e%2e/admin", false),
        ("https://good.com/app", "https://good.com/app/..%2Fadmin", false),
        ("https://good.com/app", "https://good.com/app/..;/admin", false),
    ] {
        assert_eq!(pattern(rule).matches(&site(address)), matches, "{rule} on {address}");
    }
}

#[test]
fn a_deny_covers_subdomains_and_every_spelling_of_a_path() {
    assert!(pattern("bank.com").covers(&site("www.bank.com")));
    assert!(!pattern("bank.com").covers(&site("mybank.com")));
    assert!(!pattern("https://bank.com").covers(&site("www.bank.com")));
    for path in ["/admin", "/ADMIN/x", "//admin", "/%61dmin", "/admin;x", "/a/..%2fadmin", "/admin/..%2fa"] {
        assert!(pattern("a.com/admin").covers(&site(&format!("a.com{path}"))), "{path}");
    }
    assert!(!pattern("a.com/admin").covers(&site("a.com/administer")));
}

#[test]
fn a_pattern_is_taken_as_meant() {
    for (typed, stored) in [
        ("  Example.COM. \u{a0}", "example.com"),
        ("example.com/", "example.com"),
        ("HTTPS://Example.com:443/App/?q=1#top", "https://example.com/App"),
        ("*://*.example.com/*", "*.example.com"),
        ("https://example.com/app/*", "https://example.com/app"),
        ("Bücher.de", "xn--bcher-kva.de"),
        ("http://localhost:3000/", "http://localhost:3000"),
    ] {
        assert_eq!(pattern(typed).to_string(), stored);
    }
}

#[test]
fn a_doubtful_pattern_is_refused_with_its_cause() {
    for (typed, cause) in [
        (" ", SiteError::Empty),
        ("*", SiteError::Wildcard),
        ("ex*mple.com", SiteError::Wildcard),
        ("*.127.0.0.1", SiteError::Wildcard),
        ("good.com@evil.com", SiteError::Credentials),
        ("ftp://a.com", SiteError::Scheme),
        ("a.com,b.com", SiteError::Host),
        ("a.com\nb.com", SiteError::Host),
        (".a.com", SiteError::Host),
        (&format!("a.com/{}", "x".repeat(3000)), SiteError::TooLong),
    ] {
        assert_eq!(typed.parse::<Pattern>(), Err(cause), "{typed}");
    }
}

#[test]
fn an_answer_about_a_host_with_a_star_never_becomes_a_wildcard() {
    assert!(Pattern::origin(&site("https://*.bank.com")).is_err());
}
