use std::fs;

use tablatch_e2e::{Output, Relay, Rig, Value, json};

#[test]
fn mistakes_are_named_without_starting_anything() {
    let relay = Relay::stopped();
    for (args, named) in [
        (&["clik", "e1"][..], "click"),
        (&["snapshot", "--al"], "--all"),
        (&["click"], "tablatch click e5"),
        (&["click", "e1", "--count", "two"], "not a number"),
        (&["click", "e1", "--button", "top"], "middle"),
        (&["click", "e1", "--target", "e2"], "too many"),
        (&["upload", "e1", "no-such-file"], "no-such-file"),
        (&["batch", "[{"], "EOF"),
        (&["eval"], "empty"),
        (&["tabs", "--timeout", "soon"], "--timeout"),
    ] {
        let output = relay.cli(args);
        assert!(output.code == 2 && output.stderr.contains(named), "{args:?}: {output:?}");
    }
    let envelope: Value = serde_json::from_str(&relay.cli(&["click", "--json"]).stdout).unwrap();
    assert_eq!(envelope["error"]["code"], "bad_request");
    assert!(relay.cli(&["fill", "--help"]).ok().contains("tablatch fill e3 Ada"));
    assert!(relay.cli(&["completions", "bash"]).ok().contains("markdown"));
    assert!(!relay.home.exists());

    assert_eq!(relay.cli(&["tabs", "--timeout", "1"]).code, 6);
    assert!(relay.cli(&["status", "--timeout", "1ms"]).ok().contains("no browser"));
}

#[test]
fn the_guide_installs_as_a_skill() {
    let (relay, dir) = (Relay::stopped(), tempfile::tempdir().unwrap());
    Output::of(relay.command(&["skill", "--install"]).env("HOME", dir.path()), "").ok();
    let guide = fs::read_to_string(dir.path().join(".claude/skills/tablatch/SKILL.md")).unwrap();
    assert!(guide == relay.cli(&["skill"]).ok() && guide.contains("</page>"));
}

#[test]
fn a_shell_can_do_the_whole_job() {
    let (rig, dir) =
        (Rig::with_rules(&[("shop.localhost", "full"), ("bank.localhost", "deny")]), tempfile::tempdir().unwrap());
    let piped = |args: &[&str], stdin: &str| {
        Output::of(rig.relay.command(args).env("TABLATCH_AGENT", "test").current_dir(&dir), stdin)
    };
    let cli = |args: &[&str]| piped(args, "");

    cli(&["open", rig.site.shop("shop").trim_start_matches("http://")]).ok();
    cli(&["fill", "input[name=name]", "-1.50"]).ok();
    cli(&["type", "0 é"]).ok();
    piped(&["batch"], "\u{feff}{\"method\":\"click\",\"params\":{\"target\":\"button\"}}\r\n{\"method\":\"wait\",\"params\":{\"text\":\"Thank\"}}\r\n").ok();
    assert_eq!(rig.site.orders(), ["-1.500 é"]);
    assert!(piped(&["eval"], "6 * 7\n").ok().contains("42"));

    let saved = cli(&["screenshot"]).ok();
    assert!(fs::read(saved.lines().last().unwrap().trim_start_matches("saved ")).unwrap().len() > 1000);
    cli(&["pdf", "--out", "shop.pdf"]).ok();
    assert!(fs::read(dir.path().join("shop.pdf")).unwrap().starts_with(b"%PDF"));
    let unwritable = cli(&["text", "--out", "missing/shop.md"]);
    assert!(unwritable.code == 1 && unwritable.stdout.contains("Tea is 4 coins"), "{unwritable:?}");

    let codes = [
        &["click", "#nothing", "--timeout", "2s"][..],
        &["open", &rig.url("bank", "/")],
        &["open", &rig.url("new", "/"), "--timeout", "500"],
    ];
    assert_eq!(codes.map(|args| cli(args).code), [5, 3, 4]);

    rig.site.page("/uploaded", "");
    rig.site.page(
        "/odd",
        r#"<table><tr><th>a<th>b<tr><td>1<td>2</table><p></p><input type="file" onchange="fetch('/uploaded?' + this.files[0].name, { method: 'POST', body: this.files[0] })">
        <script>document.title = document.querySelector('p').textContent = 'x\x1b[2J\x9b31m\x07y'</script>"#,
    );
    for args in
        [&["navigate", &rig.url("shop", "/odd")][..], &["text"], &["tabs", "--json"], &["eval", "document.title"]]
    {
        assert!(!cli(args).ok().contains(['\x1b', '\u{9b}', '\x07']), "{args:?}");
    }
    cli(&["text", "table", "--format", "CSV", "-o", "table.csv"]).ok();
    assert_eq!(fs::read_to_string(dir.path().join("table.csv")).unwrap().lines().collect::<Vec<_>>(), ["a,b", "1,2"]);
    fs::write(dir.path().join("raw.bin"), [0, 255, 10]).unwrap();
    cli(&["upload", "input", "raw.bin"]).ok();
    let upload = rig.site.wait_for("/uploaded");
    assert_eq!((upload.query.as_str(), &upload.bytes[..]), ("raw.bin", &[0, 255, 10][..]));
}

#[test]
fn a_saved_table_is_whole_however_long() {
    let (rig, dir) = (Rig::with_rules(&[("shop.localhost", "act")]), tempfile::tempdir().unwrap());
    let rows: Vec<_> = (0..2000).map(|n| format!("{n},a tin of tea with the number {n}")).collect();
    let cells: String = rows.iter().map(|row| format!("<tr><td>{}", row.replace(',', "<td>"))).collect();
    rig.site.page("/stock", &format!("<table><tr><th>n<th>item{cells}</table>"));
    rig.ok("open", json!({ "url": rig.url("shop", "/stock") }));
    assert!(rig.ok("text", json!({ "format": "csv" })).data["after"].is_string());
    let path = dir.path().join("stock.csv");
    rig.relay.cli(&["text", "--format", "csv", "--out", path.to_str().unwrap()]).ok();
    assert!(fs::read_to_string(path).unwrap().lines().skip(1).eq(rows.iter().map(String::as_str)));
}

#[test]
fn each_calling_program_is_an_agent_of_its_own_whatever_shells_lie_between() {
    let rig = Rig::start();
    let name = |script: &str| {
        let status: Value =
            serde_json::from_str(&Output::of(rig.relay.program("sh").args(["-c", script]), "").ok()).unwrap();
        status["data"]["agent"].clone()
    };
    let ours = name("tablatch status --json; true");
    assert_eq!(name("bash -c 'env tablatch status --json | cat; true'; true"), ours);
    assert_ne!(name(r#"python3 -c 'import os; os.system("tablatch status --json")'"#), ours);
    assert_eq!(name("TABLATCH_AGENT=ada tablatch status --json"), json!("ada"));
}

#[test]
fn with_a_token_and_no_home_it_uses_a_relay_and_never_starts_one() {
    let (relay, elsewhere) = (Relay::start(), tempfile::tempdir().unwrap());
    let remote = |token: &str| {
        Output::of(
            relay
                .command(&["status", "--timeout", "1"])
                .env("TABLATCH_HOME", elsewhere.path())
                .env("TABLATCH_TOKEN", token),
            "",
        )
    };
    let token = relay.token();
    remote(&token).ok();
    assert!(remote("stale").stderr.contains("out of date"));
    relay.kill();
    assert!(remote(&token).stderr.contains("tunnel"));
}
