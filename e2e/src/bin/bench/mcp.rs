//! The least of an MCP client, over standard input and output.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use tablatch_e2e::{Process, Value, json};

pub struct Mcp {
    server: Process,
    last_id: u64,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        let server = Process::spawn(command.stdin(Stdio::piped()).stderr(Stdio::null()));
        let mut mcp = Self { server, last_id: 0 };
        let client = json!({ "name": "bench", "version": "1" });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        mcp.request("initialize", hello);
        mcp.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        mcp
    }

    fn send(&mut self, message: &Value) {
        let input = self.server.child.stdin.as_mut().unwrap();
        input.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        loop {
            let line = self.server.line().expect("the MCP server has ended");
            let mut message: Value = serde_json::from_str(&line).unwrap();
            if message["id"] == id && message["method"].is_null() {
                assert!(message["error"].is_null(), "{line}");
                return message["result"].take();
            }
        }
    }

    fn content(&mut self, tool: &str, arguments: Value) -> Vec<Value> {
        let mut result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(result["isError"] != true, "{tool} failed: {result}");
        serde_json::from_value(result["content"].take()).unwrap()
    }

    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        let content = self.content(tool, arguments);
        content.iter().filter_map(|part| part["text"].as_str()).collect()
    }

    pub fn image(&mut self, tool: &str, arguments: Value) -> Vec<u8> {
        let content = self.content(tool, arguments);
        let data = content.iter().find_map(|part| part["data"].as_str());
        BASE64_STANDARD.decode(data.expect("no image")).unwrap()
    }
}
