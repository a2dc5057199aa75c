//! One line of a transcript: whose words it holds, and what they are.

use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::{self, Finder};
use serde::Serialize;

use super::strings;

/// Codex writes a record's time, kinds and role within this many bytes of its start.
pub const HEAD: u64 = 400;

/// How the messages begin that Codex writes in the user's name.
const INJECTED: [&str; 12] = [
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<skill>",
    "<hook_prompt",
    "<turn_aborted>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<goal_context>",
    "<codex_internal_context",
    "<image",
    "</image>",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    Tool,
}

/// `None` for instructions, schemas, bookkeeping, and the copies of history that a compaction stores.
pub fn role(head: &[u8]) -> Option<Role> {
    static TYPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""type":"#));
    static ROLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""role":"#));
    let mut kinds = values(head, &TYPE);
    match (kinds.next()?, kinds.next()?) {
        (b"response_item", b"message") => match values(head, &ROLE).next()? {
            b"user" => Some(Role::User),
            b"assistant" => Some(Role::Assistant),
            _ => None,
        },
        (b"event_msg", b"user_message") => Some(Role::User),
        (b"response_item" | b"event_msg", b"agent_message") | (b"response_item", b"reasoning") => Some(Role::Assistant),
        // A tool search answers with schemas.
        (b"response_item", kind) => (kind.ends_with(b"_call") || kind.ends_with(b"_call_output")).then_some(Role::Tool),
        // Only these say what a script's own calls did.
        (b"event_msg", b"item_completed") => {
            matches!(kinds.next()?, b"CommandExecution" | b"FileChange" | b"McpToolCall").then_some(Role::Tool)
        }
        _ => None,
    }
}

pub fn time(head: &[u8]) -> Option<Timestamp> {
    static TIME: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""timestamp":"#));
    str::from_utf8(values(head, &TIME).next()?).ok()?.parse().ok()
}

/// The plain strings that follow a key.
fn values<'a>(head: &'a [u8], key: &'a Finder) -> impl Iterator<Item = &'a [u8]> {
    key.find_iter(head).filter_map(|at| {
        let value = head[at + key.needle().len()..].trim_ascii_start().strip_prefix(b"\"")?;
        Some(&value[..memchr::memchr(b'"', value)?])
    })
}

/// What `look` makes of the first text of the record that it accepts. A line that is cut short gives what it has.
pub fn find_text<T>(line: &[u8], role: Role, look: &dyn Fn(&str) -> Option<T>) -> Option<T> {
    let mut found = None;
    strings::visit(line, holds_words, &mut |text| {
        if found.is_none() {
            found = match role {
                Role::User if INJECTED.iter().any(|start| text.trim_start().starts_with(start)) => None,
                Role::User | Role::Assistant => look(text),
                Role::Tool => in_tool_text(text, look),
            };
        }
    });
    found.filter(|_| role != Role::Tool || !is_a_search(line))
}

/// A search would otherwise find itself first.
fn is_a_search(line: &[u8]) -> bool {
    ["tools.mcp__omo__session_search(", r#":"session_search""#]
        .iter()
        .any(|call| memmem::find(line, call.as_bytes()).is_some())
}

/// Arguments and results are often JSON in a string, and a script holds its commands as string literals.
fn in_tool_text<T>(text: &str, look: &dyn Fn(&str) -> Option<T>) -> Option<T> {
    if text.starts_with(['{', '[']) {
        let mut found = None;
        let is_json = strings::visit(text.as_bytes(), |key| key != "chunk_id" && key != "type", &mut |inner| {
            found = found.take().or_else(|| look(inner));
        });
        if is_json {
            return found;
        }
    }
    let is_script = text.contains("await tools.");
    is_script.then(|| literals(text).find_map(|literal| look(&literal))).flatten().or_else(|| look(text))
}

fn literals(mut script: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        script = &script[script.find('"')?..];
        let mut parser = serde_json::Deserializer::from_str(script).into_iter::<String>();
        let literal = parser.next()?.ok()?;
        script = &script[parser.byte_offset()..];
        Some(literal)
    })
}

fn holds_words(key: &str) -> bool {
    let is_bookkeeping = matches!(
        key,
        "type"
            | "id"
            | "timestamp"
            | "role"
            | "phase"
            | "status"
            | "source"
            | "kind"
            | "metadata"
            | "namespace"
            | "author"
            | "recipient"
            | "cwd"
            | "parsed_cmd"
            | "environmentId"
            | "pluginId"
            | "text_elements"
            | "internal_chat_message_metadata_passthrough"
    );
    let is_binary = matches!(key, "encrypted_content" | "image_url" | "images" | "data" | "detail");
    !is_bookkeeping && !is_binary && !key.ends_with("_id")
}
