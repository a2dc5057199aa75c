//! Whether hooks grow slower or larger as a run goes on, or with the length of the transcript.

use std::cell::RefCell;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use sysinfo::{Pid, ProcessesToUpdate, System};

use crate::measure::{compare, print_row};
use crate::support::{McpClient, User, feed, write};

const CONTINUATIONS: usize = 500;
const WINDOW: usize = 50;
const PLAN: &str = "## Todos\n- [x] 1. Make the marker\n  Verify: `test -f marker`\n";

pub fn run() {
    long_transcript();
    println!("  an open task:");
    long_run(&PLAN.replace("[x]", "[ ]"));
    println!("  a check that is run in the sandbox, and fails, at every Stop:");
    long_run(PLAN);
}

fn hook(user: &User, server: &mut McpClient, name: &str, mut event: Value) -> String {
    (event["hook_event_name"], event["session_id"], event["cwd"]) = (json!(name), json!("s"), json!(user.project));
    server.rpc.received.clear();
    let answer = server.call("hook", event, user.hook_meta("s"))["content"][0]["text"].as_str().unwrap().to_owned();
    assert!(!answer.contains("skipped a hook"), "{answer}");
    answer
}

/// The server's resident memory in KB, and its processor time in ms, which other load on the machine moves less.
fn usage(server: &McpClient) -> (u64, u64) {
    let (mut system, id) = (System::new(), Pid::from_u32(server.rpc.process_id()));
    system.refresh_processes(ProcessesToUpdate::Some(&[id]), false);
    let process = system.process(id).unwrap();
    (process.memory() / 1024, process.accumulated_cpu_time())
}

fn long_run(plan: &str) {
    let user = User::with_omo();
    user.write(".omo/plans/long.md", plan);
    let mut server = user.mcp_server();
    hook(&user, &mut server, "UserPromptSubmit", json!({"prompt": "ulw\n$start-work long"}));
    for first in (1..=CONTINUATIONS).step_by(WINDOW) {
        let (last, (_, cpu_before)) = (first + WINDOW - 1, usage(&server));
        let stop = |number: usize| {
            // On an unchanged tree the run would end as stalled.
            user.write("churn", number.to_string());
            let began = Instant::now();
            let answer = hook(&user, &mut server, "Stop", json!({}));
            assert!(
                answer.contains(r#""decision":"block""#) && !answer.contains("systemMessage"),
                "{number}: {answer}"
            );
            began.elapsed()
        };
        let samples = (first..=last).map(stop).collect();
        if first == 1 || last == CONTINUATIONS {
            let (resident, cpu) = usage(&server);
            print_row(&format!("  Stops {first} to {last}"), samples);
            println!("      the server: {resident} KB resident, {} ms of CPU for these", cpu - cpu_before);
        }
    }
}

fn long_transcript() {
    let user = User::with_omo();
    user.write(".omo/plans/long.md", PLAN.replace("[x]", "[ ]"));
    user.write(".codex/omo.toml", "[caps]\nspawns = 10000\nsame_stops = 10000\ncontinuations = 10000");
    write(user.codex_home.join("models.json"), user.codex(&["debug", "models", "--bundled"]).ok().stdout);
    user.edit_config(|config| format!("model_catalog_json = \"models.json\"\n{config}"));
    let short = user.real_transcript();
    let long = user.ten_gigabyte_transcript(&short);
    let servers = [(); 2].map(|()| RefCell::new(user.mcp_server()));
    let both = |name: &str, work: &dyn Fn(&mut McpClient, &Path)| {
        let mut on_short = || work(&mut servers[0].borrow_mut(), &short);
        let mut on_long = || work(&mut servers[1].borrow_mut(), &long);
        compare(50, &mut [(&format!("{name}, one turn"), &mut on_short), (&format!("{name}, 10 GB"), &mut on_long)]);
    };
    let send = |name: &str, event: &str, fields: Value| {
        both(name, &|server, transcript| {
            let mut fields = fields.clone();
            fields["transcript_path"] = json!(transcript);
            hook(&user, server, event, fields);
        });
    };

    both("SessionStart", &|_, transcript| {
        let event = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": user.project, "transcript_path": transcript});
        let mut command = user.command(user.launcher());
        command.arg("hook");
        feed(command, event.to_string()).ok().says("additionalContext");
    });
    send("Prompt", "UserPromptSubmit", json!({"prompt": "fix the pager"}));
    send("Prompt with $team", "UserPromptSubmit", json!({"prompt": "$team \"fix the pager\""}));
    let call = |tool, input| json!({"tool_name": tool, "model": "gpt-6.3-astra", "tool_input": input});
    send("Before a patch", "PreToolUse", call("apply_patch", json!({"command": "*** Add File: a.txt\n+x"})));
    send("Before a spawn", "PreToolUse", call("spawn_agent", json!({"agent_type": "omo-oracle"})));

    hook(&user, &mut servers[0].borrow_mut(), "UserPromptSubmit", json!({"prompt": "$start-work long"}));
    both("SubagentStart, Stop and SubagentStop", &|server, transcript| {
        let child = json!({"agent_id": "child", "agent_type": "default", "transcript_path": transcript});
        hook(&user, server, "SubagentStart", child.clone());
        assert!(hook(&user, server, "Stop", json!({})).contains("Make the marker"));
        hook(&user, server, "SubagentStop", child);
    });
    let [on_short, on_long] = servers.map(|server| usage(&server.borrow()).0);
    println!("  the server: {on_short} KB resident with one turn, {on_long} KB with 10 GB");
}
