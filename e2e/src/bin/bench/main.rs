//! Times Tablatch and its peers on the same pages, in the same browser build, and checks each answer.

mod chart;
mod footprint;
mod mcp;
mod measure;
mod methods;
mod peers;
mod report;
mod tablatch;
mod work;

use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, ExitCode},
};

use tablatch_e2e::{Site, json, repo};

use crate::{
    peers::{AgentBrowser, DevTools, Playwright},
    report::Results,
    tablatch::Tablatch,
    work::Tool,
};

const USAGE: &str = "usage: ./dev bench [OPTIONS]

  --only ROW[,ROW]  snapshot, whole, click, todo, screenshot, shell, agents, footprint, methods
  --page TEXT       only the pages or methods whose name holds this
  --no-peers        time Tablatch alone
  --runs N          timed runs of each piece of work (15); slow work stops sooner
  --rounds N        how often the tools take turns at the compared work (3)
  --binary PATH     the tablatch to time
  --out FOLDER      where tables.md and chart.svg go (target/bench)
  --show            print each tool's last answer";
const ROWS: [&str; 9] = ["snapshot", "whole", "click", "todo", "screenshot", "shell", "agents", "footprint", "methods"];

pub struct Options {
    only: Vec<String>,
    pub page: String,
    peers: bool,
    pub runs: usize,
    rounds: usize,
    binary: Option<PathBuf>,
    out: PathBuf,
    pub show: bool,
}

impl Options {
    fn parse() -> Option<Self> {
        let mut options = Self {
            only: ROWS.map(str::to_owned).to_vec(),
            page: String::new(),
            peers: true,
            runs: 15,
            rounds: 3,
            binary: None,
            out: repo("target/bench"),
            show: false,
        };
        let mut args = env::args().skip(1);
        while let Some(flag) = args.next() {
            match &*flag {
                "--only" => options.only = args.next()?.split(',').map(str::to_owned).collect(),
                "--page" => options.page = args.next()?,
                "--no-peers" => options.peers = false,
                "--runs" => options.runs = args.next()?.parse().ok().filter(|runs| *runs > 0)?,
                "--rounds" => options.rounds = args.next()?.parse().ok().filter(|rounds| *rounds > 0)?,
                "--binary" => options.binary = Some(fs::canonicalize(args.next()?).ok()?),
                "--out" => options.out = args.next()?.into(),
                "--show" => options.show = true,
                _ => return None,
            }
        }
        let is_known = options.only.iter().all(|row| ROWS.contains(&&**row));
        is_known.then_some(options)
    }

    pub fn wants(&self, row: &str) -> bool {
        self.only.iter().any(|wanted| wanted == row)
    }
}

fn main() -> ExitCode {
    let Some(options) = Options::parse() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    // The harness finds the binary through the environment.
    if let Some(binary) =
        options.binary.as_ref().filter(|it| env::var_os("TABLATCH_BIN").as_deref() != Some(it.as_os_str()))
    {
        let mut again = Command::new(env::current_exe().unwrap());
        again.args(env::args_os().skip(1)).env("TABLATCH_BIN", binary);
        panic!("{}", again.exec());
    }
    let site = Site::start();
    let mut results = Results::default();
    let tools: [fn() -> Box<dyn Tool>; 4] = [
        || Box::new(Tablatch::start()),
        || Box::new(AgentBrowser::start()),
        || Box::new(Playwright::start()),
        || Box::new(DevTools::start()),
    ];
    let tools = if options.peers { &tools[..] } else { &tools[..1] };
    // Each tool has a browser of its own and the machine to itself. A machine's speed drifts, so they take turns.
    for start in (0..options.rounds).flat_map(|_| tools) {
        work::pool(&mut results.compared, work::run(&mut *start(), &site, &options));
        // None of the chosen rows is one that the tools are compared on.
        if results.compared.is_empty() {
            break;
        }
    }
    let ours = Tablatch::start();
    results.browser = ours.browser().cdp("Browser.getVersion", json!({}))["product"].as_str().unwrap().to_owned();
    results.methods = methods::run(&ours, &site, &options);
    results.facts = footprint::run(&ours, &site, &options);
    drop(ours);
    results.count_tokens();
    let tables = results.tables();
    println!("{tables}");
    fs::create_dir_all(&options.out).unwrap();
    fs::write(options.out.join("tables.md"), tables).unwrap();
    fs::write(options.out.join("chart.svg"), chart::draw(&results)).unwrap();
    eprintln!("wrote tables.md and chart.svg in {}", options.out.display());
    ExitCode::from(u8::from(results.we_failed()))
}
