//! Edits as omo's hooks see them, with no Codex turn around them.

use serde_json::{Value, json};

use super::{McpClient, PATIENCE, User, wait_for};

pub struct Editor<'a> {
    user: &'a User,
    pub server: McpClient,
    /// The thread and its sandbox.
    pub meta: Value,
}

impl<'a> Editor<'a> {
    pub fn new(user: &'a User) -> Self {
        Self { user, server: user.mcp_server(), meta: user.hook_meta("s") }
    }

    /// Writes the files between a patch's two hooks. Returns what the model is told.
    pub fn patch(&mut self, files: &[(&str, &str)]) -> String {
        let headers: String = files.iter().map(|(name, _)| format!("*** Update File: {name}\n")).collect();
        let call = json!({"tool_name": "apply_patch", "model": "m", "tool_input": {"command": headers}});
        self.hook("PreToolUse", call.clone());
        files.iter().for_each(|(name, text)| self.user.write(name, text));
        context(&self.hook("PostToolUse", call))
    }

    /// The same, with all that prompts bring until every check has ended.
    pub fn patch_and_wait(&mut self, files: &[(&str, &str)]) -> String {
        let mut told = self.patch(files);
        wait_for("the checks to end", PATIENCE, || {
            // A thread hears once of a pending check, so it is made to forget that.
            let memory = omo_host::files::children(&self.user.layout().data().join("threads"))[0].join("told-s.json");
            let mut remembered: Value = serde_json::from_str(&super::read(&memory)).unwrap();
            remembered["unchecked"].as_array_mut().unwrap().retain(|it| !it.to_string().contains(PENDING));
            super::write(memory, remembered.to_string());
            let late = self.prompt();
            told.extend(late.lines().filter(|line| !line.contains(PENDING)).map(|line| format!("\n{line}")));
            (!late.contains(PENDING)).then_some(())
        });
        told
    }

    pub fn prompt(&mut self) -> String {
        context(&self.hook("UserPromptSubmit", json!({"prompt": "go on"})))
    }

    pub fn hook(&mut self, name: &str, mut event: Value) -> Value {
        (event["hook_event_name"], event["session_id"]) = (json!(name), json!("s"));
        event["cwd"] = json!(self.user.project);
        let answer = self.server.call("hook", event, self.meta.clone());
        let text = answer["content"][0]["text"].as_str().unwrap();
        assert!(!text.contains("skipped a hook") && !text.contains(r#""decision""#), "{text}");
        serde_json::from_str(text).unwrap_or_default()
    }
}

const PENDING: &str = "has not answered yet";

fn context(answer: &Value) -> String {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
