//! The `tablatch` binary: the relay, its clients and the set-up commands.

mod client;
mod home;
mod serve;
mod setup;

use std::{env, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use client::{Connection, cli, output};
use home::Home;
use tablatch_protocol::{TABLE, VERSION, spec};

const GUIDE: &str = "\
Examples:
  tablatch install                            set up the extension for your own browser
  tablatch launch --allow example.com=act     or start a separate browser
  tablatch open example.com                   the reply outlines the page, with refs
  tablatch click e5                           act on a ref; the reply says what changed

Exit codes: 0 done, 1 failed, 2 usage, 3 refused, 4 waiting for the person, 5 not found, 6 no browser
Environment: TABLATCH_HOME, TABLATCH_PORT, TABLATCH_AGENT, TABLATCH_CHROME, TABLATCH_TOKEN";

fn main() -> ExitCode {
    // Most runs name one method, and building the others' parsers would double their time.
    let matches = match env::args_os().nth(1).and_then(|first| spec(first.to_str()?).ok()) {
        Some(spec) => root().subcommand(cli::command(spec, false)),
        None => everything(false),
    }
    .get_matches();
    let (name, args) = matches.subcommand().expect("clap requires a subcommand");
    match spec(name) {
        Ok(spec) => cli::run(spec, args),
        Err(_) => run(name, args).map_or_else(output::fail, |()| ExitCode::SUCCESS),
    }
}

fn root() -> Command {
    Command::new("tablatch")
        .version(VERSION)
        .about("Lets an agent use your browser only as far as you allow, site by site.")
        .after_help(GUIDE)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(cli::shared_args())
}

fn everything(completing: bool) -> Command {
    let dir = |help| Arg::new("dir").long("dir").value_name("DIR").value_parser(value_parser!(PathBuf)).help(help);
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    root().subcommands(TABLE.iter().map(|spec| cli::command(spec, completing))).subcommands([
        Command::new("install")
            .about("Write or upgrade the extension's folder, and say how to load it.")
            .arg(dir("Where to write it, in place of TABLATCH_HOME/extension.")),
        Command::new("uninstall").about("Stop the relay, and remove the extension's folder and its pairing."),
        setup::launch::command(),
        Command::new("serve").about("Run the relay in the foreground.").arg(flag("detach").hide(true)),
        Command::new("stop").about("Stop the relay."),
        Command::new("token").about("Print the bearer token, starting the relay if it is down."),
        Command::new("doctor").about("Check each link in the chain, and give the fix for the first broken one."),
        Command::new("mcp").about("Serve MCP on standard input and output."),
        setup::skill::command(),
        Command::new("completions")
            .about("Print completions for a shell.")
            .arg(Arg::new("shell").required(true).value_parser(value_parser!(clap_complete::Shell))),
    ])
}

fn run(name: &str, args: &ArgMatches) -> Result<()> {
    let home = Home::from_env()?;
    match name {
        "install" => setup::install::install(&home, args.get_one("dir"))?,
        "uninstall" => setup::install::uninstall(&home)?,
        "doctor" => setup::doctor::run(&home)?,
        "mcp" => client::mcp::stdio::run(&home)?,
        "skill" => setup::skill::run(args)?,
        "launch" => setup::launch::run(&home, args)?,
        "serve" => serve::run(&home, args.get_flag("detach"))?,
        "stop" => output::say(if client::stop(&home)? { "stopped the relay" } else { "the relay was not running" }),
        "token" => output::say(&Connection::open(&home)?.token),
        _ => {
            let (shell, mut script) =
                (args.get_one::<clap_complete::Shell>("shell").expect("it is required"), Vec::new());
            clap_complete::generate(*shell, &mut everything(true), "tablatch", &mut script);
            output::say(&String::from_utf8(script)?);
        }
    }
    Ok(())
}
