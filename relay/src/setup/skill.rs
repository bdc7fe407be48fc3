//! `tablatch skill`: the guide for agents.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command, value_parser};

use crate::client::output::say;

const GUIDE: &str = include_str!("skill.md");

pub fn command() -> Command {
    Command::new("skill").about("Print a short guide for agents, or install it as a skill.").arg(
        Arg::new("install")
            .long("install")
            .value_name("DIR")
            .num_args(0..=1)
            .value_parser(value_parser!(PathBuf))
            .help("Write it to DIR/tablatch/SKILL.md; DIR is ~/.claude/skills by default."),
    )
}

pub fn run(args: &ArgMatches) -> Result<()> {
    if !args.contains_id("install") {
        say(GUIDE);
        return Ok(());
    }
    let default = || Some(env::home_dir()?.join(".claude/skills"));
    let dir = args
        .get_one("install")
        .cloned()
        .or_else(default)
        .context("there is no home folder; name one")?
        .join("tablatch");
    let path = dir.join("SKILL.md");
    fs::create_dir_all(&dir)
        .and_then(|()| fs::write(&path, GUIDE))
        .with_context(|| format!("cannot write {}", path.display()))?;
    say(&format!("wrote {}", path.display()));
    Ok(())
}
