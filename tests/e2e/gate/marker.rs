//! The cheapest run: one task, whose check wants a file named `marker` and counts how often it is run.

use serde_json::{Value, json};

use super::project::{PLAN_PATH, newest_run};
use crate::support::{McpClient, Step, Turn, User, shell};

pub const CHECK: &str = "echo >> .omo/checks && test -f marker";
pub const COMPLETE: &str = "ORCHESTRATION COMPLETE";

pub fn plan(check: &str) -> String {
    format!("## Todos\n- [ ] 1. Make the marker\n  Verify: `{check}`\n")
}

pub fn marker_user() -> User {
    let user = User::with_omo();
    user.write(PLAN_PATH, plan(CHECK));
    user
}

pub fn finish() -> Step {
    shell(format!(r"touch marker; perl -pi -e 's/\[ \]/[x]/' {PLAN_PATH}"))
}

pub fn checks_run(user: &User) -> usize {
    fs_err::read(user.project.join(".omo/checks")).unwrap_or_default().len()
}

#[track_caller]
pub fn assert_state(user: &User, state: &str) -> Value {
    let run = newest_run(user);
    assert_eq!(run["state"], state, "{run:#}");
    run
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

pub fn shown(turn: Turn) -> String {
    turn.ok().system_messages().join("\n")
}

/// Sends hook events and tool calls as Codex does, for what would take a model too many turns.
pub struct Direct {
    server: McpClient,
    pub meta: Value,
}

impl Direct {
    pub fn new(user: &User) -> Self {
        Self::through(user, user.mcp_server())
    }

    pub fn through(user: &User, server: McpClient) -> Self {
        Self { server, meta: user.hook_meta("session") }
    }

    pub fn prompt(&mut self, prompt: &str) -> Value {
        let turn = self.server.rpc.received.len().to_string();
        self.hook("UserPromptSubmit", json!({"prompt": prompt, "turn_id": turn}))
    }

    pub fn stop(&mut self) -> Value {
        self.hook("Stop", json!({}))
    }

    /// The hook's answer, or null for none.
    pub fn hook(&mut self, event: &str, mut fields: Value) -> Value {
        (fields["hook_event_name"], fields["session_id"]) = (json!(event), json!("session"));
        serde_json::from_str(&self.call("hook", fields)).unwrap_or_default()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.server.call(tool, arguments, self.meta.clone())["content"][0]["text"].as_str().unwrap().to_owned()
    }
}
