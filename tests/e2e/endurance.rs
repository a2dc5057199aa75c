//! Hooks in a very long session.

use std::io::Write;

use serde_json::{Value, json};

use crate::gate::marker::{Direct, assert_has, marker_user};
use crate::support::{McpClient, write};

#[test]
fn hooks_read_both_ends_of_a_ten_gigabyte_transcript_under_a_memory_cap() {
    let user = marker_user();
    let long = user.ten_gigabyte_transcript(&user.real_transcript());
    write(user.codex_home.join("models.json"), user.codex(&["debug", "models", "--bundled"]).ok().stdout);
    user.edit_config(|config| format!("model_catalog_json = \"models.json\"\n{config}"));

    let mut capped = user.command("/bin/sh");
    // Only Linux applies this limit to all that a process allocates.
    let cap = if cfg!(target_os = "linux") { "ulimit -d 524288" } else { "true" };
    capped.args(["-c", &format!("{cap} && exec \"$0\" mcp")]).arg(user.launcher());
    let mut omo = Direct::through(&user, McpClient::start(capped));
    let mut hook = |event: &str, mut fields: Value| {
        (fields["transcript_path"], fields["cwd"]) = (json!(long), json!(user.project));
        omo.hook(event, fields).to_string()
    };

    assert_has(&hook("SessionStart", json!({"source": "resume"})), &["additionalContext"]);
    assert_has(&hook("UserPromptSubmit", json!({"prompt": "$team \"fix the pager\""})), &["no spawn_agent tool"]);
    let spawn =
        |role| json!({"tool_name": "spawn_agent", "model": "gpt-6.2-astra", "tool_input": {"agent_type": role}});
    assert_has(&hook("PreToolUse", spawn("omo-oracle")), &[r#""reasoning_effort":"high""#]);
    assert_has(&hook("PreToolUse", spawn("omo-explorer")), &["luna"]);
    // Only the transcript's head says that the list is now another provider's than the thread's.
    user.edit_config(|config| config.replace("model_provider = \"scripted\"", ""));
    let explorer = hook("PreToolUse", spawn("omo-explorer"));
    assert!(!explorer.contains("luna") && !explorer.contains("systemMessage"), "{explorer}");

    hook("UserPromptSubmit", json!({"prompt": "$start-work", "turn_id": "2"}));
    let child = json!({"agent_id": "child", "agent_type": "default"});
    hook("SubagentStart", child.clone());
    assert_has(&hook("Stop", json!({})), &["Make the marker"]);
    hook("SubagentStop", child);
    let mut file = fs_err::OpenOptions::new().append(true).open(&long).unwrap();
    writeln!(file, "{}", json!({"type": "event_msg", "payload": {"type": "task_started"}})).unwrap();
    assert_has(&hook("Stop", json!({})), &["subagents are still at work"]);
}
