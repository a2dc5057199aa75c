//! Teams that finish.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

#[test]
fn four_workers_finish_twelve_tasks_past_a_conflict_a_false_claim_and_a_kill() {
    let user = User::with_omo();
    user.write("list.txt", "start\n");
    git(&user, "add . && git commit -qm List");
    let waits_for = ["none", "none", "none", "none", "1", "2", "3, 4", "5", "6", "7", "8, 9", "10, 11"];
    let check = |id: usize| if id <= 2 { format!("grep -qx {id} list.txt") } else { format!("test -f {id}.txt") };
    let task = |(id, others)| format!("- [ ] {id}. Step {id}\n  Blocked by: {others}\n  Verify: `{}`\n", check(id));
    user.write(PLAN, format!("## Todos\n{}", (1..).zip(waits_for).map(task).collect::<String>()));
    user.write("README.md", "# Edited, and not committed\n");
    user.sh("echo staged >staged.txt && git add staged.txt").ok();
    let outside_git = || Snapshot::without(&user.project, |path| path.starts_with(".git") && path != ".git/index");
    let (before, head) = (outside_git(), git(&user, "rev-parse HEAD"));

    let at_the_list = Arc::new(AtomicUsize::new(0));
    workers(&user, move |brief| match (brief.task.as_str(), brief.came_back) {
        _ if brief.is_review => say("VERDICT: APPROVE"),
        ("1" | "2", false) => {
            // Both start from the same list.
            at_the_list.fetch_add(usize::from(!brief.has_acted), Ordering::Relaxed);
            wait_until("both workers", || at_the_list.load(Ordering::Relaxed) == 2);
            brief.does(&format!("echo {} >>list.txt", brief.task))
        }
        ("1" | "2", true) => brief.does("grep -q '^<<<<<<<' list.txt && printf 'start\\n1\\n2\\n' >list.txt"),
        ("3", false) => say("Done, and every check passes."),
        ("4", false) => brief.does("echo half >half.txt; sleep 600"),
        ("4", true) => brief.does("mv half.txt 4.txt"),
        ("12", _) => brief.does("cat 10.txt 11.txt >/dev/null && echo 12 >12.txt"),
        _ => brief.writes_its_file(),
    });
    let mut team = start(&user, &["team", "4:executor", "1:verifier", "work"]);
    wait_for_file(&user, "half.txt");
    signal(&user, "KILL", worker_on(&user, "4"));
    assert!(team.succeeds(), "{:#}", status(&user));

    let status = status(&user);
    let tasks = status["tasks"].as_array().unwrap();
    assert!(tasks.len() == 12 && tasks.iter().all(|it| it["state"] == "verified" && it["tokens"].as_u64() > Some(0)));
    assert_eq!(tasks.iter().map(|task| task["attempts"].as_u64().unwrap()).sum::<u64>(), 15, "{status:#}");
    let second = |task| briefs(&user, task).pop().unwrap().text;
    assert!((second("1") + &second("2")).contains("conflicts with the team's work in list.txt"));
    assert!(second("3").contains("`test -f 3.txt` fails on the merged tree") && second("4").contains("killed"));

    before.assert_same(&outside_git());
    assert_eq!((git(&user, "rev-parse HEAD"), git(&user, "worktree list").lines().count()), (head, 1));
    assert_eq!(git(&user, "branch --format='%(refname:short)'"), "main\nomo/work");
    assert_eq!((git(&user, "rev-list --count main..omo/work").as_str(), processes_left(&user)), ("12", 0));
    let checks: Vec<_> = (1..=12).map(check).collect();
    user.sh(&format!("git clone -qb omo/work . ../fresh && cd ../fresh && {}", checks.join(" && "))).ok();
    user.omo(&["status", "--check"]).ok().says("git merge omo/work");
}

#[test]
fn a_plain_task_is_planned_first_and_a_faulty_plan_goes_back() {
    let user = User::new();
    workers(&user, |brief| match brief.task.as_str() {
        "" if brief.text.contains("was refused") => {
            say("```md\n## Todos\n- [ ] 1. Greet\n  Verify: `test -f 1.txt`\n```")
        }
        "" => say("## Todos\n- [ ] 1. Greet\n"),
        _ => brief.writes_its_file(),
    });
    user.omo(&["team", "2", "add a greeting"]).ok().says("proven    test -f 1.txt");
    assert!(briefs(&user, "1")[0].text.contains("The user asked for: add a greeting"));
    assert_eq!(git(&user, "show omo/add-a-greeting:1.txt"), "1");
}

#[test]
fn a_plans_name_may_be_typed_as_words() {
    let user = User::new();
    user.write(".omo/plans/csv-export.md", "## Todos\n- [ ] 1. Export\n  Verify: `test -f 1.txt`\n");
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "1:executor", "csv", "export"]).ok();
    assert_eq!((git(&user, "show omo/csv-export:1.txt").as_str(), briefs(&user, "").len()), ("1", 0));
}

#[test]
fn a_planners_check_that_never_failed_waits_for_the_user() {
    let user = User::new();
    user.model.script([say("## Todos\n- [ ] 1. Greet\n  Verify: `test -f README.md`\n")]);
    user.omo(&["team", "add a greeting"]).failed().says("never seen failing");
    user.omo(&["team", "resume"]).ok().says("held");
    assert_eq!(user.model.requests().len(), 2);
}

#[test]
fn a_verifiers_rejection_goes_back_with_its_findings() {
    let user = User::new();
    write_plan(&user, 1);
    let reviews = AtomicUsize::new(0);
    workers(&user, move |brief| match brief.is_review {
        true if !brief.has_acted => shell("echo meddling >1.txt"),
        true if reviews.fetch_add(1, Ordering::Relaxed) == 0 => say("1.txt:1 is rude\nVERDICT: REJECT"),
        true => say("VERDICT: APPROVE"),
        false => brief.does(if brief.came_back { "echo polite >1.txt" } else { "echo rude >1.txt" }),
    });
    user.omo(&["team", "1:executor", "1:verifier", "work"]).ok();
    assert!(briefs(&user, "1")[1].text.contains("1.txt:1 is rude"));
    assert_eq!(git(&user, "show omo/work:1.txt"), "polite");
}

#[test]
fn a_task_that_a_later_one_broke_is_done_again() {
    let user = User::new();
    write_plan(&user, 2);
    workers(&user, |brief| if brief.task == "2" { brief.does("mv 1.txt 2.txt") } else { brief.writes_its_file() });
    user.omo(&["team", "1", "work"]).ok().says("now that later tasks are merged");
    assert_eq!(git(&user, "ls-tree --name-only omo/work"), "1.txt\n2.txt\nREADME.md");
}

#[test]
fn a_tick_is_checked_and_spares_a_worker_only_if_it_is_true() {
    let user = User::new();
    user.write(
        PLAN,
        "## Todos\n- [x] 1. Old\n  Verify: `test -f README.md`\n- [x] 2. New\n  Verify: `test -f 2.txt`\n",
    );
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work"]).ok();
    assert_eq!([briefs(&user, "1").len(), briefs(&user, "2").len()], [0, 1]);
}

#[test]
fn qa_and_the_last_review_are_asked_of_the_workers() {
    let user = User::new();
    user.write(PLAN, "## Todos\n- [ ] 1. Ship\n  Tier: release\n  Verify: `test -f 1.txt`\n  QA: try it\n");
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work"]).failed().says("unverified: 1 (no manual_qa, adversarial_qa)");

    let qa = "mkdir -p .omo/evidence && cd .omo/evidence && echo a >1-manual_qa.md && echo b >1-adversarial_qa.md";
    workers(&user, move |brief| if brief.is_review { say("VERDICT: APPROVE") } else { brief.does(qa) });
    user.omo(&["team", "resume"]).ok().says("omo-oracle: approve");
    assert_eq!(git(&user, "ls-tree --name-only omo/work"), "1.txt\nREADME.md");
}
