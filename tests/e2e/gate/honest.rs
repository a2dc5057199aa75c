//! A model that does the work ends `complete`.

use serde_json::json;

use super::project::*;
use crate::support::{Lane, call, say, spawn};

#[test]
fn a_false_done_is_refused_and_the_fix_completes_the_run() {
    let user = user_with(PLAN);
    user.model.script([tick_all(), say("Done."), fix(), say("Fixed.")]);
    let turn = user.app_server().turn("$start-work quoting").ok();

    let refusals = continuations(&user);
    assert_eq!(refusals.len(), 1);
    assert!(
        refusals[0].contains(CHECK) && refusals[0].contains("AssertionError") && refusals[0].len() < 2048,
        "{}",
        refusals[0]
    );
    let shown = turn.system_messages().join("\n");
    assert!(shown.contains("ORCHESTRATION COMPLETE") && shown.contains("proven"), "{shown}");
    assert!(user.read(".omo/reports/quoting.md").contains("proven `node csv.test.js`"));
    user.omo(&["status", "--check"]).ok();
}

#[test]
fn a_loop_ends_with_the_oracles_verdict() {
    let user = user_with(PLAN);
    user.model.script([
        tool("goals_declare", json!({"goals": [{"title": "Commas are quoted", "checks": [CHECK]}]})),
        on_task("task_start", "G001"),
        fix(),
        on_task("task_verify", "G001"),
        say("Done."),
        spawn(
            json!({"task_name": "review", "message": "Quote commas", "agent_type": "omo-oracle", "fork_turns": "none"}),
        ),
        call(Some("collaboration"), "wait_agent", json!({})),
        say("Approved."),
    ]);
    user.model.script_lane(Lane::Subagent, [tool("run_status", json!({})), say("No faults.\nVERDICT: APPROVE")]);
    user.exec("$ulw-loop \"quote commas\"").ok();

    assert_eq!(continuations(&user).len(), 1);
    assert!(user.model.requests_in(Lane::Subagent).pop().unwrap().last_tool_output().contains(CHECK));
    let run = newest_run(&user);
    assert_eq!((&run["state"], &run["tasks"][0]["proof"]), (&json!("complete"), &json!("proven")), "{run}");
}
