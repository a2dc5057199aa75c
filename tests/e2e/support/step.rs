//! What the scripted model does with one request.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::Request;

pub struct Step(Box<dyn FnOnce(&Request) -> Reply + Send>);

#[derive(Default)]
pub(super) struct Reply {
    items: Vec<Value>,
    tokens: u64,
    pub delay: Duration,
    /// An HTTP status and its body, in place of an answer.
    pub refusal: Option<(u16, Value)>,
}

/// An assistant message, which ends the turn.
pub fn say(text: impl Into<String>) -> Step {
    let content = json!([{"type": "output_text", "text": text.into()}]);
    item(json!({"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}))
}

pub fn shell(command: impl Into<String>) -> Step {
    // Codex otherwise hands back a command that is still running after ten seconds.
    let arguments = json!({"cmd": command.into(), "yield_time_ms": 30_000});
    in_either_mode("exec_command", arguments.clone(), call(None, "exec_command", arguments))
}

/// The text runs from `*** Begin Patch` to `*** End Patch`.
pub fn patch(text: impl Into<String>) -> Step {
    let text = text.into();
    in_either_mode("apply_patch", json!(text), custom_call("apply_patch", &text))
}

pub fn mcp(server: &str, tool: &str, arguments: Value) -> Step {
    let namespace = format!("mcp__{server}");
    in_either_mode(&format!("{namespace}__{tool}"), arguments.clone(), call(Some(&namespace), tool, arguments))
}

/// `spawn_agent` of multi-agent v2: `task_name`, `message`, and optionally `agent_type` and `fork_turns`.
pub fn spawn(arguments: Value) -> Step {
    call(Some("collaboration"), "spawn_agent", arguments)
}

/// Any function tool, called directly.
pub fn call(namespace: Option<&str>, name: &str, arguments: Value) -> Step {
    let mut call =
        json!({"type": "function_call", "call_id": new_id("call"), "name": name, "arguments": arguments.to_string()});
    if let Some(namespace) = namespace {
        call["namespace"] = json!(namespace);
    }
    item(call)
}

/// A script for code mode's `exec` tool.
pub fn js(script: impl AsRef<str>) -> Step {
    custom_call("exec", script.as_ref())
}

/// An error of the API, such as 429 with the type `rate_limit_exceeded`.
pub fn refuse(status: u16, kind: &str) -> Step {
    let body = json!({"error": {"type": kind, "code": kind, "message": kind}});
    Step(Box::new(move |_| Reply { refusal: Some((status, body)), ..Reply::default() }))
}

/// Several steps in one response.
pub fn together(steps: impl IntoIterator<Item = Step>) -> Step {
    let steps: Vec<_> = steps.into_iter().collect();
    Step(Box::new(|request| {
        steps.into_iter().map(|step| step.reply(request)).fold(Reply::default(), |mut all, one| {
            all.items.extend(one.items);
            Reply { items: all.items, tokens: all.tokens.max(one.tokens), delay: all.delay + one.delay, refusal: None }
        })
    }))
}

/// A step chosen when the request arrives. The closure may block, to hold the turn at that point.
pub fn computed(choose: impl FnOnce(&Request) -> Step + Send + 'static) -> Step {
    Step(Box::new(|request| choose(request).reply(request)))
}

impl Step {
    pub fn after(self, delay: Duration) -> Self {
        Self(Box::new(move |request| Reply { delay, ..self.reply(request) }))
    }

    /// The usage to report. A large number makes Codex compact.
    pub fn tokens(self, tokens: u64) -> Self {
        Self(Box::new(move |request| Reply { tokens, ..self.reply(request) }))
    }

    pub(super) fn reply(self, request: &Request) -> Reply {
        self.0(request)
    }
}

impl Reply {
    /// The body of a streamed Responses API answer.
    pub fn event_stream(&self) -> String {
        let id = new_id("resp");
        let usage = json!({"input_tokens": self.tokens, "output_tokens": 0, "total_tokens": self.tokens});
        let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
        events.extend(self.items.iter().map(|item| json!({"type": "response.output_item.done", "item": item})));
        events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}));
        events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
    }
}

/// A model that is offered code mode reaches its tools through a script.
fn in_either_mode(tool: &str, argument: Value, direct: Step) -> Step {
    let scripted = js(format!("text(await tools.{tool}({argument}));"));
    computed(|request| if request.offers_code_mode() { scripted } else { direct })
}

fn custom_call(name: &str, input: &str) -> Step {
    item(json!({"type": "custom_tool_call", "call_id": new_id("call"), "name": name, "input": input}))
}

fn item(item: Value) -> Step {
    Step(Box::new(|_| Reply { items: vec![item], tokens: 10, ..Reply::default() }))
}

fn new_id(kind: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    format!("{kind}_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
