//! The popup, pressed as the person presses it. Each helper returns once the change has taken hold.

use std::ops::Deref;

use serde_json::json;

use crate::{Browser, Page};

/// The popup in a tab of its own, behind the one in front. The tab closes when this is dropped.
pub struct Popup(Page);

impl Deref for Popup {
    type Target = Page;

    fn deref(&self) -> &Page {
        &self.0
    }
}

impl Drop for Popup {
    fn drop(&mut self) {
        // The browser may have been restarted since.
        let _ = self.0.0.close();
    }
}

impl Browser {
    /// The toolbar's popup, speaking of whichever tab is in front.
    #[track_caller]
    pub fn toolbar(&self) -> Popup {
        Popup::open(self, "")
    }

    /// The toolbar's popup, speaking of the first tab whose address holds this text.
    #[track_caller]
    pub fn toolbar_for(&self, url: &str) -> Popup {
        let tab = self.toolbar().tab_id(url);
        Popup::open(self, &format!("?tab={tab}"))
    }

    /// The full page: `rules`, `access` or `activity`.
    #[track_caller]
    pub fn settings(&self, page: &str) -> Popup {
        Popup::open(self, &format!("?page={page}"))
    }

    /// Waits for a prompt, answers it as [`Popup::answer`] does, and returns its text.
    #[track_caller]
    pub fn answer(&self, answer: &str) -> String {
        self.toolbar().answer(answer)
    }

    /// Sets the switch `paused`, `read-only` or `debugger`.
    #[track_caller]
    pub fn switch(&self, name: &str, on: bool) {
        let page = self.settings("access");
        let is = |on: bool| format!("document.querySelector('#{name}').ariaChecked == '{on}'");
        if page.eval(&is(on)) == false {
            page.click(&format!("#{name}"));
            page.wait_for(&is(on));
        }
    }

    /// Ends every share and temporary grant, and removes every limit.
    #[track_caller]
    pub fn revoke_all(&self) {
        let page = self.settings("access");
        while page.count(".grant, .limit") > 0 {
            page.click_away(".grant button, .limit button");
        }
    }
}

impl Popup {
    #[track_caller]
    fn open(browser: &Browser, query: &str) -> Self {
        let popup = Self(browser.popup(query));
        popup.wait_for_any("main");
        popup
    }

    /// Waits for a prompt, and presses `once`, `hour`, `run`, `always`, `decline` or `never` on the
    /// oldest. `once` is also the yes to a confirmation or a handover. Returns the prompt's text.
    #[track_caller]
    pub fn answer(&self, answer: &str) -> String {
        let button = format!(".prompt:not(.prompt ~ .prompt) [data-answer={answer}]");
        self.wait_for_any(&format!("{button}:enabled"));
        let text = self.text_of(".prompt");
        self.click_away(&button);
        text
    }

    /// Waits for a prompt, and returns the text of the oldest.
    #[track_caller]
    pub fn prompt(&self) -> String {
        self.text_of(".prompt")
    }

    /// Gives back the tab of a handover that was accepted.
    #[track_caller]
    pub fn hand_back(&self) {
        self.click_away(".hand-back");
    }

    /// Shares the popup's tab, on the terms under "Share options".
    #[track_caller]
    pub fn share(&self) {
        self.click_away("#share");
    }

    #[track_caller]
    pub fn share_everything(&self) {
        self.click_away("#share-everything");
    }

    /// Ticks `follow`, `frames` or `agent-tabs` for the next share.
    #[track_caller]
    pub fn share_option(&self, name: &str) {
        self.open_share_options();
        self.click(&format!("#share-{name}"));
    }

    /// Sets the next share's level, and how long it lasts. A time that the list lacks is added.
    #[track_caller]
    pub fn share_terms(&self, level: &str, seconds: Option<u32>) {
        self.open_share_options();
        self.select("#share-options .level", level);
        if let Some(seconds) = seconds {
            self.eval(&format!("document.querySelector('#share-seconds').add(new Option('', {seconds}))"));
            self.select("#share-seconds", &seconds.to_string());
        }
    }

    /// Sets the lasting level of the site in the popup's tab.
    #[track_caller]
    pub fn set_level(&self, level: &str) {
        let button = format!("#site-level [data-level={level}]");
        self.click(&button);
        self.wait_for_any(&format!("{button}[aria-pressed=true]"));
    }

    /// Takes the popup's tab back from the agents, which lifts its fence.
    #[track_caller]
    pub fn take_back(&self) {
        self.click_away("#take-back");
    }

    /// The browser's number for the first tab whose address holds this text.
    #[track_caller]
    pub fn tab_id(&self, url: &str) -> u64 {
        let find =
            format!("chrome.tabs.query({{}}).then(tabs => tabs.find(tab => tab.url.includes({}))?.id)", json!(url));
        crate::until(&format!("a tab is at {url}"), || self.eval(&find).as_u64())
    }

    #[track_caller]
    pub fn count(&self, selector: &str) -> u64 {
        let count = self.eval(&format!("document.querySelectorAll({}).length", json!(selector)));
        count.as_u64().unwrap()
    }

    #[track_caller]
    pub fn wait_for_any(&self, selector: &str) {
        self.wait_for(&format!("!!document.querySelector({})", json!(selector)));
    }

    /// Waits for an element with some text, and returns that.
    #[track_caller]
    pub fn text_of(&self, selector: &str) -> String {
        let text = self.wait_for(&format!("document.querySelector({})?.innerText", json!(selector)));
        text.as_str().unwrap().to_owned()
    }

    /// Picks an option. A headless browser draws no list to click in.
    #[track_caller]
    pub fn select(&self, selector: &str, value: &str) {
        self.wait_for_any(selector);
        self.eval(&format!(
            "{{ const list = document.querySelector({}); list.value = {}; list.dispatchEvent(new Event('change', {{ bubbles: true }})); }}",
            json!(selector),
            json!(value)
        ));
    }

    /// Clicks a button that goes away once it has done its work, and waits for that.
    #[track_caller]
    pub fn click_away(&self, selector: &str) {
        self.wait_for(&format!("!!(window.pressed = document.querySelector({}))", json!(selector)));
        self.click(selector);
        self.wait_for("!pressed.isConnected");
    }

    #[track_caller]
    fn open_share_options(&self) {
        if self.count("#share-options[open]") == 0 {
            self.click("#share-options summary");
        }
    }
}
