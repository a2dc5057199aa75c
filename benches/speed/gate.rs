//! What the gate costs when it has no check to run.

use omo_harness::engine::Store;
use omo_harness::run::EventKind;
use serde_json::{Value, json};

use crate::measure::{compare, time};
use crate::support::{McpClient, User};

pub fn run() {
    let user = User::with_omo();
    let mut server = user.mcp_server();
    time("Stop with no run, round trip to the server", 1000, || drop(stop(&user, &mut server)));
    for (files, tasks, events) in [(500, 10, 100), (50_000, 200, 100_000)] {
        println!("  {files} files, {tasks} tasks, {events} ledger events:");
        unchanged_receipts(files, tasks, events);
    }
}

fn hook(user: &User, server: &mut McpClient, mut event: Value) -> String {
    event["session_id"] = "s".into();
    server.call("hook", event, user.hook_meta("s"))["content"][0]["text"].as_str().unwrap().to_owned()
}

fn stop(user: &User, server: &mut McpClient) -> String {
    hook(user, server, json!({"hook_event_name": "Stop", "last_assistant_message": "done"}))
}

fn unchanged_receipts(files: usize, tasks: usize, events: usize) {
    let user = User::with_omo();
    for number in 0..files {
        user.write(
            &format!("src/{}/{}/file{number}.rs", number % 50, number % 1000),
            format!("fn f{number}() {{}}\n").repeat(20),
        );
    }
    user.sh("git add . && git -c gc.auto=0 -c maintenance.auto=false commit -qm Files").ok();
    let task = |number| {
        format!("- [x] {number}. Task {number}\n  References: src/{number}\n  Verify: `test {number} -gt 0`\n")
    };
    user.write(".omo/plans/big.md", format!("## Todos\n{}", (1..=tasks).map(task).collect::<String>()));

    let mut server = user.mcp_server();
    server.rpc.patience *= 10;
    hook(&user, &mut server, json!({"hook_event_name": "UserPromptSubmit", "prompt": "$start-work big"}));
    assert!(stop(&user, &mut server).contains("ORCHESTRATION COMPLETE"));
    let slot = Store::of(&user.layout(), &user.project).slots().remove(0);
    slot.update(|run| (0..events).for_each(|_| run.log(EventKind::Noted, None, "an earlier event")), |_, _| ())
        .unwrap();

    // Each timed Stop goes all the way to `complete`, from the same stored state.
    slot.update(|run| run.resume(), |_, _| ()).unwrap();
    let (state, active) = (slot.file("run.json"), slot.file("active.json"));
    fs_err::copy(&state, &active).unwrap();
    compare(
        20,
        &mut [
            ("  git status", &mut || drop(user.run("git", &["status", "--porcelain"]).ok())),
            ("  Stop, every receipt holds", &mut || {
                fs_err::copy(&active, &state).unwrap();
                assert!(stop(&user, &mut server).contains("ORCHESTRATION COMPLETE"));
            }),
            ("  omo status", &mut || drop(user.omo(&["status"]).ok())),
            ("  omo verify, every receipt holds", &mut || drop(user.omo(&["verify", "big"]).ok())),
            ("  omo plan check", &mut || drop(user.omo(&["plan", "check", "big"]).ok())),
        ],
    );
}
