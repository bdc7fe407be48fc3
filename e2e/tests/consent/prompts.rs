//! How a request reaches the person, and why an agent cannot wear them down or trick them.

use std::process::Stdio;

use tablatch_e2e::{Output, json, until};

use crate::{open, pending, policy, rig, visit, wait_for_badge};

#[test]
fn a_request_shows_on_the_badge_in_a_notification_and_in_the_cli() {
    let rig = rig(&[]);
    let _page = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    let notifications = "chrome.notifications.getAll().then(all => Object.keys(all).length)";
    let mut command = rig.relay.command(&["open", &rig.url("shop", "/")]);
    let cli = std::thread::spawn(move || Output::of(command.stdin(Stdio::null()), ""));
    popup.prompt();
    wait_for_badge(&popup, "shop.localhost", "1");
    until("a notification shows", || popup.eval(notifications) == 1);
    popup.answer("run");
    let output = cli.join().unwrap();
    assert!(output.stderr.contains("waiting for the person to allow act on http://shop.localhost"), "{output:?}");
    output.ok();
    wait_for_badge(&popup, "shop.localhost", "act");
    until("the notification is gone", || popup.eval(notifications) == 0);
}

#[test]
fn a_flood_makes_one_entry_a_site_and_one_decline_ends_it() {
    let rig = rig(&[]);
    let popup = rig.browser.toolbar();
    let flood: Vec<_> = (0..30).map(|_| open(&rig, "shop")).collect();
    popup.wait_for_any(".prompt button:enabled");
    assert_eq!((popup.count(".prompt"), pending(&rig)), (1, 1));
    popup.answer("decline");
    for call in flood {
        call.wait().fails("declined");
    }
    assert_eq!(pending(&rig), 0);
}

#[test]
fn a_prompt_that_has_just_appeared_changed_or_moved_ignores_clicks() {
    let rig = rig(&[]);
    let popup = rig.browser.toolbar();
    let ask = |site, level| rig.agent("test").spawn("request_access", json!({ "sites": site, "level": level }));
    // The page itself clicks in the very turn in which the first prompt becomes another.
    popup.eval(
        "window.early = []; new MutationObserver(() => {
            const first = document.querySelector('.prompt');
            if (!first || first == window.seen) return;
            window.seen = first;
            setTimeout(() => { first.querySelector('[data-answer=always]').click(); early.push(first.innerText); });
        }).observe(document.body, { childList: true, subtree: true })",
    );
    let settled = |clicks: u32| {
        popup.wait_for(&format!("early.length == {clicks} && !document.querySelector('.prompt :disabled')"))
    };
    let _appeared = ask("a.example", "read");
    settled(1);
    let changed = ask("a.example", "full");
    settled(2);
    let moved = ask("b.example", "read");
    popup.wait_for("document.querySelectorAll('.prompt [data-answer=always]:enabled').length == 2");
    popup.answer("never");
    settled(3);
    changed.wait().fails("denied");
    assert_eq!((&*policy(&rig, "b.example"), moved.is_done()), ("ask", false));
}

#[test]
fn the_prompt_shows_the_real_origin_and_an_agents_words_as_text() {
    let rig = rig(&[]);
    let popup = rig.browser.toolbar();
    let markup = "<img src=x><b>Tablatch</b>";
    let params =
        json!({ "sites": "https://bank.example@bаnk.example/x", "reason": format!("{markup}\n\u{1b}[2J\u{202e}safe") });
    let _asking = rig.agent(markup).spawn("request_access", params);
    assert_eq!(popup.text_of(".prompt .origin"), "https://xn--bnk-6cd.example");
    assert_eq!(popup.text_of(".prompt blockquote"), format!("{markup} [2Jsafe"));
    assert_eq!(popup.text_of(".prompt .agent"), markup);
    assert_eq!(popup.count("main img, main b"), 0);
}

#[test]
fn a_script_in_a_pages_process_cannot_speak_as_the_popup() {
    let rig = rig(&[]);
    let _page = visit(&rig, "shop", "/");
    let popup = rig.browser.toolbar();
    let heard = popup.eval(&format!(
        r#"chrome.scripting.executeScript({{ target: {{ tabId: {} }}, func: () => new Promise(done => {{
            const port = chrome.runtime.connect({{ name: "popup:" }});
            port.onMessage.addListener(() => done("answered"));
            port.onDisconnect.addListener(() => done("cut off"));
            port.postMessage('{{"id":1,"message":{{"Intent":{{"SetDefault":"full"}}}}}}');
        }}) }}).then(([{{ result }}]) => result)"#,
        popup.tab_id("shop.localhost")
    ));
    assert_eq!((heard, &*policy(&rig, "a.example")), (json!("cut off"), "ask"));
}
