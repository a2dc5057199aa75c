//! One request that Codex sent to the model.

use std::collections::HashMap;

use serde_json::Value;

use super::Lane;

#[derive(Clone, Debug)]
pub struct Request {
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// The size of the body as it was sent.
    pub bytes: usize,
}

impl Request {
    pub fn lane(&self) -> Lane {
        if self.turn_metadata()["thread_source"] == "thread_title" {
            Lane::Title
        } else if self.headers.contains_key("x-openai-subagent") {
            Lane::Subagent
        } else {
            Lane::Main
        }
    }

    pub fn turn_metadata(&self) -> Value {
        self.headers.get("x-codex-turn-metadata").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// All the text that the model saw: instructions, messages, tool descriptions and tool outputs.
    pub fn text(&self) -> String {
        let mut found = Vec::new();
        collect_strings(&self.body, &mut found);
        found.join("\n")
    }

    /// The messages of one role, oldest first. Hook context is `developer`; a Stop hook's reason is `user`.
    pub fn messages(&self, role: &str) -> Vec<String> {
        self.input().filter(|item| item["role"] == role).map(|item| content_text(&item["content"])).collect()
    }

    /// What each tool call so far returned, oldest first.
    pub fn tool_outputs(&self) -> Vec<String> {
        let is_output = |item: &&Value| item["type"].as_str().is_some_and(|kind| kind.ends_with("_call_output"));
        self.input().filter(is_output).map(|item| content_text(&item["output"])).collect()
    }

    #[track_caller]
    pub fn last_tool_output(&self) -> String {
        self.tool_outputs().pop().expect("no tool has answered yet")
    }

    /// The tools that are declared, at any depth of namespaces.
    pub fn tools(&self) -> Vec<&Value> {
        let mut holders: Vec<_> = self.input().chain([&self.body]).collect();
        let mut tools = Vec::new();
        while let Some(holder) = holders.pop() {
            let held = holder["tools"].as_array().into_iter().flatten();
            holders.extend(held.clone());
            tools.extend(held);
        }
        tools
    }

    pub fn offers_code_mode(&self) -> bool {
        self.tools().iter().any(|tool| tool["type"] == "custom" && tool["name"] == "exec")
    }

    fn input(&self) -> impl Iterator<Item = &Value> {
        self.body["input"].as_array().into_iter().flatten()
    }
}

fn content_text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn collect_strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| collect_strings(field, found)),
        _ => {}
    }
}
