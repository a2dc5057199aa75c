//! `omo ulw-loop` from a terminal: only a check that omo ran closes a goal.

use serde_json::{Value, json};

use crate::support::*;

/// A shell line after `omo ulw-loop --json`.
#[track_caller]
pub fn ulw(user: &User, arguments: &str) -> Ran {
    user.sh(&format!("'{}' ulw-loop --json {arguments}", tools::omo().display()))
}

#[track_caller]
pub fn refused(user: &User, arguments: &str, code: &str) -> Value {
    let ran = ulw(user, arguments);
    let result = ran.json();
    assert_eq!((ran.code, &result["ok"], &result["error"]["code"]), (Some(1), &json!(false), &json!(code)), "{ran}");
    result["error"].clone()
}

pub fn goals(plan: &Value, key: &str) -> Value {
    plan["goals"].as_array().unwrap().iter().map(|goal| goal[key].clone()).collect()
}

fn with_two_goals() -> User {
    let user = User::new();
    ulw(
        &user,
        "create-goals --goal 'Make a::The file a exists' --check 'test -f a' --goal 'Make b' --check 'test -f b'",
    )
    .ok();
    user
}

#[test]
fn honest_work_completes_and_words_do_not() {
    let user = with_two_goals();
    let started = ulw(&user, "complete-goals").ok().json();
    assert_eq!((&started["goal"]["id"], &started["checks"][0]["outcome"]), (&json!("G001-make-a"), &json!("failed")));
    assert_eq!(ulw(&user, "next").ok().json()["goal"]["attempt"], 1);

    refused(&user, "record-evidence --goal-id G001 --criterion-id C001 --status pass --evidence x", "check_failed");
    let close = "checkpoint --goal-id G001 --status complete --evidence x --codex-goal-json '{}' --strict";
    refused(&user, close, "goal_unverified");

    user.write("a", "");
    let noted =
        ulw(&user, "record-evidence --goal-id G001 --criterion-id c001 --status pass --evidence seen").ok().json();
    assert_eq!(noted["goal"]["successCriteria"][0]["status"], "pass");
    assert_eq!(noted["goal"]["status"], "in_progress");
    let closed = ulw(&user, close).ok().says("omo runs each goal's checks instead").json();
    assert_eq!((&closed["goal"]["omoProof"], &closed["next"]["id"]), (&json!("proven"), &json!("G002-make-b")));

    // The last goal's work breaks the first.
    user.sh("mv a b").ok();
    let broken = refused(&user, "checkpoint --goal-id G002 --status complete", "loop_incomplete");
    assert!(broken["message"].as_str().unwrap().contains("G001-make-a is failed"), "{broken}");
    user.write("a", "");
    assert_eq!(ulw(&user, "checkpoint --goal-id G001 --status complete").ok().json()["done"], true);
    user.omo(&["status", "--check"]).ok();
    user.omo(&["ultragoal", "complete-goals"]).ok().says("ORCHESTRATION COMPLETE");
    refused(&user, "add-goal --title Late", "loop_ended");

    let ledger = user.read(".omo/ulw-loop/ledger.jsonl");
    for kind in ["plan_created", "goal_started", "criterion_failed", "goal_completed", "aggregate_completed"] {
        assert!(ledger.contains(&format!("\"kind\":\"{kind}\"")), "{kind}: {ledger}");
    }
}

#[test]
fn a_refusal_lists_all_that_is_missing() {
    let user = User::new();
    user.write("brief.md", "\u{feff}# Tidy\r\n\r\n- Sort names\r\n- Trim names\r\n");
    assert_eq!(
        goals(&ulw(&user, "create --brief-file brief.md").ok().json()["plan"], "title"),
        json!(["Sort names", "Trim names"])
    );
    let close = "checkpoint --goal-id G001 --status complete --evidence x";
    assert!(refused(&user, close, "goal_unverified")["message"].as_str().unwrap().contains("no check"));

    ulw(&user, "add-goal --goal-id G001 --check 'exit 3' --check true --check 'exit 4'").ok();
    assert_eq!(
        refused(&user, close, "goal_unverified")["details"]["missing"],
        json!(["`exit 3` fails (exit 3)", "`exit 4` fails (exit 4)"])
    );
    refused(&user, "checkpoint --goal-id G009 --status complete", "failed");
    refused(&user, "checkpoint --status finished", "usage");
}

#[test]
fn a_failed_goal_keeps_the_loop_open_until_it_is_retried() {
    let user = with_two_goals();
    ulw(&user, "checkpoint --goal-id G001 --status failed --evidence 'no disk'").ok();
    user.write("b", "");
    assert_eq!(ulw(&user, "checkpoint --goal-id G002 --status complete").ok().json()["done"], false);
    assert!(refused(&user, "complete-goals", "loop_incomplete")["message"].as_str().unwrap().contains("no disk"));
    assert_eq!(ulw(&user, "complete-goals --retry-failed").ok().json()["goal"]["status"], "in_progress");
}

#[test]
fn review_findings_come_before_the_goal_that_they_block() {
    let user = with_two_goals();
    user.write("a", "");
    let blocked =
        ulw(&user, "record-review-blockers --goal-id G001 --title Mend --check 'test -f c' --evidence 'a is empty'");
    assert_eq!(blocked.ok().json()["blockedGoal"]["status"], "review_blocked");
    let close = "checkpoint --goal-id G001 --status complete --no-advance";
    assert_eq!(refused(&user, close, "goal_unverified")["details"]["missing"], json!(["it waits for G003-mend"]));
    user.write("c", "");
    ulw(&user, "checkpoint --goal-id G003 --status complete --no-advance").ok();
    assert_eq!(goals(&ulw(&user, close).ok().json()["plan"], "status"), json!(["complete", "pending", "complete"]));
}

#[test]
fn all_six_kinds_of_steering() {
    let user = with_two_goals();
    let steer = |rest: &str| ulw(&user, &format!("steer --evidence seen --rationale needed --kind {rest}")).ok().json();
    for _ in 0..2 {
        steer("add_subgoal --title Docs --check 'test -f d' --idempotency-key k --source cli");
    }
    user.write("parts.json", "\u{feff}[{\"title\": \"Left\", \"checks\": [\"true\"]}, {\"title\": \"Right\"}]");
    steer("split_subgoal --target-goal-id G002 --children parts.json");
    steer(r#"revise_pending_wording --goal-id G003 --after-json '{"title": "Manual"}'"#);
    steer("mark_blocked_superseded --goal-id G005");
    steer("annotate_ledger");
    let plan = &steer("reorder_pending --order G004,G003")["plan"];
    assert_eq!(goals(plan, "title"), json!(["Left", "Manual", "Make a", "Make b", "Right"]));
    assert_eq!(goals(plan, "steeringStatus"), json!([null, null, null, "superseded", "superseded"]));

    let batch = json!([{"kind": "add_subgoal", "title": "Extra", "evidence": "e", "rationale": "r"}, {"kind": "annotate_ledger"}]);
    refused(&user, &format!("steer --proposals-json '{batch}'"), "steering_rejected");
    refused(&user, r#"steer --directive-json '{"kind": "annotate_ledger", "status": "complete"}'"#, "failed");
    assert_eq!(ulw(&user, "status").json()["summary"]["total"], 5);
    assert!(user.read(".omo/ulw-loop/ledger.jsonl").contains("steering_rejected"));
}

#[test]
fn each_session_has_its_own_loop() {
    let mut user = User::new();
    refused(&user, "status", "no_loop");
    ulw(&user, "create-goals --session-id 'one/1' --check true First").ok();
    user.set_env("OMO_ULW_LOOP_SESSION_ID", "two");
    refused(&user, "status", "no_loop");
    ulw(&user, "create-goals --brief '- Second'").ok();
    assert!(user.read(".omo/ulw-loop/two/brief.md").contains("Second"));

    let closed = ulw(&user, "checkpoint --session-id one/1 --goal-id G001 --status complete").ok().json();
    assert_eq!(closed["plan"]["goalsPath"], ".omo/ulw-loop/one-1/goals.json");
    assert!(closed["remaining"][0].as_str().unwrap().contains("omo-oracle"), "{closed}");
}

#[test]
fn the_models_shell_neither_starts_a_loop_nor_replaces_one() {
    let mut user = User::new();
    user.set_env("CODEX_THREAD_ID", "thread");
    assert_eq!(ulw(&user, "create-goals --check 'touch ran' Work").ok().json()["state"], "paused");
    refused(&user, "complete-goals", "failed");
    refused(&user, "checkpoint --goal-id G001 --status complete", "failed");
    refused(&user, "create-goals --force Less", "loop_exists");
    assert!(!user.project.join("ran").exists());
}

#[test]
fn status_works_inside_the_sandbox() {
    let user = User::new();
    ulw(&user, "create-goals --session-id s 'Sort names'").ok();
    let omo = format!("'{}' ulw-loop --session-id s", tools::omo().display());
    user.model.script([shell(format!("{omo} status; {omo} add-goal --title More"))]);
    user.exec("look").ok();
    let output = &user.model.last_request().tool_outputs()[0];
    assert!(output.contains("G001-sort-names") && output.contains("inside Codex's sandbox"), "{output}");
}
