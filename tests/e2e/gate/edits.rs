//! Plans stay editable while they run, and are read as people save them.

use serde_json::{Value, json};

use super::project::*;
use crate::support::{Step, User, shell};

const START: &str = "$start-work quoting";

/// Each check leaves its name in `.omo/runs`, which is outside the fingerprint.
fn task(id: u32, title: &str, check: char) -> String {
    format!("- [x] {id}. {title}\n  Verify: `printf {check} >> .omo/runs`\n")
}

/// Tasks 1 to 3 are verified, 2 depends on 1, and the run waits for a reply with task 4 open.
fn halfway() -> User {
    let first = [task(1, "Parse", 'a'), task(2, "Print", 'b'), "  Blocked by: 1\n".into(), task(3, "Log", 'c')];
    let user = user_with(&(first.concat() + &task(4, "Ship", 'd')).replace("[x]", "[ ]"));
    user.model.script(["1", "2", "3"].map(|id| on_task("task_verify", id)).into_iter().chain([ask()]));
    user.exec(START).ok();
    assert_eq!(states(&user), "verified verified verified open");
    user
}

fn ask() -> Step {
    tool("run_end", json!({"ending": "needs_decision", "reason": "Shall I go on?"}))
}

#[track_caller]
fn edit(user: &User, from: &str, to: &str) {
    let plan = user.read(PLAN_PATH);
    assert!(plan.contains(from), "{plan}");
    user.write(PLAN_PATH, plan.replace(from, to));
}

#[track_caller]
fn reply(user: &User, prompt: &str, steps: impl IntoIterator<Item = Step>) {
    user.model.script(steps);
    user.resume(prompt).ok();
}

fn states(user: &User) -> String {
    let tasks = newest_run(user)["tasks"].as_array().unwrap().clone();
    tasks.iter().map(|task| task["state"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_completes_having_run(user: &User, checks: &str) {
    user.omo(&["status", "--check"]).ok();
    assert_eq!(user.read(".omo/runs"), checks);
}

#[test]
fn rewording_and_reordering_keep_the_evidence() {
    let user = halfway();
    let tasks = [task(1, "Keep a log", 'c'), task(2, "Read", 'a'), task(3, "Print", 'b'), task(4, "Ship", 'd')];
    user.write(PLAN_PATH, tasks.concat());
    assert_eq!(states(&user), "verified verified verified unverified");
    reply(&user, "Yes.", []);
    assert_completes_having_run(&user, "abcd");
}

#[test]
fn the_users_changed_check_reopens_that_task_and_its_dependents() {
    let user = halfway();
    edit(&user, "printf a", "printf A");
    reply(&user, "Yes.", [ask()]);
    assert_eq!(states(&user), "unverified unverified verified open");
    reply(&user, "Yes.", [tick_all()]);
    assert_completes_having_run(&user, "abcAd");
}

#[test]
fn unticking_reopens_a_task() {
    let user = halfway();
    edit(&user, "[x] 3", "[ ] 3");
    reply(&user, "Yes.", [on_task("task_verify", "4")]);
    assert_eq!(
        (states(&user), &newest_run(&user)["state"]),
        ("verified verified open verified".into(), &json!("stalled"))
    );
    reply(&user, "continue", [tick_all()]);
    assert_completes_having_run(&user, "abcd");
}

#[test]
fn additions_take_effect_whoever_makes_them() {
    let user = halfway();
    user.write(PLAN_PATH, user.read(PLAN_PATH) + &task(5, "Announce", 'e'));
    reply(&user, "Yes.", [shell(format!("echo '  Verify: `{CHECK}`' >> {PLAN_PATH}")), tick_all()]);
    assert_eq!(states(&user), "verified verified verified verified failed");
    reply(&user, "continue", [fix()]);
    user.omo(&["status", "--check"]).ok();
}

#[test]
fn the_models_changes_count_once_the_user_accepts_them() {
    for in_terminal in [true, false] {
        let user = halfway();
        let change = format!("perl -0pi -e 's/printf d/printf D/; s/.*Log\\n.*\\n//' {PLAN_PATH}");
        reply(&user, "Yes.", [shell(change), ask()]);
        assert_eq!(newest_run(&user)["proposals"].as_array().unwrap().len(), 2);
        if in_terminal {
            user.omo(&["plan", "accept"]).ok().says("printf D");
        }
        reply(&user, if in_terminal { "continue" } else { START }, [tick_all()]);
        assert_completes_having_run(&user, "abcD");
        assert_eq!(states(&user), "verified verified verified");
    }
}

#[test]
fn inputs_spare_a_check_when_other_files_change() {
    let tasks = [task(1, "Code", 'a'), "  Inputs: *.js\n".into(), task(2, "Docs", 'b'), "  Inputs: *.md\n".into()];
    let user = user_with(&(tasks.concat() + &task(3, "All", 'c')));
    let checks = ["1", "2", "3"].map(|id| on_task("task_verify", id));
    user.model.script(checks.into_iter().chain([shell("echo More >> README.md")]));
    user.exec(START).ok();
    assert_completes_having_run(&user, "abcbc");
}

#[test]
fn a_plan_as_people_save_it_gives_the_same_run_and_keeps_its_bytes() {
    let clean =
        format!("{PLAN}- [ ] 2. 문서 쓰기\n  Blocked by: 1\n  Verify: `true`\n\n```\n- [ ] 3. An example\n```\n");
    let saved = clean.replace("- [ ] 1.", "* [ ] T1:").replace("- [ ] 2.", "* [ ] T2:").replace("by: 1", "by: T1");
    let outcome = |plan: String, prefix: &str| -> Vec<Value> {
        let user = user_with(&plan);
        let on = |tool, number| on_task(tool, &format!("{prefix}{number}"));
        user.model.script([on("task_start", 1), fix(), on("task_verify", 1), on("task_verify", 2)]);
        user.exec(START).ok();
        user.omo(&["status", "--check"]).ok();
        assert_eq!(user.read(PLAN_PATH), plan.replacen("[ ]", "[x]", 2));
        let tasks = newest_run(&user)["tasks"].as_array().unwrap().clone();
        tasks.iter().map(|task| json!([task["title"], task["checks"], task["proof"]])).collect()
    };
    assert_eq!(outcome(format!("\u{feff}{}", saved.replace('\n', "\r\n")), "T"), outcome(clean, ""));
}

#[test]
fn the_report_lists_tests_that_were_changed_or_deleted_after_a_failure() {
    let user = user_with(PLAN);
    user.write("tabs.test.js", "// Deleted below.\n");
    user.write("kept.test.js", "// Left alone.\n");
    user.model.script([on_task("task_start", "1"), shell("echo > csv.test.js && rm tabs.test.js"), tick_all()]);
    let shown = user.app_server().turn(START).ok().system_messages().join("\n");
    for text in [shown, user.read(".omo/reports/quoting.md")] {
        assert!(text.contains("csv.test.js, tabs.test.js (deleted)") && !text.contains("kept"), "{text}");
    }
}
