//! Each hook event alone: all of a harness's handlers for it, side by side as Codex runs them, without Codex.

use std::path::Path;
use std::thread;

use regex::Regex;
use serde_json::{Value, json};

use super::set_up::{Contender, LAUNCH};
use crate::measure::{Case, compare, time};
use crate::support::{User, feed, tools};

const PATCH: &str = "*** Begin Patch\n*** Add File: src/m0.js\n+export const price = 1;\n*** End Patch";

/// The first contender is omo.
pub fn run(contenders: &[Contender; 4]) {
    let command = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "README.md"});
    let edit = json!({"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "tool_response": "A src/m0.js"});
    for Contender { user, .. } in contenders {
        user.write("src/m0.js", "export const price = 1;\n");
        user.exec("hello").ok();
    }
    let listed = contenders.each_ref().map(|it| it.user.app_server().hooks());
    let mut server = contenders[0].user.mcp_server();
    for (name, fields) in [
        ("SessionStart", json!({"source": "startup"})),
        ("UserPromptSubmit", json!({"prompt": "fix the failing test"})),
        ("PreToolUse", command.clone()),
        ("PostToolUse", command),
        ("PreToolUse", edit.clone()),
        ("PostToolUse", edit),
        ("PostCompact", json!({"trigger": "auto"})),
        ("Stop", json!({"last_assistant_message": "Done.", "stop_hook_active": false})),
    ] {
        let subject =
            ["tool_name", "source", "trigger"].iter().find_map(|key| fields[key].as_str()).unwrap_or_default();
        let mut server = Some(&mut server);
        let mut runs: Vec<(String, Box<dyn FnMut()>)> = Vec::new();
        for (Contender { name: harness, user }, hooks) in contenders.iter().zip(&listed) {
            let (event, row) = (event(user, name, &fields), format!("{name} {subject}: {harness}"));
            let handlers: Vec<_> = hooks.iter().filter(|hook| handles(hook, name, subject)).collect();
            match handlers.first() {
                None => println!("  {row:<62}{:>10}", "no hook"),
                Some(hook) if hook["command"].is_string() => {
                    runs.push((row, Box::new(move || run_commands(user, &handlers, &event))));
                }
                Some(_) => {
                    let (server, meta) = (server.take().unwrap(), user.hook_meta("s"));
                    let mut call = move || server.call("hook", event.clone(), meta.clone()).to_string();
                    runs.push((row, Box::new(move || assert!(!call().contains("skipped a hook")))));
                }
            }
        }
        let mut cases: Vec<Case> = runs.iter_mut().map(|(row, run)| (row.as_str(), run.as_mut() as _)).collect();
        compare(15, &mut cases);
    }
    let user = &contenders[0].user;
    let mut nothing = user.app_server().hooks().swap_remove(0);
    nothing["command"] = tools::system("true").to_str().into();
    time("A command hook that only runs `true`", 45, || run_commands(user, &[&nothing], &json!({})));
}

fn event(user: &User, name: &str, fields: &Value) -> Value {
    let transcripts = walkdir::WalkDir::new(user.codex_home.join("sessions")).into_iter().flatten();
    let transcript = transcripts.into_iter().find(|entry| entry.file_type().is_file()).unwrap();
    let mut event = json!({
        "hook_event_name": name, "session_id": "s", "turn_id": "t", "tool_use_id": "c", "cwd": user.project,
        "model": "gpt-6.3-astra", "permission_mode": "default", "transcript_path": transcript.path(),
    });
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event
}

fn handles(hook: &Value, name: &str, subject: &str) -> bool {
    hook["eventName"].as_str().unwrap().eq_ignore_ascii_case(name)
        && hook["matcher"].as_str().is_none_or(|matcher| Regex::new(matcher).unwrap().is_match(subject))
}

fn run_commands(user: &User, handlers: &[&Value], event: &Value) {
    thread::scope(|scope| {
        for hook in handlers {
            let root = Path::new(hook["sourcePath"].as_str().unwrap()).ancestors().nth(2).unwrap();
            let data = user.codex_home.join("plugins/data").join(hook["pluginId"].as_str().unwrap().replace('@', "-"));
            let mut command = user.command(tools::system("bash"));
            command.args(["-c", hook["command"].as_str().unwrap()]).env("PLUGIN_ROOT", root).env("PLUGIN_DATA", data);
            command.env(LAUNCH, "alone");
            scope.spawn(|| drop(feed(command, event.to_string()).ok()));
        }
    });
}
