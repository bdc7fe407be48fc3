use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tablatch_policy::{Role, Site};
use tablatch_protocol::{Level, values::Severity};
use tablatch_record::{Mark, Params, Recorder, network::mask_body};

struct Event(Value);

impl Params for Event {
    fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.0.clone()).ok()
    }
}

fn judge(site: &Site, _: Role) -> Level {
    if site.as_str().contains("closed") { Level::Ask } else { Level::Read }
}

/// A tab whose frames are numbered from 0, each inside the last, with a script context apiece.
struct Tab(Recorder);

impl Tab {
    fn new(urls: &[&str]) -> Self {
        let mut tab = Self(Recorder::default());
        tab.attach(urls, 0);
        tab
    }

    fn attach(&mut self, urls: &[&str], time: u64) {
        self.0.console.resume(time);
        for (id, url) in urls.iter().enumerate() {
            let parent = id.checked_sub(1).map(|id| id.to_string());
            let frame = json!({ "id": id.to_string(), "parentId": parent, "url": url });
            self.hear("Page.frameNavigated", json!({ "frame": frame }));
            let owner = json!({ "frameId": id.to_string(), "isDefault": true });
            self.hear("Runtime.executionContextCreated", json!({ "context": { "id": id, "auxData": owner } }));
        }
    }

    fn hear(&mut self, method: &str, params: Value) {
        self.0.hear(&None, method, &Event(params), &judge);
    }

    fn log(&mut self, context: usize, time: u64, text: &str) {
        let args = json!([{ "type": "string", "value": text }]);
        let call = json!({ "type": "error", "args": args, "executionContextId": context, "timestamp": time });
        self.hear("Runtime.consoleAPICalled", call);
    }

    fn console(&self) -> Vec<String> {
        let mut page = self.0.console.page("", Severity::Debug, None, &judge);
        page.render(&self.0.network, &judge).0
    }
}

#[test]
fn a_frame_needs_every_frame_around_it() {
    let urls = ["https://a.test/", "about:srcdoc", "https://closed.test/", "https://a.test/", "about:blank"];
    let mut tab = Tab::new(&urls);
    (0..=urls.len()).for_each(|id| tab.log(id, 1, &id.to_string()));
    // It could be from the closed frame.
    tab.hear("Log.entryAdded", json!({ "entry": { "text": "blocked", "timestamp": 2 } }));
    assert_eq!(tab.console(), [r#"1 error "0""#, r#"2 error "1""#]);
}

#[test]
fn other_extensions_and_closed_paths_are_not_recorded() {
    let mut tab = Tab::new(&["https://a.test/", "chrome-extension://abc/menu.html"]);
    let isolated = json!({ "id": 7, "auxData": { "frameId": "0", "isDefault": false } });
    tab.hear("Runtime.executionContextCreated", json!({ "context": isolated }));
    tab.log(1, 1, "its frame");
    tab.log(7, 1, "its content script");
    tab.hear("Page.navigatedWithinDocument", json!({ "frameId": "0", "url": "https://a.test/closed" }));
    tab.log(0, 1, "a closed path");
    assert!(tab.console().is_empty());
}

#[test]
fn messages_told_again_are_kept_once() {
    let mut tab = Tab::new(&["https://a.test/"]);
    tab.log(0, 10, "twice");
    tab.log(0, 10, "twice");
    tab.0.detach();
    tab.0.console.ignore_before(15);
    tab.attach(&["https://a.test/"], 30);
    for (time, text) in [(10, "twice"), (10, "twice"), (12, "paused"), (20, "detached")] {
        tab.log(0, time, text);
    }
    tab.0.detach();
    tab.attach(&["https://a.test/"], 40);
    tab.log(0, 20, "detached");
    assert_eq!(tab.console(), [r#"1 error "twice""#, r#"2 error "twice""#, r#"3 error "detached""#]);
}

#[test]
fn an_action_hears_of_its_own_errors_briefly() {
    let mut tab = Tab::new(&["https://a.test/"]);
    tab.log(0, 1, "earlier");
    let mark = tab.0.mark();
    let request = json!({ "url": "https://a.test/save", "method": "PUT" });
    tab.hear(
        "Network.requestWillBeSent",
        json!({ "requestId": "r", "frameId": "0", "type": "Fetch", "request": request }),
    );
    tab.hear("Network.responseReceived", json!({ "requestId": "r", "response": { "status": 500 } }));
    tab.hear("Network.loadingFinished", json!({ "requestId": "r" }));
    (0..9).for_each(|i| tab.log(0, 2, &(i / 2 + i / 7).to_string()));
    let lines = tab.0.since(mark, &judge);
    assert_eq!(lines[..2], ["request 1 PUT https://a.test/save 500 fetch", r#"console error "0""#]);
    assert_eq!(lines[5..], ["2 more; see console and network"]);
    assert!(tab.0.since(Mark::default(), &|_, _| Level::Ask).is_empty());
}

#[test]
fn bodies_lose_their_secrets_and_nothing_else() {
    for (body, masked) in [
        (r#"{"a": {"pin": 1234, "n": 1.50}}"#, r#"{"a": {"pin": "***", "n": 1.50}}"#),
        (r#"{"newPassword":"a \" é","key":"title"}"#, r#"{"newPassword":"***","key":"title"}"#),
        (r#"{"code":"123456","token":null}"#, r#"{"code":"***","token":null}"#),
        (r#"["é", {"password":"cut sho"#, r#"["é", {"password":"***""#),
        ("card%5Bcvc%5D=123&code=NO", "card%5Bcvc%5D=***&code=NO"),
        ("say \"hi\": \\\"", "say \"hi\": \\\""),
    ] {
        assert_eq!(mask_body(body), masked);
    }
}
