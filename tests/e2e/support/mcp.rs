//! An MCP client that opens a stdio server the way Codex does.

use std::process::Command;

use serde_json::{Value, json};

use super::rpc::Rpc;

pub struct McpClient {
    pub rpc: Rpc,
    /// The server's answer to `initialize`.
    pub server: Value,
}

impl McpClient {
    pub fn start(command: Command) -> Self {
        let mut rpc = Rpc::start(command);
        let client = json!({"name": "omo-tests", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let server = rpc.request("initialize", hello);
        rpc.notify("notifications/initialized", json!({}));
        Self { rpc, server }
    }

    /// The tools that the model is shown.
    pub fn tools(&mut self) -> Vec<Value> {
        self.rpc.request("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    /// `meta` is what Codex sends as `_meta`: the thread, its sandbox and so on.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value, meta: Value) -> Value {
        self.rpc.request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}))
    }
}
