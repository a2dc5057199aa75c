//! What arms a run, and what does not.

use serde_json::{Value, json};

use super::marker::*;
use super::project::{PLAN_PATH, continuations, newest_run, on_task, tool};
use crate::support::*;

fn declare() -> Step {
    tool("goals_declare", json!({"goals": [{"title": "The marker exists", "checks": [CHECK]}]}))
}

fn approval(user: &User) -> [Step; 2] {
    user.model.script_lane(Lane::Subagent, [say("VERDICT: APPROVE")]);
    let oracle = json!({"task_name": "review", "message": "Look", "agent_type": "omo-oracle", "fork_turns": "none"});
    [spawn(oracle), call(Some("collaboration"), "wait_agent", json!({}))]
}

fn deliveries(user: &User, skill: &str) -> usize {
    let text = read(user.plugin_root().join("skills").join(skill).join("SKILL.md"));
    user.model.last_request().text().matches(text.trim().lines().last().unwrap()).count()
}

#[test]
fn planning_delivers_its_skill_once_and_arms_nothing() {
    let user = marker_user();
    user.write(".omo/plans/draft.md", "## Todos\n- [ ] 1. One\n- [ ] 1. Two\n  Verify: `true`\n");
    let mut codex = user.app_server();
    for prompt in ["$ulw-plan \"rename one flag\"", "$omo:ulw-plan rename one flag, ulw"] {
        codex.start_thread(json!({}));
        user.model.script([shell("echo edited >> README.md"), tool("plan_check", json!({"plan": "draft"}))]);
        assert_eq!(shown(codex.turn(prompt)), "");
        assert_eq!((deliveries(&user, "ulw-plan"), continuations(&user).len()), (1, 0), "{prompt}");
        assert!(!user.model.last_request().text().contains("<ultrawork-mode>"));
        assert_has(&user.model.last_request().last_tool_output(), &["draft.md:2", "draft.md:3"]);
    }
    assert_eq!(newest_run(&user), Value::Null);
}

#[test]
fn start_work_takes_a_name_or_a_path() {
    let user = marker_user();
    user.write("plans/Old Style.md", plan(CHECK));
    let mut codex = user.app_server();
    for (prompt, name) in [
        ("$start-work quoting", "quoting"),
        ("$omo:start-work .omo/plans/quoting.md", "quoting"),
        ("$start-work \"old style\"", "Old Style"),
        ("$start-work plans/Old Style.md", "Old Style"),
        ("$start-work quoting and keep it short", "quoting"),
    ] {
        let session = codex.start_thread(json!({}));
        user.model.script([tool("run_end", json!({"ending": "blocked", "reason": "enough"}))]);
        codex.turn(prompt).ok();
        let run = newest_run(&user);
        assert_eq!((&run["name"], &run["session"]), (&json!(name), &json!(session)), "{prompt}");
        assert_eq!(deliveries(&user, "start-work"), 1, "{prompt}");
    }
    assert_eq!(user.omo(&["status", "--json"]).json()["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn a_command_that_cannot_start_says_why_to_user_and_model() {
    let user = marker_user();
    user.write("plans/second.md", plan(CHECK));
    user.write(
        ".omo/plans/knot.md",
        "## Todos\n- [ ] 1. A\n  Blocked by: 2\n- [ ] 2. B\n  Blocked by: 1\n- [ ] 2. C\n",
    );
    let mut codex = user.app_server();
    for (prompt, parts) in [
        ("$start-work", &["quoting", "second"][..]),
        ("$start-work nonesuch", &["nonesuch", "quoting", "second"]),
        ("$start-work knot", &["knot.md", "line 6"]),
        ("$ulw-loop \"x\" --strategy=sideways", &["sideways", "reset"]),
        ("$ulw-loop", &["$ulw-loop \""]),
        ("$cancel", &["no open run"]),
    ] {
        assert_has(&shown(codex.turn(prompt)), parts);
        assert_has(&user.model.last_request().messages("developer").pop().unwrap(), parts);
    }
    assert_eq!((newest_run(&user), continuations(&user).len(), deliveries(&user, "start-work")), (Value::Null, 0, 0));
}

#[test]
fn a_promise_only_asks_for_verification() {
    let user = marker_user();
    let work = [say("SHIPPED"), declare(), say("Not yet."), say("SHIPPED"), shell("touch marker"), say("SHIPPED")];
    user.model.script(work.into_iter().chain(approval(&user)));
    let turn = user.app_server().turn("$ulw-loop \"make it\" --completion-promise=SHIPPED --strategy=reset");
    assert_has(&shown(turn), &[COMPLETE, "proven"]);

    let [no_goals, open, failing, unreviewed] = &continuations(&user)[..] else {
        panic!("{:#?}", continuations(&user))
    };
    assert_has(no_goals, &["goals_declare"]);
    assert_has(open, &["task_start", "fresh subagent"]);
    assert_has(failing, &["test -f marker", "exit 1", "fresh subagent"]);
    assert_has(unreviewed, &["omo-oracle"]);
    assert_eq!(checks_run(&user), 2);
}

#[test]
fn under_ulw_the_model_opens_the_run() {
    let user = marker_user();
    let work = [declare(), on_task("task_start", "G001"), shell("touch marker"), on_task("task_verify", "G001")];
    user.model.script(work.into_iter().chain(approval(&user)));
    assert_has(&shown(user.app_server().turn("ulw make the marker")), &[COMPLETE, "proven"]);
    assert_eq!((continuations(&user).len(), checks_run(&user)), (0, 2));
}

#[test]
fn work_under_ulw_with_no_run_is_asked_once_and_then_shown_unverified() {
    let user = marker_user();
    user.model.script([shell("touch marker")]);
    user.exec("ulw make the marker").ok();
    let [asked, ending] = &continuations(&user)[..] else { panic!("{:#?}", continuations(&user)) };
    assert_has(asked, &["goals_declare"]);
    assert_has(ending, &["unverified"]);
    user.omo(&["status", "--check"]).failed().says("unverified");
}

#[test]
fn ulw_leaves_an_unchanged_tree_and_a_question_alone() {
    let user = marker_user();
    let mut codex = user.app_server();
    user.model.script([declare(), shell("touch notes")]);
    assert_eq!(shown(codex.turn("ulw why is the marker missing?")), "");
    assert!(!user.model.last_request().text().contains("<ultrawork-mode>"));

    user.model.script([shell(format!("cat {PLAN_PATH}"))]);
    codex.turn("ulw look around").ok();
    assert_eq!((newest_run(&user), continuations(&user).len()), (Value::Null, 0));
}
