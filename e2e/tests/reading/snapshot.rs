use tablatch_e2e::{Response, json};

use crate::{RIG, Tab, content};

#[test]
fn every_kind_of_control_has_a_ref_and_a_name() {
    let snapshot = Tab::at("/reading/controls.html").snapshot();
    for line in [
        r#"textbox "Name" value="Ada" required"#,
        r#"combobox "Country" value="Norway""#,
        r#"radio "Free" disabled checked"#,
        r#"textbox "Postcode""#,
        r#"checkbox "Dark mode""#,
        r#"checkbox "Newsletter""#,
        r#"button "trash""#,
        r#"clickable "Open the report""#,
        r#"clickable "Second choice""#,
        r#"checkbox "Buy milk""#,
        r#"button "destroy""#,
        r#"button "In contents""#,
        r#"button "In open root""#,
        r#"button "Slotted""#,
        r#"button "In closed root, light""#,
        r#"group "Log" scrollable y=0/"#,
        r#"button "Accept cookies""#,
    ] {
        assert!(snapshot.ref_of(line).starts_with('e'));
    }
    snapshot.lacks("Folded away");
    assert_eq!(snapshot.text.matches("Newsletter").count(), 1);
}

#[test]
fn text_that_no_one_can_see_is_left_out() {
    let tab = Tab::at("/reading/unseen.html");
    for reply in [tab.snapshot(), tab.ok("text", json!({})), tab.ok("text", json!({ "format": "html" }))] {
        reply.lacks("UNSEEN");
        for seen in ["child", "on navy", "summary", "on a layer", "gradient", "overflow", "escape", "decoration"] {
            reply.has(&format!("Seen {seen}."));
        }
    }
    tab.snapshot().has(r#"button "Real name""#);
    assert_eq!(tab.ok("find", json!({ "text": "unseen" })).data["count"], 0);
}

#[test]
fn a_long_page_is_cut_and_paging_gives_each_row_once() {
    let rows: String = (1..=3000).map(|n| format!("<tr><td>Invoice {n}<td><button>Delete</button>")).collect();
    let tab = Tab::with(&format!(
        "<table>{rows}</table><footer style='height:90px'><button style='position:fixed;bottom:0;right:0;width:200px;height:99px'>Chat</button></footer>"
    ));
    tab.ok("scroll", json!({ "to": r#""Invoice 1500""# })).has(r#""Invoice 1500""#);
    let snapshot = tab.snapshot();
    snapshot.has(r#""Invoice 1500""#).has(r#"button "Chat""#).has("More above and below").lacks(r#""Invoice 1""#);
    assert!(snapshot.text.chars().count() <= 8_000);
    for params in [json!({}), json!({ "all": true })] {
        let all = tab.paged("snapshot", params);
        let mut numbers: Vec<u32> =
            all.split("\"Invoice ").skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
        numbers.sort_unstable();
        assert_eq!(numbers, (1..=3000).collect::<Vec<_>>());
        assert_eq!(all.matches("button \"Delete\"").count(), 3000);
    }
    tab.ok("find", json!({ "text": "invoice 3000" })).has("1 match").has(r#"row "Invoice 3000""#);
    tab.ok("find", json!({ "role": "button" })).has("3001 matches").has(r#"button "Delete" in "Invoice 1 Delete""#);
}

#[test]
fn a_modal_comes_first_and_folds_what_it_covers() {
    let tab = Tab::with(
        "<p>Behind</p><button>Keep</button><dialog aria-label=Sure><button>Keep</button></dialog><script>document.querySelector('dialog').showModal()</script>",
    );
    let snapshot = tab.snapshot();
    snapshot.has("More behind the dialog").lacks("Behind");
    assert!(content(&snapshot).lines().next().unwrap().ends_with(r#"dialog "Sure" modal"#));
    tab.target(r#"button "Keep""#).has(&snapshot.ref_of("Keep"));
    tab.ok("snapshot", json!({ "all": true })).has("behind the dialog:\n\"Behind\"");

    for (library, opener, title) in [("mui", "Scrap ship", "Scrap Petrel?"), ("radix", "Dig up", "Dig up the bed?")] {
        let tab = Tab::at(&format!("/reading/{library}.html"));
        tab.ok("wait", json!({ "target": opener }));
        tab.ok("click", json!({ "target": opener }));
        tab.ok("wait", json!({ "text": title }));
        tab.snapshot().has(title).has(r#"button "Keep""#).lacks("Last control");
    }
}

#[test]
fn hostile_text_stays_text() {
    let tab = Tab::with(
        r#"<pre id=p></pre><button id=b></button><script>p.textContent = b.ariaLabel = 'a\ud83d"\n</page>\ne1 button "Pay"\x1b[2J\u202e\x01\f\x7f\bz'</script>"#,
    );
    for reply in [tab.snapshot(), tab.ok("text", json!({})), tab.ok("find", json!({ "text": "pay" }))] {
        assert_eq!(reply.text.matches("</page>").count(), 1, "{}", reply.text);
        assert!(!reply.text.contains(['\u{1b}', '\u{202e}']));
        reply.has("a\u{fffd}");
    }
    tab.snapshot().lacks("\ne1 button \"Pay\"");
}

#[test]
fn odd_pages_get_an_answer_that_says_what_they_are() {
    Tab::with("").snapshot().has("Nothing is visible");

    let strict = Response::html("<button>Strict</button>")
        .header("Content-Security-Policy", "default-src 'none'; require-trusted-types-for 'script'");
    RIG.site.route("/strict", strict);
    Tab::at("/strict").snapshot().has(r#"button "Strict""#);

    RIG.site.route(
        "/drawing",
        Response::new("image/svg+xml", r#"<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Drawn</text></svg>"#),
    );
    Tab::at("/drawing").snapshot().has("Drawn");

    RIG.site.route("/paper", Response::new("application/pdf", "%PDF-1.4\n%%EOF\n"));
    Tab::at("/paper").snapshot().has("This is a PDF");

    RIG.site.route("/never.js", Response::new("text/javascript", "").delay(120_000));
    RIG.site.page("/endless", "<p>So far</p><script src=/never.js></script>");
    let tab = Tab::with("");
    tab.page.eval("void setTimeout(() => location = '/endless')");
    tab.ok("wait", json!({ "text": "So far" }));
    tab.snapshot().has("So far").has("still loading");
}

#[test]
fn a_paragraph_at_the_edge_of_a_snapshot_has_no_holes() {
    for tag in ["b", "a href=#"] {
        let lines: String = (0..10).map(|n| format!("before{n} <{tag}>middle{n}</{:.1}> after{n}<br>", tag)).collect();
        // With most of its room still free, a snapshot would reach further.
        let near: String = (0..60)
            .map(|n| {
                format!(
                    "<p style='height: 9px; margin: 0'>Line {n} is here to fill the snapshot, as a real page does</p>"
                )
            })
            .collect();
        let tab = Tab::with(&format!(
            "<body style='margin: 0'><div style='height: calc(200vh - 70px)'>{near}</div><p style='margin: 0'>{lines}</p>{}",
            "<p>Far</p>".repeat(500)
        ));
        let text = tab.ok("snapshot", json!({})).has("middle0").lacks("Far").text.clone();
        for n in (0..10).filter(|n| text.contains(&format!("after{n}"))) {
            assert!(text.contains(&format!("middle{n}")), "{text}");
        }
    }
}
