use tablatch_e2e::json;

use crate::Tab;

#[test]
fn secrets_and_tokens_reach_no_reply() {
    let tab = Tab::at("/reading/secrets.html");
    tab.page.eval("key.type = 'text'");
    let snapshot = tab.snapshot();
    snapshot.has(r#"textbox "User" value="ada""#).has(r#"textbox "Key" secret filled (8 characters)"#);
    let mut replies = vec![
        snapshot,
        tab.ok("find", json!({ "role": "textbox" })),
        tab.target("input"),
        tab.target("[type=hidden]"),
        tab.target("#key"),
    ];
    replies
        .extend(["markdown", "plain", "html", "csv", "json"].map(|format| tab.ok("text", json!({ "format": format }))));
    for reply in replies {
        assert!(!reply.raw.contains("SECRET"), "{}", reply.text);
    }
    tab.ok("text", json!({})).has("access_token=***&page=2");
}

#[test]
fn a_secret_cannot_be_guessed_at() {
    let tab = Tab::at("/reading/secrets.html");
    for guess in ["SECRETa", "SECRETk", "SECRETl", "SECRETn"] {
        assert_eq!(tab.ok("find", json!({ "text": guess })).data["count"], 0);
        tab.ok("wait", json!({ "text": guess, "gone": true }));
    }
    for selector in [
        "[value^=S]",
        "form:has([VALUE*=SECRET])",
        "[value^=S] + *",
        "a[href*='token=S']",
        "img[src$=m3]",
        r#"textbox in "SECRETa1""#,
        r#"link in "token=SECRETk1""#,
    ] {
        tab.target(selector).fails("not_found");
    }
    for selector in [r"[v\61lue^=S]", "[value^=S", "[/**/value^=S]", "[*|value^=S]"] {
        tab.target(selector).fails("bad_request");
    }
    tab.target("[type=radio][value=yes]").has("Remember");
}
