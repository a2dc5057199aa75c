//! The JSON of a hook's input and output.

use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct Input {
    #[serde(default)]
    pub session_id: String,
    pub agent_id: Option<String>,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Deserialize, strum::IntoStaticStr)]
#[serde(tag = "hook_event_name")]
pub enum Event {
    SessionStart {
        source: Option<String>,
    },
    UserPromptSubmit {
        prompt: String,
    },
    #[serde(other)]
    Other,
}

impl Event {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

#[derive(Default)]
pub struct Reply {
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub messages: Vec<String>,
}

impl Reply {
    pub fn message(text: impl Into<String>) -> Self {
        Self { messages: vec![text.into()], ..Self::default() }
    }

    /// Codex voids an answer with one unknown field, so only what is set is written.
    pub fn encode(self, event: &str) -> String {
        let mut fields = Map::new();
        if !self.messages.is_empty() {
            fields.insert("systemMessage".into(), self.messages.join("\n").into());
        }
        if !self.context.is_empty() {
            let context = json!({ "hookEventName": event, "additionalContext": self.context.join("\n\n") });
            fields.insert("hookSpecificOutput".into(), context);
        }
        if fields.is_empty() { String::new() } else { Value::Object(fields).to_string() }
    }
}
