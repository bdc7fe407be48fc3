//! `./dev demo`: an agent at work in a throwaway browser, through the same CLI that users have.

use std::env;

use tablatch_e2e::{Browser, Output, Process, Relay, Response, Site, binary};

fn main() {
    let keep = env::args().any(|arg| arg == "--keep");
    let (relay, site) = (Relay::stopped(), Site::start());
    let shop = site.shop("shop");
    site.route("/account", Response::html("<h1>Your savings</h1>"));

    let mut args = vec!["launch", "--allow", "shop.localhost=act", "--allow", "bank.localhost=deny"];
    let display =
        cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    args.extend((!keep || !display).then_some("--headless"));
    println!("# The person allows the shop and denies the bank.");
    show(&args);
    let mut browser = Process::spawn(relay.command(&args).arg("--").args(Browser::OFFLINE));
    println!("{}", browser.line().expect("the browser did not start"));

    let run = |comment: &str, args: &[&str]| {
        println!("\n# {comment}");
        show(args);
        let Output { code, stdout, stderr } = Output::of(relay.command(args).env("TABLATCH_AGENT", "demo"), "");
        print!("{stdout}{stderr}");
        code
    };
    assert_eq!(run("The agent opens the shop and reads it. The password stays in the page.", &["open", &shop]), 0);
    assert_eq!(run("It fills in the form.", &["fill", r#"textbox "Your name""#, "Ada"]), 0);
    assert_eq!(run("It clicks, and the reply shows what changed.", &["click", r#"button "Order tea""#]), 0);
    assert_eq!(run("Script needs a higher level than the person gave.", &["eval", "document.cookie"]), 3);
    assert_eq!(run("The bank is refused.", &["open", &site.url("bank", "/account")]), 3);
    assert_eq!(run("All of it is on record.", &["audit"]), 0);

    site.wait_for("/order");
    assert_eq!((site.orders(), site.hits_on("bank").len()), (vec!["Ada".to_owned()], 0));
    println!("\nThe shop's server took one order, from Ada. The bank's saw no request.");

    if !keep {
        assert!(browser.terminate());
        return;
    }
    let (port, token) = (relay.port, relay.token());
    println!("\nEverything keeps running until you press Ctrl+C. In another terminal, try:\n");
    println!(
        r#"  curl http://127.0.0.1:{port}/rpc -H 'Authorization: Bearer {token}' -d '{{"method":"snapshot","agent":"demo"}}'"#
    );
    println!("\n  export TABLATCH_HOME={} TABLATCH_PORT={port}\n  {} tabs", relay.home.display(), binary().display());
    browser.child.wait().unwrap();
}

fn show(args: &[&str]) {
    let words: Vec<_> =
        args.iter().map(|arg| if arg.contains(' ') { format!("'{arg}'") } else { (*arg).to_owned() }).collect();
    println!("$ tablatch {}", words.join(" "));
}
