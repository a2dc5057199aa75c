//! Codex's hook protocol. An event comes on stdin or as an MCP call, and gets the same answer.

mod prompt;
mod session_start;
mod wire;

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, ensure};
use omo_host::Layout;
use serde::Deserialize;
use serde_json::Value;

use wire::{Event, Input, Reply};

const MAX_INPUT: u64 = 64 << 20;

pub fn run_command(layout: &Layout) -> Result<()> {
    let answer = guarded(|| {
        let mut bytes = Vec::new();
        io::stdin().take(MAX_INPUT + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_INPUT, "the event is larger than {} MB", MAX_INPUT >> 20);
        respond(layout, serde_json::from_slice(&bytes).context("the event is not JSON")?, None)
    });
    Ok(io::stdout().write_all(answer.as_bytes())?)
}

/// Answers an event that came through the MCP server, from the given thread.
pub fn run_tool(layout: &Layout, event: Value, thread: Option<&str>) -> String {
    guarded(|| respond(layout, event, thread))
}

fn respond(layout: &Layout, event: Value, thread: Option<&str>) -> Result<String> {
    let input = Input::deserialize(event).context("the event has an unknown form")?;
    // Subagents share the root's session id, but not its thread.
    let from_subagent = input.agent_id.is_some() || thread.is_some_and(|thread| thread != input.session_id);
    let reply = match &input.event {
        Event::SessionStart { source } => session_start::respond(layout, source.as_deref())?,
        Event::UserPromptSubmit { prompt } if !from_subagent => prompt::respond(prompt),
        Event::UserPromptSubmit { .. } | Event::Other => Reply::default(),
    };
    Ok(reply.encode(input.event.name()))
}

/// A fault of ours, panics included, becomes one message, and the turn goes on.
fn guarded(handler: impl FnOnce() -> Result<String>) -> String {
    catch_panic(handler).unwrap_or_else(|error| {
        Reply::message(format!("omo skipped a hook: {error:#}. `omo doctor` checks the set-up.")).encode("")
    })
}

pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        Err(anyhow!("a bug in omo ({})", text.unwrap_or("no details")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message_and_blocks_nothing() {
        let answer: Value = serde_json::from_str(&guarded(|| panic!("boom {}", 1))).unwrap();
        assert!(answer["systemMessage"].as_str().unwrap().contains("boom 1"));
        assert_eq!(answer.as_object().unwrap().len(), 1);
    }
}
