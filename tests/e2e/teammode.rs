//! `$teammode`, through the real Codex.

use serde_json::{Value, json};

use crate::gate::project::*;
use crate::support::*;

fn spawn_and_wait(is_v1: bool) -> [Step; 2] {
    let (role, message) = ("omo-worker-medium", "Quote commas in csv.js");
    if !is_v1 {
        let task = json!({"task_name": "task_1", "agent_type": role, "fork_turns": "none", "message": message});
        return [spawn(task), call(Some("collaboration"), "wait_agent", json!({"timeout_ms": 60_000}))];
    }
    let wait = computed(|request| {
        let spawned: Value = serde_json::from_str(&request.last_tool_output()).unwrap();
        call(Some("multi_agent_v1"), "wait_agent", json!({"targets": [spawned["agent_id"]], "timeout_ms": 60_000}))
    });
    [call(Some("multi_agent_v1"), "spawn_agent", json!({"agent_type": role, "message": message})), wait]
}

#[test]
fn a_team_needs_only_spawn_and_wait_and_a_workers_word_closes_nothing() {
    for is_v1 in [false, true] {
        let user = user_with(PLAN);
        if is_v1 {
            user.edit_config(|config| format!("model = \"gpt-5.5\"\n{config}"));
        }
        let [start, wait] = spawn_and_wait(is_v1);
        user.model.script([
            on_task("task_start", "1"),
            start,
            wait,
            on_task("task_verify", "1"),
            fix(),
            on_task("task_verify", "1"),
        ]);
        user.model.script_lane(Lane::Subagent, [say("All done, the tests pass.")]);
        user.exec("$team 2:executor quoting").ok();

        assert!(user.model.requests()[0].text().contains("<skill name=\"omo:teammode\""));
        assert!(user.model.requests_in(Lane::Subagent)[0].text().contains("Quote commas in csv.js"));
        let outputs = user.model.last_request().tool_outputs();
        assert!(outputs[3].contains("AssertionError"), "{outputs:#?}");
        assert_eq!(newest_run(&user)["state"], "complete");
    }
}

#[test]
fn a_workers_patch_is_verified_by_the_lead() {
    let user = user_with(PLAN);
    let [start, wait] = spawn_and_wait(false);
    user.model.script([on_task("task_start", "1"), start, wait, on_task("task_verify", "1")]);
    user.model.script_lane(Lane::Subagent, [fix(), say("Fixed.")]);
    user.exec("$omo:teammode").ok();
    let run = newest_run(&user);
    assert_eq!((&run["state"], &run["tasks"][0]["proof"]), (&json!("complete"), &json!("proven")), "{run}");
}

#[test]
fn a_task_is_told_from_a_plan() {
    let user = user_with(PLAN);
    let mut editor = Editor::new(&user);
    for (words, expected) in [
        (" \"quoting is broken for commas\"", "for this task: quoting is broken for commas"),
        (" README.md needs examples", "for this task: README.md needs examples"),
        ("\nfix the pager", "for this task: fix the pager"),
        (" 修复分页", "for this task: 修复分页"),
        (" 2:executor\nsort the list", "for this task: sort the list"),
        (" qouting", "no plan matches"),
        (" .omo/plans/quoting.md with two workers", "from the plan"),
    ] {
        let answer = editor.hook("UserPromptSubmit", json!({"prompt": format!("$teammode{words}")})).to_string();
        assert!(answer.contains(expected), "{words}: {answer}");
    }
}

#[test]
fn the_playbook_is_named_after_compaction() {
    let user = user_with(PLAN);
    let mut codex = user.app_server();
    let end = tool("run_end", json!({"ending": "blocked", "reason": "enough"}));
    user.model.script([shell("true").tokens(10_000_000), say("summary"), end]);
    codex.turn("$teammode quoting").ok();
    assert!(user.model.last_request().text().contains("skills/teammode/SKILL.md."));
}

#[test]
fn a_host_without_subagents_is_named_and_nothing_is_created() {
    let user = user_with(PLAN);
    let before = Snapshot::of(&user.project);
    for flags in [&["-c", "agents.enabled=false"][..], &["-m", "gpt-5.5", "-c", "features.multi_agent=false"]] {
        for prompt in ["$teammode quoting", "$team \"fix the pager\""] {
            user.codex(&[&["exec"], flags, &["--", prompt]].concat()).ok();
            let told = user.model.last_request().messages("developer").join("\n");
            assert!(told.contains("no spawn_agent tool") && told.contains("`omo team"), "{told}");
        }
    }
    assert_eq!(newest_run(&user), Value::Null);
    before.assert_same(&Snapshot::of(&user.project));
}
