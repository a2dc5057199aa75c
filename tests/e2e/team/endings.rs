//! Teams that are stopped, or cannot finish.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// Task 1 is merged, and task 2's worker is in the middle of its work.
fn stuck_on_the_second_task() -> (User, Running) {
    let user = User::new();
    write_plan(&user, 2);
    workers(&user, |brief| match brief.task.as_str() {
        "2" => brief.does("mv half.txt 2.txt || { echo half >half.txt; setsid sleep 600; }"),
        _ => brief.writes_its_file(),
    });
    let team = start(&user, &["team", "1", "work"]);
    wait_for_file(&user, "half.txt");
    (user, team)
}

fn resumes_with_the_half_done_work(user: &User) {
    assert_eq!(status(user)["state"], "paused");
    user.omo(&["team", "resume"]).ok();
    assert_eq!((git(user, "show omo/work:2.txt").as_str(), briefs(user, "1").len()), ("half", 1));
    assert_eq!(git(user, "ls-tree --name-only omo/work"), "1.txt\n2.txt\nREADME.md");
}

#[test]
fn ctrl_c_leaves_no_process_and_loses_no_work() {
    is_stopped_in_order_by("INT");
}

#[test]
fn sigterm_does_the_same_as_ctrl_c() {
    is_stopped_in_order_by("TERM");
}

fn is_stopped_in_order_by(name: &str) {
    let (user, mut team) = stuck_on_the_second_task();
    user.omo(&["team", "resume"]).failed().says("at work in another terminal");
    signal(&user, name, team.0.id());
    assert!(!team.succeeds());
    assert_eq!((git(&user, "show omo-tasks/work/2:half.txt").as_str(), processes_left(&user)), ("half", 0));
    resumes_with_the_half_done_work(&user);
}

#[test]
fn a_killed_coordinator_takes_its_workers_along() {
    let (user, team) = stuck_on_the_second_task();
    assert!(processes_left(&user) > 0);
    drop(team);
    wait_until("the workers to end", || processes_left(&user) == 0);
    assert_eq!(status(&user)["team"]["workers"][0]["state"], "dead");
    resumes_with_the_half_done_work(&user);
}

#[test]
fn shutdown_removes_the_worktrees_and_keeps_unmerged_work() {
    let (user, mut team) = stuck_on_the_second_task();
    user.omo(&["team", "shutdown"]).ok().says("unmerged  omo-tasks/work/2");
    assert!(!team.succeeds());
    assert_eq!(git(&user, "worktree list").lines().count(), 1);
    resumes_with_the_half_done_work(&user);
}

#[test]
fn a_task_that_keeps_failing_blocks_only_what_needs_it_and_a_mended_plan_resumes() {
    let user = User::new();
    let plan = "## Todos\n- [ ] 1. A\n  Verify: `test -f typo`\n- [ ] 2. B\n  Blocked by: 1\n  Verify: `test -f 2.txt`\n\
        - [ ] 3. C\n  Verify: `test -f 3.txt`\n";
    user.write(PLAN, plan);
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work", "--attempts", "2"]).failed().says("after 2 attempts, `test -f typo` fails");
    assert_eq!(["1", "2", "3"].map(|task| briefs(&user, task).len()), [2, 0, 1]);
    assert_eq!(git(&user, "ls-tree --name-only omo/work"), "3.txt\nREADME.md");
    assert_eq!(git(&user, "show omo-tasks/work/1:1.txt"), "1");

    user.write(PLAN, plan.replace("typo", "1.txt"));
    user.omo(&["team", "work"]).ok().says("resuming work");
    assert_eq!(briefs(&user, "3").len(), 1);
}

#[test]
fn a_failed_merge_says_nothing_against_a_task_that_shares_its_check() {
    let user = User::new();
    user.write(PLAN, "## Todos\n- [ ] 1. A\n  Verify: `test ! -f 2.txt`\n- [ ] 2. B\n  Verify: `test ! -f 2.txt`\n");
    workers(
        &user,
        |brief| if brief.came_back { brief.does("echo x >again.txt; sleep 600") } else { brief.writes_its_file() },
    );
    let mut team = start(&user, &["team", "1", "work"]);
    wait_for_file(&user, "again.txt");
    assert_eq!(status(&user)["tasks"][0]["state"], "verified");
    user.omo(&["cancel"]).ok();
    assert!(!team.succeeds());
    assert_eq!(git(&user, "show omo-tasks/work/2:again.txt"), "x");
}

#[test]
fn a_rate_limit_costs_no_attempt_and_a_spent_quota_stops_the_team() {
    let user = User::new();
    write_plan(&user, 2);
    let requests = AtomicUsize::new(0);
    workers(&user, move |brief| match brief.task.as_str() {
        "1" if requests.fetch_add(1, Ordering::Relaxed) == 0 => refuse(429, "rate_limit_exceeded"),
        "1" => brief.writes_its_file(),
        _ => refuse(429, "usage_limit_reached"),
    });
    user.omo(&["team", "1", "work", "--attempts", "1"])
        .failed()
        .says("rate limited, and waits 2 s")
        .says("usage limit");
    let status = status(&user);
    assert_eq!(
        [&status["state"], &status["tasks"][0]["state"], &status["tasks"][1]["state"]],
        ["blocked", "verified", "open"]
    );
}

#[test]
fn the_budget_stops_a_worker_in_the_middle_of_its_turn() {
    let user = User::new();
    write_plan(&user, 2);
    workers(&user, |brief| match brief.task.as_str() {
        "2" => shell("sleep 0.2").tokens(400),
        _ => brief.writes_its_file().tokens(100),
    });
    user.omo(&["team", "1", "work", "--budget", "1000"]).failed().says("the budget of 1000 tokens is spent");
    let status = status(&user);
    assert_eq!((&status["state"], &status["tasks"][0]["tokens"]), (&"capped".into(), &200.into()));

    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "resume", "--budget", "100000"]).ok();
}

#[test]
fn what_cannot_start_says_why_and_leaves_nothing() {
    let user = User::new();
    write_plan(&user, 1);
    user.write(".omo/plans/loop.md", "## Todos\n- [ ] 1. A\n  Blocked by: 1\n  Verify: `make`\n");
    for (words, said) in [
        (&["2:juggler", "work"][..], "no role `juggler`"),
        (&["21", "work"], "at most 20"),
        (&["1:verifier", "work"], "needs an executor"),
        (&["3"], "name a plan"),
        (&["nope"], "no plan matches"),
        (&["loop"], "cannot be run"),
        (&["work", "--", "--add-dir", "/"], "--add-dir"),
        (&["resume"], "no team has run here"),
    ] {
        user.omo(&[&["team"], words].concat()).failed().says(said);
    }
    let mut from_the_model = user.command(tools::omo());
    from_the_model.args(["team", "work"]).env("CODEX_THREAD_ID", "t");
    run(from_the_model).failed().says("only the user");
    assert_eq!((git(&user, "branch").as_str(), status(&user)), ("* main", Value::Null));
}
