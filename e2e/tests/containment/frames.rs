//! Frames with no address of their own.

use tablatch_e2e::{Rig, json, until};

#[test]
fn a_frame_with_no_address_takes_its_creators_level() {
    let rig = Rig::with_rules(&[("app.localhost", "read"), ("bank.localhost", "deny")]);
    let leave = |to: &str| format!("<script>location = {to}</script>");
    let blob = |text: &str| format!("URL.createObjectURL(new Blob(['{text}'], {{ type: 'text/html' }}))");
    rig.site.page("/data", &leave("'data:text/html,MARKER'"));
    rig.site.page("/blob", &leave(&blob("MARKER")));
    rig.site.page("/blank", &leave("'about:blank'"));
    let writer =
        "setInterval(() => { try { parent[0].document.body.append('MARKER'); fetch('/written') } catch {} }, 50)";
    rig.site.page("/writer", &format!("<script>{writer}</script>"));
    let closed = ["/blank", "/writer", "/data", "/blob"]
        .map(|path| format!("<iframe src='{}'></iframe>", rig.url("bank", path)));
    let own = "<iframe srcdoc='From srcdoc'></iframe><iframe src='data:text/html,From data'></iframe><iframe id=a></iframe>\
               <script>a.contentDocument.body.append('From blank')</script>";
    rig.site.page("/page", &(closed.concat() + own));
    rig.browser.open(&rig.url("app", "/page")).focus();
    rig.site.wait_for("/written");
    for _ in 0..2 {
        let outline = until("the page's own frames are there", || {
            let outline = rig.ok("snapshot", json!({ "all": true }));
            outline.lacks("MARKER");
            ["srcdoc", "data", "blank"]
                .iter()
                .all(|kind| outline.text.contains(&format!("From {kind}")))
                .then_some(outline)
        });
        assert_eq!(outline.text.matches("not readable").count(), 4, "{}", outline.text);
        rig.browser.stop_worker();
    }
}
