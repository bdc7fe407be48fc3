//! Uploads and downloads.

use base64::{Engine, engine::general_purpose::STANDARD};
use tablatch_e2e::{Response, json};

use crate::{RIG, Tab};

#[test]
fn files_reach_inputs_choosers_and_drop_zones() {
    let tab = Tab::with(
        &RIG,
        "app",
        r#"<input id=plain type=file multiple><label id=styled>Pick<input type=file hidden></label>
        <button id=proxy onclick="behind.click()">Browse</button><input id=behind type=file hidden>
        <button id=loose onclick="Object.assign(document.createElement('input'), { type: 'file', onchange: took }).click()">Import</button>
        <p id=zone ondragover="return false" ondrop="took(event); return false">Drop here</p><p id=deaf>Nothing</p><script>
        function took(event) {
          window.files = [...(event.dataTransfer ?? event.target).files];
          log.push(files.map((file) => [file.name, file.type, file.size]).join());
        }
        onchange = took</script>"#,
    );
    let file = json!({ "name": "a.TXT", "base64": "aGk=" });
    for target in ["#plain", "#styled", "#behind", "#proxy", "#loose", "#zone"] {
        tab.ok("upload", json!({ "target": target, "files": [file] })).lacks("chooser");
        tab.logged(&["a.TXT,text/plain,2"]);
    }
    tab.click("#proxy").has("use upload");
    tab.rpc("upload", json!({ "target": "#deaf", "files": [file] })).fails("value_rejected");
    tab.rpc("upload", json!({ "target": "#behind", "files": [file, file] })).fails("value_rejected");
    tab.rpc("upload", json!({ "target": "#plain", "files": [{ "name": "a", "base64": "?" }] })).fails("bad_request");
    tab.logged(&[]);

    // Past one parcel, with a length that does not divide it.
    let bytes = Vec::from_iter((0..7_000_001_u32).map(|at| (at % 251) as u8));
    let files = json!([{ "name": "empty", "base64": "" }, { "name": "big.bin", "base64": STANDARD.encode(&bytes) }]);
    tab.agent.ok("upload", json!({ "target": "#plain", "files": files }));
    tab.logged(&["empty,,0,big.bin,,7000001"]);
    tab.holds("files[1].bytes().then((bytes) => bytes.every((byte, at) => byte === at % 251))", json!(true));
}

#[test]
fn a_download_is_named_with_its_path_if_its_site_may_be_read() {
    let report = Response::new("text/csv", "a,b").header("Content-Disposition", "attachment; filename=report.csv");
    RIG.site.route("/report", report);
    let tab = Tab::new(
        r#"<a href=/report>Report</a>
        <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['made'])), download: 'made.txt' }).click()">Export</button>"#,
    );
    for (target, name, content) in [("Report", "report.csv", "a,b"), ("Export", "made.txt", "made")] {
        let reply = tab.click(target);
        let path = reply.has(name).data["downloads"][0]["path"].as_str().unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), content);
    }
    let reply = tab.ok("navigate", json!({ "url": "/report" }));
    assert_eq!(std::fs::read_to_string(reply.data["downloads"][0]["path"].as_str().unwrap()).unwrap(), "a,b");
    assert_eq!(reply.data["navigated"], false);
}

#[test]
fn a_download_from_a_site_that_may_not_be_read_is_not_named() {
    let file = Response::new("text/csv", "a,b").header("Content-Disposition", "attachment; filename=salaries.csv");
    RIG.site.route("/private", file);
    RIG.site.route("/detour", Response::redirect(&RIG.url("unlisted", "/private")));
    let tab = Tab::new("<a href=/detour download>Fetch</a>");
    let reply = tab.agent.timeout(5_000).rpc("click", json!({ "target": "a" }));
    reply.lacks("salaries").lacks("downloaded");
    assert!(reply.code == "approval_pending" || reply.text.contains("may not read"), "{}", reply.text);
}
