//! What the prompt and edit hooks cost.

use serde_json::json;

use crate::measure::time;
use crate::support::User;

pub fn run() {
    let user = User::with_omo();
    let mut server = user.mcp_server();
    let log = "2027-01-02 ERROR $HOME/src/bulwark.rs:12: can't open \"a b\" (the StatefulWidget's id is 7)\n";
    for (name, prompt) in [
        ("Prompt, one line", "fix the failing test".to_owned()),
        ("Prompt, 1 MB of log with near misses on every line", log.repeat(1_000_000 / log.len())),
        ("Prompt, 1 MB of prose on one line", "It's a long story, and it goes on. ".repeat(28_600)),
    ] {
        // Encoded once, so that the server is timed and not this client.
        let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt});
        let call = json!({"name": "hook", "arguments": event, "_meta": user.hook_meta("s")}).to_string();
        time(name, 100, || drop(server.rpc.request_encoded("tools/call", &call)));
    }

    for rules in [0, 20, 1000] {
        for number in 0..rules {
            user.write(
                &format!(".omo/rules/{}/{number}.md", number % 10),
                format!("---\nglobs: src/m{number}/**/*.{{rs,ts}}\n---\nRule {number}.\n"),
            );
        }
        std::thread::sleep(std::time::Duration::from_secs(3));
        let mut edits = 0;
        time(&format!("Edit with {rules} rule files, before and after"), 300, || {
            edits += 1;
            let patch = format!("*** Begin Patch\n*** Add File: src/m{}/a.txt\n+x\n*** End Patch", edits % 20);
            for name in ["PreToolUse", "PostToolUse"] {
                let event = json!({
                    "hook_event_name": name, "session_id": "s", "cwd": user.project, "model": "m", "tool_name": "apply_patch", "tool_input": {"command": patch}
                });
                assert!(!server.call("hook", event, user.hook_meta("s")).to_string().contains("skipped a hook"));
            }
        });
    }
}
