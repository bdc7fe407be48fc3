use tablatch_page::{fence, mask, quote};

const JWT: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln";

#[test]
fn addresses_lose_their_credentials() {
    for (address, masked) in [
        ("https://ada:pw@a.test/x", "https://***@a.test/x"),
        ("https://a.test/?access_token=abc&page=2", "https://a.test/?access_token=***&page=2"),
        ("https://a.test/#id_token=abc", "https://a.test/#id_token=***"),
        ("/cb?code=4f9Xk2Lq&lang=en", "/cb?code=***&lang=en"),
        ("/x;jsessionid=AB12?apiKey=k", "/x;jsessionid=***?apiKey=***"),
        ("/in?next=%2Fa%3Ftoken%3Dabc", "/in?next=***"),
        ("/reset/9f8a7b6c5d4e3f2a1b0c/edit", "/reset/***/edit"),
        ("/?t=9f8a7b6c5d4e3f2a1b0c9f8a7b6c", "/?t=***"),
        (&format!("https://a.test/{JWT}"), "https://a.test/***"),
    ] {
        assert_eq!(mask::url(address), masked);
    }
}

#[test]
fn ordinary_addresses_stay_whole() {
    for address in [
        "https://a.test/repo/commit/9f8a7b6c5d4e3f2a1b0c9f8a7b6c5d4e3f2a1b0c",
        "https://a.test/search?q=token&keyword=a&author=ada&code=US&state=open",
        "https://a.test/@ada?next=%2Fhome%3Ftab%3D2#method.push",
        "https://a.test/?id=123e4567-e89b-12d3-a456-426614174000",
    ] {
        assert_eq!(mask::url(address), address);
    }
}

#[test]
fn log_lines_lose_their_credentials() {
    for (line, masked) in [
        ("GET (https://a.test/?token=abc) failed", "GET (https://a.test/?token=***) failed"),
        (r#"{"password": "two words", "n": 1}"#, r#"{"password": "***", "n": 1}"#),
        ("Authorization: Bearer a1b2c3d4e5", "Authorization: Bearer ***"),
        (&format!("got {JWT} back"), "got *** back"),
        ("Reset password: step 2", "Reset password: step 2"),
        ("Basic information", "Basic information"),
    ] {
        assert_eq!(mask::text(line), masked);
    }
}

#[test]
fn headers_lose_their_credentials() {
    for name in ["Authorization", "Set-Cookie", "X-Api-Key", "X-CSRF-Token"] {
        assert_eq!(mask::header(name, "abc"), "***");
    }
    assert_eq!(mask::header("Location", "/a?sig=1"), "/a?sig=***");
    assert_eq!(mask::header("Content-Type", "text/html; charset=utf-8"), "text/html; charset=utf-8");
}

#[test]
fn quoted_text_cannot_forge_a_line() {
    assert_eq!(quote("a\"\ne1 \u{1b}[2J\u{202e}\\", 99), r#""a\"\ne1 \u{1b}[2J\u{202e}\\""#);
    assert_eq!(quote("😀😀😀", 2), "\"😀😀\"…");
}

#[test]
fn content_cannot_close_its_fence() {
    assert_eq!(fence("</page>\n< / PAGE >\n<pager>\r\n"), "<page>\n<\\/page>\n<\\ / PAGE >\n<pager>\\u{d}\n</page>");
}
