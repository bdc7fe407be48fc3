//! The whole path, from an agent's request to a real tab and back.

use tablatch_e2e::{Rig, json};

#[test]
fn the_extension_joins_and_answers() {
    let rig = Rig::start();
    println!("{}", rig.ok("status", json!({})).raw);
    rig.site.page("/", "<button>Hi</button>");
    let page = rig.browser.open(&rig.url("a", "/"));
    page.click_text("Hi");
    println!("{}", rig.ok("tabs", json!({})).raw);
    rig.relay.restart();
    println!("{:?}", rig.relay.cli(&["tabs"]));
    rig.browser.stop_worker();
    let t = std::time::Instant::now();
    println!("{:?} {:?}", rig.relay.cli(&["tabs"]), t.elapsed());
    rig.browser.restart();
    println!("{:?}", rig.relay.cli(&["tabs"]));
}
