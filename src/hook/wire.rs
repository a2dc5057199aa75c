//! The JSON of a hook's input and output.

use std::path::PathBuf;

use omo_harness::turn::Reply;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct Input {
    #[serde(default)]
    pub session_id: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Deserialize, strum::IntoStaticStr)]
#[serde(tag = "hook_event_name")]
pub enum Event {
    SessionStart {
        source: Option<String>,
        #[serde(default)]
        cwd: PathBuf,
    },
    UserPromptSubmit {
        prompt: String,
        #[serde(default)]
        turn_id: String,
        transcript_path: Option<PathBuf>,
    },
    SubagentStart {
        agent_id: String,
        agent_type: String,
        transcript_path: Option<PathBuf>,
    },
    SubagentStop {
        agent_id: String,
        agent_type: String,
        last_assistant_message: Option<String>,
    },
    Stop {
        last_assistant_message: Option<String>,
    },
    PreToolUse(super::pre_tool_use::ToolCall),
    PostToolUse {
        cwd: PathBuf,
        tool_input: Patch,
    },
    PostCompact,
    Interrupt,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Patch {
    pub command: String,
}

impl Event {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Codex voids an answer with one unknown field, so only what is set is written.
pub fn encode(reply: Reply, event: &str) -> String {
    let mut fields = Map::new();
    if !reply.messages.is_empty() {
        fields.insert("systemMessage".into(), reply.messages.join("\n").into());
    }
    if !reply.context.is_empty() {
        let context = json!({ "hookEventName": event, "additionalContext": reply.context.join("\n\n") });
        fields.insert("hookSpecificOutput".into(), context);
    }
    if let Some(reason) = reply.continue_with {
        fields.extend([("decision".into(), "block".into()), ("reason".into(), reason.into())]);
    }
    if fields.is_empty() { String::new() } else { Value::Object(fields).to_string() }
}
