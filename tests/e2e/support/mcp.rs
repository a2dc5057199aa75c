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

impl super::User {
    /// The `_meta` of a hook's call from a workspace-write thread in the project.
    pub fn hook_meta(&self, thread: &str) -> Value {
        let entry = |path: Value, access| json!({"path": path, "access": access});
        let entries = [
            entry(json!({"type": "special", "value": {"kind": "root"}}), "read"),
            entry(json!({"type": "path", "path": self.project}), "write"),
            entry(json!({"type": "special", "value": {"kind": "tmpdir"}}), "write"),
            entry(json!({"type": "path", "path": self.project.join(".git")}), "read"),
        ];
        let profile = json!({"type": "managed", "file_system": {"type": "restricted", "entries": entries}, "network": "restricted"});
        let cwd = url::Url::from_file_path(&self.project).unwrap().to_string();
        let state = json!({"permissionProfile": profile, "sandboxCwd": cwd, "codexLinuxSandboxExe": null, "useLegacyLandlock": false});
        json!({"threadId": thread, "codex/sandbox-state": state, "codex/sandbox-launcher": {"codexExecutable": super::tools::codex()}})
    }
}
