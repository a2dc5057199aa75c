//! PreToolUse, on patches and spawns: refuses the call, routes it, or lets it be.

use std::path::PathBuf;

use anyhow::Result;
use omo_harness::turn::Turn;
use omo_settings::Route;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct ToolCall {
    tool_name: String,
    tool_input: Map<String, Value>,
    cwd: PathBuf,
    model: String,
    transcript_path: Option<PathBuf>,
}

pub fn respond(turn: &Turn, call: ToolCall) -> Result<String> {
    if call.tool_name == "apply_patch" {
        let patch = call.text("command").unwrap_or_default();
        let refusal = turn.guard_patch(&call.cwd, patch)?;
        if refusal.is_none() {
            turn.about_to_edit(patch, &call.cwd);
        }
        return Ok(refusal.map(deny).unwrap_or_default());
    }
    let role = call.text("agent_type").unwrap_or_default();
    if let Some(refusal) = turn.guard_spawn(role)? {
        return Ok(deny(refusal));
    }
    if call.text("model").or(call.text("reasoning_effort")).is_some() || call.forks_history() {
        return Ok(String::new());
    }
    let routed = turn.route(role, call.model.clone(), call.transcript_path.as_deref());
    let mut answer = Map::new();
    if !routed.problems.is_empty() {
        let message = format!("omo ignored part of the routing for {role} in omo.toml: {}", routed.problems.join("; "));
        answer.insert("systemMessage".into(), message.into());
    }
    if routed.route != Route::default() {
        let mut input = call.tool_input;
        let fields = [("model", routed.route.model), ("reasoning_effort", routed.route.effort)];
        input.extend(fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))));
        let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input});
        answer.insert("hookSpecificOutput".into(), output);
    }
    Ok(Value::Object(answer).to_string())
}

impl ToolCall {
    fn text(&self, argument: &str) -> Option<&str> {
        Some(self.tool_input.get(argument)?.as_str()?.trim()).filter(|text| !text.is_empty())
    }

    /// Codex tells the model that such a child keeps its parent's model. Only v2 has `task_name`, and forks by default.
    fn forks_history(&self) -> bool {
        self.text("task_name").is_some()
            && self.text("fork_turns").is_none_or(|turns| turns.eq_ignore_ascii_case("all"))
    }
}

fn deny(reason: String) -> String {
    let output =
        json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({ "hookSpecificOutput": output }).to_string()
}
