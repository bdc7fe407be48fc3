//! What must stay out of a capture is red, or holds the letter Ж.

use std::{
    io::Read,
    sync::{Mutex, mpsc},
};

use flate2::read::ZlibDecoder;
use tablatch_e2e::{Agent, Reply, Response, json, until};

use crate::{
    RIG,
    image::{BLUE, GREEN, Image, RED},
    open,
};

/// A PDF's streams: its drawing commands, and for each font the letters that it was used for.
struct Pdf(String);

impl Pdf {
    fn of(reply: &Reply) -> Self {
        assert_eq!(reply.data["mime"], "application/pdf");
        let (bytes, mut streams) = (reply.bytes(), Vec::new());
        for at in (0..bytes.len()).filter(|at| bytes[..*at].ends_with(b" stream\n")) {
            // A stream that is not compressed is a picture.
            let _ = ZlibDecoder::new(&bytes[at..]).read_to_end(&mut streams);
        }
        Self(String::from_utf8_lossy(&streams).into_owned())
    }

    fn has(&self, letter: char) -> bool {
        self.0.contains(&format!("> <{:04X}>\n", u32::from(letter)))
    }

    fn leaks(&self) -> bool {
        self.has('Ж') || self.0.contains("1 0 0 rg")
    }
}

#[test]
fn secret_fields_and_closed_frames_are_masked_everywhere() {
    let agent = open(&RIG, "shop", "/capture/secrets.html");
    agent.ok("wait", json!({ "load": "load" }));
    let page = RIG.browser.page("/capture/secrets.html");
    page.eval("revealed.focus(); revealed.type = 'text'");
    let before = page.eval("document.body.outerHTML");
    for params in [json!({}), json!({ "full": true }), json!({ "labels": true }), json!({})] {
        let reply = agent.ok("screenshot", params);
        let image = Image::of(reply.has("7 masked"));
        assert_eq!(image.count(RED), 0);
        assert!(image.count(GREEN) > 50_000);
        assert!(image.count(BLUE) > 200 * 60 * 3 / 2);
    }
    let field = agent.ok("screenshot", json!({ "target": "#revealed" }));
    assert!(Image::of(&field).share([128; 3]) > 0.95);

    let pdf = Pdf::of(&agent.ok("pdf", json!({})));
    assert!(pdf.has('Ω') && pdf.has('Φ') && pdf.0.contains("0 0 1 rg"));
    assert!(!pdf.leaks());

    assert_eq!(page.eval("document.body.outerHTML"), before);
    assert_eq!(page.eval("document.activeElement.id"), "revealed");
    assert_eq!(page.eval("getComputedStyle(revealed).filter"), "none");
}

/// Opens a page whose script can use `closed` and `readable`, two addresses, and has one closed frame.
fn restless(path: &str, script: &str) -> Agent {
    let closed = RIG.url("other", "/capture/red.html");
    let readable = RIG.url("docs", "/capture/green.html");
    let page = format!(
        "<iframe id=frame src='{closed}'></iframe><div id=room></div>
        <script>{{ const closed = '{closed}', readable = '{readable}'; {script} }}</script>"
    );
    RIG.site.page(path, &page);
    let agent = open(&RIG, "shop", path);
    RIG.browser.page(path).wait_for("document.readyState === 'complete'");
    agent
}

/// Each capture is clean or refused. Returns how many were refused.
fn never_leaks(agent: &Agent, times: usize) -> usize {
    let refused = (0..=times).filter(|turn| {
        let method = if *turn == times { "pdf" } else { "screenshot" };
        let reply = agent.rpc(method, json!({}));
        if !reply.ok {
            reply.fails("page_error").has("dropped");
        } else if method == "pdf" {
            assert!(!Pdf::of(&reply).leaks());
        } else {
            assert_eq!(Image::of(&reply).count(RED), 0);
        }
        !reply.ok
    });
    let refused = refused.count();
    agent.ok("close", json!({}));
    refused
}

#[test]
fn a_page_that_lifts_the_masks_gets_no_capture() {
    let strip =
        "new MutationObserver(() => frame.removeAttribute('data-tablatch-cover')).observe(frame, { attributes: true })";
    assert_eq!(never_leaks(&restless("/strips", strip), 1), 2);
    let at_print = "onbeforeprint = () => frame.removeAttribute('data-tablatch-cover')";
    assert_eq!(never_leaks(&restless("/strips-at-print", at_print), 1), 1);
    let frozen = "onload = () => setTimeout(() => { frame.style.viewTransitionName = 'old';
        document.startViewTransition(() => frame.remove()).ready.then(() => fetch('/frozen')) }, 300);
        document.write('<style>::view-transition-old(old) { animation: 1000s both none } ::view-transition-group(*) { animation-duration: 1000s }</style>')";
    let agent = restless("/transition", frozen);
    RIG.site.wait_for("/frozen");
    never_leaks(&agent, 2);
}

#[test]
fn fields_and_frames_that_come_and_go_never_show() {
    let fields = "setInterval(() => room.innerHTML = '<input name=otp style=background:red>', 5)";
    assert_eq!(never_leaks(&restless("/new-fields", fields), 8), 0);
    let flip = "frame.onload = () => setTimeout(() => frame.src = frame.src === closed ? readable : closed, 120)";
    never_leaks(&restless("/flips", flip), 15);
    let smuggle = "new MutationObserver(() => room.appendChild(document.createElement('div'))).observe(frame, { attributes: true });
        setInterval(() => { for (const host of room.children) if (!host.id) {
            host.id = 'used'; host.attachShadow({ mode: 'closed' }).innerHTML = `<iframe src='${closed}'></iframe>`; setTimeout(() => host.remove(), 500) } }, 1)";
    never_leaks(&restless("/smuggles", smuggle), 3);
}

#[test]
fn a_cancelled_capture_takes_its_covers_off() {
    // The page blocks in its own handler until the test lets its request through.
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    RIG.site.handle("/printing", move |_| {
        let _ = released.lock().unwrap().recv();
        Response::html("")
    });
    let block = "onbeforeprint = () => { const request = new XMLHttpRequest(); request.open('GET', '/printing', false); request.send() }";
    let agent = restless("/cancelled", block);
    let printing = agent.with("id", "print").timeout(600_000).spawn("pdf", json!({}));
    RIG.site.wait_for("/printing");
    agent.ok("cancel", json!({ "id": "print" }));
    printing.wait().fails("cancelled");
    drop(release);
    RIG.browser.page("/cancelled").wait_for("!frame.hasAttribute('data-tablatch-cover')");
}

#[test]
fn no_style_of_the_page_makes_a_closed_frame_show() {
    RIG.site.page("/bare", "<h1 style='font-size:90px'>ЖЖЖ</h1>");
    RIG.site.page("/void", "");
    let styles = "background-clip:text !important; border-radius:50% !important; border-shape:circle(1px) !important;
        mix-blend-mode:difference; -webkit-box-reflect:below; overflow:visible !important";
    let holders = [
        format!("<iframe style='{styles}' src='URL'></iframe>"),
        "<svg><filter id=f><feOffset dx=1 /></filter></svg><div style='filter:url(#f)'><iframe src='URL'></iframe></div>".to_owned(),
        "<frameset cols='*'><frame src='URL'></frameset>".to_owned(),
        "<object data='URL'></object><embed src='URL'>".to_owned(),
    ];
    for holder in holders {
        let [with_text, without] = ["/bare", "/void"].map(|path| {
            RIG.site.page("/holder", &holder.replace("URL", &RIG.url("other", path)));
            let agent = open(&RIG, "shop", "/holder");
            agent.ok("wait", json!({ "load": "load" }));
            let image = agent.ok("screenshot", json!({})).bytes();
            agent.ok("close", json!({}));
            image
        });
        assert!(with_text == without, "{holder}");
    }
}

#[test]
fn a_page_that_has_not_been_drawn_yet_does_not_show_the_one_before() {
    RIG.site.route("/blocking.css", Response::new("text/css", "").delay(30_000));
    RIG.site.page("/undrawn", "<title>Undrawn</title><link rel=stylesheet href=/blocking.css><body>Soon");
    let page = RIG.browser.open(&RIG.url("other", "/capture/red.html"));
    page.eval(&format!("location.href = '{}'", RIG.url("docs", "/undrawn")));
    RIG.site.wait_for("/blocking.css");
    let tab = until("the tab is listed", || {
        let tabs = RIG.ok("tabs", json!({})).text;
        let line = tabs.lines().find(|line| line.contains("/undrawn"))?;
        Some(line.split(' ').next()?.to_owned())
    });
    let reply = RIG.agent("early").rpc("screenshot", json!({ "tab": tab }));
    reply.fails("page_error").has("not been drawn");
    page.close();
}

#[test]
fn the_person_keeps_typing_in_a_closed_frame() {
    let field = "<input autofocus oninput=\"fetch('/typed?' + value)\" style='width:100%;height:99vh'>";
    RIG.site.page("/pay", field);
    RIG.site.page(
        "/checkout",
        &format!("<iframe src='{}' onload='document.title = 1'></iframe>", RIG.url("other", "/pay")),
    );
    let agent = open(&RIG, "shop", "/checkout");
    let page = RIG.browser.page("/checkout");
    page.wait_for("document.title === '1'");
    until("the frame has the focus", || {
        page.click_at(50.0, 50.0);
        page.eval("document.activeElement.localName") == "iframe"
    });
    agent.ok("screenshot", json!({})).has("1 masked");
    page.press("a");
    assert_eq!(RIG.site.wait_for("/typed").query, "a");
}

#[test]
fn a_closed_frame_cannot_pass_for_a_readable_one() {
    // The page takes what the readable frame announces, and has a decoy repeat it.
    let swap = "frame.remove(); room.innerHTML = `<iframe id=decoy></iframe><iframe id=real src='${readable}'></iframe>`;
        addEventListener('message', (event) => {
            if (event.source === real.contentWindow) {
                window.key = event.data;
                decoy.contentWindow.eval('parent.postMessage(parent.key, `*`)');
            }
            if (event.data !== window.key || event.source !== decoy.contentWindow) event.stopImmediatePropagation();
        }, true);
        window.swap = () => new Promise((resolve) => Object.assign(decoy, { onload: () => resolve(true), src: closed }))";
    let agent = restless("/decoy", swap);
    agent.ok("snapshot", json!({}));
    let page = RIG.browser.page("/decoy");
    page.wait_for("window.key");
    page.eval("swap()");
    never_leaks(&agent, 1);
}
