//! One tab, as the person sees and works it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tablatch_launcher::Tab;

#[derive(Clone)]
pub struct Page(pub Tab);

impl Page {
    /// A raw DevTools command to this tab.
    #[track_caller]
    pub fn cdp(&self, method: &str, params: Value) -> Value {
        self.0.call(method, params).unwrap()
    }

    /// The value of an expression in the page's own world, with a promise awaited.
    #[track_caller]
    pub fn eval(&self, code: &str) -> Value {
        self.0.eval(code).unwrap()
    }

    /// Waits for an expression to be truthy, and returns its value.
    #[track_caller]
    pub fn wait_for(&self, code: &str) -> Value {
        match self.0.wait_for(code) {
            Ok(value) => value,
            Err(error) => panic!("{error:#}\nthe page shows: {:?}", self.0.eval("document.body.innerText")),
        }
    }

    /// The text that the page shows.
    #[track_caller]
    pub fn text(&self) -> String {
        self.eval("document.body?.innerText ?? ''").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_for(&format!("document.body.innerText.includes({})", json!(text)));
    }

    /// Goes to an address as if it were typed, and waits for the load.
    #[track_caller]
    pub fn goto(&self, url: &str) {
        self.cdp("Page.navigate", json!({ "url": url, "transitionType": "typed" }));
        self.wait_for("document.readyState == 'complete'");
    }

    /// Waits for an enabled element that matches a CSS selector, and clicks it with the mouse.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.click_first(&format!("[...document.querySelectorAll({})]", json!(selector)));
    }

    /// The same, for the button, link or label with exactly this text or `aria-label`.
    #[track_caller]
    pub fn click_text(&self, text: &str) {
        self.click_first(&format!(
            "[...document.querySelectorAll('button, a, label, summary, [role]')].filter(e => [e.innerText?.trim(), e.ariaLabel].includes({}))",
            json!(text)
        ));
    }

    #[track_caller]
    fn click_first(&self, elements: &str) {
        let point = self.wait_for(&format!(
            "{elements}.filter(e => !e.disabled && e.checkVisibility()).slice(0, 1).map(e => {{
                e.scrollIntoView({{ block: 'nearest', behavior: 'instant' }});
                const box = e.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})[0]"
        ));
        self.click_at(point[0].as_f64().unwrap(), point[1].as_f64().unwrap());
    }

    #[track_caller]
    pub fn click_at(&self, x: f64, y: f64) {
        let mouse = |kind| {
            self.0.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            )
        };
        mouse("mousePressed").unwrap();
        // The click may close the tab before the browser answers.
        let _ = mouse("mouseReleased");
    }

    /// Clicks a field and types over what it holds.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.click(selector);
        self.eval("document.execCommand('selectAll')");
        self.cdp("Input.insertText", json!({ "text": text }));
    }

    /// Presses a character or a named key, such as `Enter`, `Tab` or `ArrowDown`.
    #[track_caller]
    pub fn press(&self, key: &str) {
        let (code, text) = match key {
            "Backspace" => (8, ""),
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "End" => (35, ""),
            "Home" => (36, ""),
            "ArrowLeft" => (37, ""),
            "ArrowUp" => (38, ""),
            "ArrowRight" => (39, ""),
            "ArrowDown" => (40, ""),
            _ => (u32::from(key.to_uppercase().parse::<char>().expect("a key that the harness knows")), key),
        };
        self.cdp(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text }),
        );
        self.cdp("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key, "windowsVirtualKeyCode": code }));
    }

    pub fn focus(&self) {
        self.cdp("Page.bringToFront", json!({}));
    }

    /// Brings the tab to the front, since a capture of one behind hangs, and returns a PNG.
    pub fn screenshot(&self) -> Vec<u8> {
        self.focus();
        BASE64_STANDARD.decode(self.cdp("Page.captureScreenshot", json!({}))["data"].as_str().unwrap()).unwrap()
    }

    pub fn close(&self) {
        self.0.close().unwrap();
    }
}
