//! Codex's hook protocol. An event comes on stdin or as an MCP call, and gets the same answer.

mod pre_tool_use;
mod session_start;
mod wire;

use std::cell::LazyCell;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, ensure};
use omo_bootstrap::plugin::Plugin;
use omo_harness::skills::Skills;
use omo_harness::turn::Reply;
use omo_host::Layout;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::thread::Thread;
use wire::{Event, Input};

const MAX_INPUT: u64 = 64 << 20;

pub fn run_command(layout: &Layout) -> Result<()> {
    let answer = guarded(|| {
        let mut bytes = Vec::new();
        io::stdin().take(MAX_INPUT + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_INPUT, "the event is larger than {} MB", MAX_INPUT >> 20);
        respond(layout, serde_json::from_slice(&bytes).context("the event is not JSON")?, &Map::new(), &|| false)
    });
    Ok(io::stdout().write_all(answer.as_bytes())?)
}

/// Answers an event that came through the MCP server, with the call's `_meta`.
pub fn run_tool(
    layout: &Layout,
    event: Value,
    meta: &Map<String, Value>,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> String {
    guarded(|| respond(layout, event, meta, cancelled))
}

fn respond(
    layout: &Layout,
    event: Value,
    meta: &Map<String, Value>,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<String> {
    let Input { session_id, event } = Input::deserialize(event).context("the event has an unknown form")?;
    // SessionStart has none.
    let thread = LazyCell::new(|| Thread::new(layout, meta, Some(&session_id), cancelled));
    let plugin = || Plugin::installed(layout).context("the plugin is not in Codex's cache");
    let skills =
        || Skills::of_plugin(&plugin().map_or_else(|_| layout.plugin_cache(), |plugin| plugin.root), &thread.settings);
    let name = event.name();
    let reply = match event {
        Event::SessionStart { source, cwd } => {
            session_start::respond(layout, &plugin()?, &session_id, &cwd, source.as_deref())?
        }
        Event::UserPromptSubmit { prompt, turn_id, transcript_path } => match thread.turn() {
            Ok(turn) => turn.prompt(&prompt, &turn_id, transcript_path.as_deref(), &skills())?,
            Err(cause) => gate_is_off(&cause),
        },
        Event::Stop { last_assistant_message } => thread.turn()?.stop(&last_assistant_message.unwrap_or_default())?,
        Event::PreToolUse(call) => return pre_tool_use::respond(&thread.turn()?, call),
        Event::PostToolUse { cwd, tool_input } => thread.turn()?.edited(&tool_input.command, &cwd, &skills())?,
        Event::PostCompact => thread.turn()?.compacted()?,
        Event::Interrupt => thread.turn()?.interrupt()?,
        Event::SubagentStart { agent_id, agent_type, transcript_path } => {
            thread.turn()?.subagent_started(&agent_id, &agent_type, transcript_path)?
        }
        Event::SubagentStop { agent_id, agent_type, last_assistant_message } => {
            thread.turn()?.subagent_stopped(&agent_id, &agent_type, &last_assistant_message.unwrap_or_default())?
        }
        Event::Other => Reply::default(),
    };
    Ok(wire::encode(reply, name))
}

/// The model is told too, because `codex exec` shows the user no message of a hook's.
fn gate_is_off(cause: &anyhow::Error) -> Reply {
    let context = format!("omo's gate is off, so nothing checks this work: {cause:#}. Tell the user so.");
    Reply { context: vec![context], ..skipped(cause) }
}

fn skipped(cause: &anyhow::Error) -> Reply {
    Reply::message(format!("omo skipped a hook: {cause:#}. `omo doctor` checks the set-up."))
}

/// A fault of ours, panics included, becomes one message, and the turn goes on.
fn guarded(handler: impl FnOnce() -> Result<String>) -> String {
    catch_panic(handler).unwrap_or_else(|error| wire::encode(skipped(&error), ""))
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
