//! Keeps `docs/commands.md` equal to what the command table says.

use std::{env, fmt::Write, fs};

use tablatch_protocol::{Code, TABLE};

use super::{
    cli, output,
    params::{self, Kind},
};

const INTRO: &str = r#"# Commands

<!-- Generated. To rewrite it: UPDATE=1 cargo test -p tablatch reference -->

Each method is a subcommand of `tablatch`, a `method` of [`POST /rpc`](http.md) and a call over [MCP](agents.md).
On the command line, the parameters in a usage line are given bare and the rest as `--flags`.

| Term | Meaning |
|---|---|
| Tab | A handle such as `t3`, or `active`. Without `tab`, a command goes to the tab of its ref, else to the tab that this agent last opened or named. Only a reading command falls back to the tab in front. |
| Ref | An element's name in a snapshot, such as `e5`. It is never reused. |
| Target | A ref, a role and name as printed (`button "Save"`, or `"Save"`), a point (`120,340`) or a CSS selector. `button "Delete" in "Invoice 7"` narrows it to a row, card or dialog. |
| Level | What the site must be allowed; see [Permissions](permissions.md). |
"#;

fn reference() -> Result<String, std::fmt::Error> {
    let mut page = INTRO.to_owned();
    writeln!(page, "\n## Methods\n\n| Method | Level | Does |\n|---|---|---|")?;
    for spec in TABLE {
        writeln!(
            page,
            "| [`{0}`](#{0}) | {1} | {2} |",
            spec.name,
            spec.level.map_or("", |level| level.name()),
            spec.help
        )?;
    }
    for spec in TABLE {
        let params = params::of(spec);
        let bare = params.iter().take(spec.positional.len());
        let usage: String = bare
            .map(|param| if param.required { format!(" {}", param.name) } else { format!(" [{}]", param.name) })
            .collect();
        writeln!(page, "\n### {0}\n\n{1} Usage: `tablatch {0}{2}`\n", spec.name, spec.help, usage.to_uppercase())?;
        writeln!(page, "```sh\n{}\n```", cli::example(spec, &params))?;
        if !params.is_empty() {
            writeln!(page, "\n| Parameter | Type | Meaning |\n|---|---|---|")?;
        }
        for param in &params {
            let kind = match param.kind {
                Kind::Text if !param.choices.is_empty() => param.choices.join(", "),
                Kind::Texts if !param.choices.is_empty() => {
                    format!("list of {}", param.choices.join(", "))
                }
                Kind::Switch | Kind::Boolean => "boolean".to_owned(),
                Kind::Number => "number".to_owned(),
                Kind::Text => "text".to_owned(),
                Kind::Texts => "text or list".to_owned(),
                Kind::Files => "list of `{name, base64}`; paths in the CLI".to_owned(),
                Kind::Json => "JSON".to_owned(),
            };
            writeln!(
                page,
                "| `{}` | {kind}{} | {} |",
                param.name,
                if param.required { ", required" } else { "" },
                param.help
            )?;
        }
    }
    writeln!(page, "\n## Options of every method\n\n| Option | Meaning |\n|---|---|")?;
    for arg in cli::shared_args() {
        let value = arg.get_value_names().map(|names| format!(" {}", names[0])).unwrap_or_default();
        writeln!(page, "| `--{}{value}` | {} |", arg.get_id(), arg.get_help().unwrap())?;
    }
    writeln!(page, "\n## Other commands\n\n| Command | Does |\n|---|---|")?;
    for command in crate::everything(false).get_subcommands().skip(TABLE.len()) {
        let usage = command.clone().render_usage().to_string();
        writeln!(page, "| `{}` | {} |", usage.trim_start_matches("Usage: "), command.get_about().unwrap())?;
    }
    writeln!(page, "\n## Errors\n\n| Code | HTTP status | Exit code | Meaning |\n|---|---|---|---|")?;
    for code in Code::ALL {
        writeln!(
            page,
            "| `{}` | {} | {} | {} |",
            code.name(),
            code.status(),
            output::exit_code(*code),
            code.meaning()
        )?;
    }
    Ok(page)
}

#[test]
fn the_command_reference_is_current() {
    let (path, page) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/commands.md"), reference().unwrap());
    if env::var_os("UPDATE").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run: UPDATE=1 cargo test -p tablatch reference");
}

#[test]
fn no_two_options_collide() {
    crate::everything(false).debug_assert();
    crate::everything(true).debug_assert();
}
