//! The three peers, each with its default settings, attached to a running browser.

use std::{
    env::consts::{ARCH, OS},
    fs,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Command,
};

use tablatch_e2e::{Browser, Output, Relay, json, repo, until};
use tempfile::TempDir;

use crate::{mcp::Mcp, work::Tool};

fn installed(path: &str) -> PathBuf {
    repo("e2e/fixtures/bench/node_modules").join(path)
}

/// A browser without the extension, and a home for the peer's files.
struct Stage {
    browser: Browser,
    port: String,
    home: TempDir,
}

impl Stage {
    fn new() -> Self {
        let flags = ["--disable-extensions", "--remote-debugging-port=0"];
        let browser = Browser::start(&Relay::stopped(), &flags);
        let port = until("the browser has a debugging port", || {
            let text = fs::read_to_string(browser.profile().join("DevToolsActivePort")).ok()?;
            Some(text.split_once('\n')?.0.to_owned())
        });
        let home = TempDir::new().unwrap();
        Self { browser, port, home }
    }

    /// Telemetry and update checks are off.
    fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command
            .current_dir(&self.home)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home.path())
            .env("TMPDIR", self.home.path())
            .env("AGENT_BROWSER_SOCKET_DIR", self.home.path())
            .env("AGENT_BROWSER_IDLE_TIMEOUT_MS", "60000")
            .env("AGENT_BROWSER_NO_VERSION_CHECK", "1")
            .env("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1")
            .env("CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS", "1");
        command
    }

    fn serve(&self, program: &str, args: &[&str]) -> Mcp {
        let mut node = self.command("node");
        let address = format!("http://127.0.0.1:{}", self.port);
        Mcp::start(node.arg(installed(program)).args(args).arg(address))
    }
}

/// What follows `lead` in a line, up to a space or a bracket.
fn word_after(line: &str, lead: &str) -> Option<String> {
    let word = line.split_once(lead)?.1.split([' ', ']', ',', ')']).next()?;
    Some(word.to_owned())
}

/// Driven through its native command, which is its main interface.
pub struct AgentBrowser {
    stage: Stage,
    program: PathBuf,
}

impl AgentBrowser {
    pub fn start() -> Self {
        let os = OS.replace("macos", "darwin");
        let arch = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
        let program = installed(&format!("agent-browser/bin/agent-browser-{os}-{arch}"));
        // Its install script, which is not run, would do this.
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        let stage = Stage::new();
        let tool = Self { stage, program };
        tool.run(&["connect", &tool.stage.port]);
        tool
    }

    fn run(&self, args: &[&str]) -> String {
        Output::of(self.stage.command(&self.program).args(args), "").ok()
    }

    fn and_look(&mut self, said: String, look: bool) -> String {
        if look { said + &self.snapshot() } else { said }
    }
}

impl Drop for AgentBrowser {
    fn drop(&mut self) {
        Output::of(self.stage.command(&self.program).arg("close"), "");
    }
}

impl Tool for AgentBrowser {
    fn name(&self) -> &'static str {
        "agent-browser"
    }

    fn browser(&self) -> &Browser {
        &self.stage.browser
    }

    fn ref_in(&self, line: &str) -> Option<String> {
        word_after(line, "ref=").map(|name| format!("@{name}"))
    }

    fn go(&mut self, url: &str, look: bool) -> String {
        self.and_look(self.run(&["open", url]), look)
    }

    fn snapshot(&mut self) -> String {
        self.run(&["snapshot"])
    }

    fn click(&mut self, target: &str) -> String {
        self.and_look(self.run(&["click", target]), true)
    }

    fn enter(&mut self, target: &str, text: &str, look: bool) -> String {
        let said = self.run(&["fill", target, text]) + &self.run(&["press", "Enter"]);
        self.and_look(said, look)
    }

    fn screenshot(&mut self) -> Vec<u8> {
        let file = self.stage.home.path().join("shot.png");
        self.run(&["screenshot", file.to_str().unwrap()]);
        fs::read(file).unwrap()
    }

    fn shell(&mut self) -> Option<String> {
        Some(self.run(&["eval", "document.title"]))
    }
}

pub struct Playwright {
    mcp: Mcp,
    stage: Stage,
}

impl Playwright {
    pub fn start() -> Self {
        let stage = Stage::new();
        let mcp = stage.serve(".bin/playwright-mcp", &["--cdp-endpoint"]);
        Self { mcp, stage }
    }

    /// An action's reply has the changes or else names a snapshot's file. Reading that is the cheapest look.
    fn and_look(&mut self, said: String, look: bool) -> String {
        let seen = match word_after(&said, "[Snapshot](") {
            _ if !look || said.contains("```diff") => String::new(),
            Some(file) => fs::read_to_string(self.stage.home.path().join(file)).unwrap(),
            None => self.snapshot(),
        };
        said + "\n" + &seen
    }
}

impl Tool for Playwright {
    fn name(&self) -> &'static str {
        "Playwright MCP"
    }

    fn browser(&self) -> &Browser {
        &self.stage.browser
    }

    fn ref_in(&self, line: &str) -> Option<String> {
        word_after(line, "[ref=")
    }

    fn go(&mut self, url: &str, look: bool) -> String {
        let said = self.mcp.text("browser_navigate", json!({ "url": url }));
        self.and_look(said, look)
    }

    fn snapshot(&mut self) -> String {
        self.mcp.text("browser_snapshot", json!({}))
    }

    fn click(&mut self, target: &str) -> String {
        let said = self.mcp.text("browser_click", json!({ "target": target }));
        self.and_look(said, true)
    }

    fn enter(&mut self, target: &str, text: &str, look: bool) -> String {
        let params = json!({ "target": target, "text": text, "submit": true });
        let said = self.mcp.text("browser_type", params);
        self.and_look(said, look)
    }

    fn screenshot(&mut self) -> Vec<u8> {
        self.mcp.image("browser_take_screenshot", json!({ "scale": "css" }))
    }
}

pub struct DevTools {
    mcp: Mcp,
    stage: Stage,
}

/// Its number for the browser's one tab.
const PAGE: u32 = 1;

impl DevTools {
    pub fn start() -> Self {
        let stage = Stage::new();
        let args = ["--no-usage-statistics", "--no-performance-crux", "--browserUrl"];
        let mut mcp = stage.serve(".bin/chrome-devtools-mcp", &args);
        mcp.text("list_pages", json!({}));
        Self { mcp, stage }
    }
}

impl Tool for DevTools {
    fn name(&self) -> &'static str {
        "chrome-devtools-mcp"
    }

    fn browser(&self) -> &Browser {
        &self.stage.browser
    }

    fn ref_in(&self, line: &str) -> Option<String> {
        word_after(line, "uid=")
    }

    fn go(&mut self, url: &str, look: bool) -> String {
        let said = self.mcp.text("navigate_page", json!({ "pageId": PAGE, "url": url }));
        if look { said + &self.snapshot() } else { said }
    }

    fn snapshot(&mut self) -> String {
        self.mcp.text("take_snapshot", json!({ "pageId": PAGE }))
    }

    fn click(&mut self, target: &str) -> String {
        let params = json!({ "pageId": PAGE, "uid": target, "includeSnapshot": true });
        self.mcp.text("click", params)
    }

    /// The field has the focus already, and this is the one call that both types and submits.
    fn enter(&mut self, _target: &str, text: &str, look: bool) -> String {
        let params = json!({ "pageId": PAGE, "text": text, "submitKey": "Enter" });
        let said = self.mcp.text("type_text", params);
        if look { said + &self.snapshot() } else { said }
    }

    fn screenshot(&mut self) -> Vec<u8> {
        self.mcp.image("take_screenshot", json!({ "pageId": PAGE }))
    }
}
