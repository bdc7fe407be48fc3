use tablatch_e2e::{Agent, Rig, Value, json};

use crate::{
    RIG,
    image::{BLUE, GREEN, Image, RED},
    open,
};

/// 20,000 px tall, with a green box far down inside a scroller and a blue band at the end.
const TALL: &str = r#"<body style="margin:0"><button>Top</button>
<div style="position:absolute;top:9000px;left:100px;height:200px;overflow:auto">
  <div id="box" style="margin-top:900px;width:120px;height:80px;background:lime"></div></div>
<div style="position:absolute;top:19000px;height:1000px;width:100%;background:blue"></div>
<i id="empty"></i>"#;

fn shoot(agent: &Agent, params: Value) -> Image {
    let reply = agent.ok("screenshot", params);
    println!("{}", reply.text);
    Image::of(&reply)
}

#[test]
fn a_tab_behind_another_gives_its_own_latest_picture() {
    RIG.site.page("/colour", "<body style='background:lime'>");
    let agent = open(&RIG, "app", "/colour");
    let front = || RIG.ok("tabs", json!({})).text;
    let before = front();
    assert_eq!(shoot(&agent, json!({})).share(GREEN), 1.0);
    for colour in [BLUE, RED, GREEN].repeat(4) {
        let code = format!("document.body.style.background = 'rgb({}, {}, {})'", colour[0], colour[1], colour[2]);
        agent.ok("eval", json!({ "code": code }));
        assert_eq!(shoot(&agent, json!({})).at(50, 50), colour);
    }
    let line = |tabs: &str| tabs.lines().find(|it| it.contains("/colour")).unwrap().to_owned();
    assert_eq!(line(&front()), line(&before));
}

fn photographs_a_tall_page(rig: &Rig, density: u32) -> Agent {
    rig.site.page("/tall", TALL);
    let agent = open(rig, "app", "/tall");
    let viewport = agent.ok("screenshot", json!({}));
    let width = rig.browser.page("/tall").eval("innerWidth");
    assert_eq!(width, Image::of(viewport.has("scale 1")).size.0);

    let full = agent.ok("screenshot", json!({ "full": true }));
    let image = Image::of(full.has("scale 0.1 of").has("×20000 CSS px"));
    assert!((image.share(BLUE) - 0.05).abs() < 0.01, "{}", image.share(BLUE));
    assert_eq!(image.at(20, image.size.1 - 10), BLUE);

    let image = shoot(&agent, json!({ "target": "#box" }));
    assert_eq!(image.size, (120 * density, 80 * density));
    assert_eq!(image.share(GREEN), 1.0);
    // The viewport is now around the box.
    assert!(shoot(&agent, json!({})).count(GREEN).abs_diff(120 * 80) < 500);
    agent
}

#[test]
fn a_tall_page_and_an_element_fit_the_limit() {
    let agent = photographs_a_tall_page(&RIG, 1);
    assert!(!agent.rpc("screenshot", json!({ "target": "#empty" })).ok);
    agent.ok("emulate", json!({ "width": 400, "height": 800, "scale": 3, "mobile": true }));
    let (width, height) = shoot(&agent, json!({})).size;
    assert!(height.abs_diff(2 * width) < 5, "{width}×{height}");
    assert!(shoot(&agent, json!({ "target": "#box" })).share(GREEN) > 0.95);
}

#[test]
fn a_dense_display_zoom_and_the_debugger_switch() {
    let rig = Rig::with_flags(&["--force-device-scale-factor=2"]);
    rig.browser.set_rules(&[("app.localhost", "act")]);
    let agent = photographs_a_tall_page(&rig, 2);

    let zoom = "chrome.tabs.query({ url: '*://app.localhost/*' }).then(([tab]) => chrome.tabs.setZoom(tab.id, 1.5))";
    rig.browser.popup("").eval(zoom);
    rig.browser.page("/tall").wait_for("devicePixelRatio === 3");
    let image = shoot(&agent, json!({ "target": "#box" }));
    assert!(image.size.0.abs_diff(360) < 8 && image.share(GREEN) > 0.95, "{:?}", image.size);
    assert!(shoot(&agent, json!({})).count(GREEN).abs_diff(120 * 80) < 500);
    assert!(shoot(&agent, json!({ "full": true })).share(BLUE) > 0.04);

    rig.browser.switch("debugger", false);
    for method in ["screenshot", "pdf", "console", "network"] {
        agent.rpc(method, json!({})).fails("denied").has("Debugger switch");
    }
}

#[test]
fn labels_are_drawn_over_a_dialog_and_leave_no_trace() {
    const LABEL: [u8; 3] = [0xd4, 0, 0x6a];
    let dialog = "<dialog><button>Save</button></dialog><script>document.querySelector('dialog').showModal()</script>";
    RIG.site.page("/labels", dialog);
    let agent = open(&RIG, "shop", "/labels");
    let page = RIG.browser.page("/labels");
    let before = page.eval("document.documentElement.outerHTML");
    let reply = agent.ok("screenshot", json!({ "labels": true }));
    assert!(Image::of(reply.has("refs drawn")).count(LABEL) > 150);
    assert_eq!(shoot(&agent, json!({})).count(LABEL), 0);
    assert_eq!(page.eval("document.documentElement.outerHTML"), before);
}
