//! What starts, moves and ends a run.

use serde_json::json;

use super::project::{Project, time};

pub fn plans(project: &Project) {
    let tasks = 12 * project.scale;
    let start = || project.prompt("$start-work work");
    let edit = || project.user.write("src/new.ts", fastrand::u64(..).to_string());
    let sound = format!("{tasks} tasks (0 ticked), {tasks} checks, no faults");
    project.command("plan new", "## Todos");
    project.command("plan check work", &sound);
    project.tool("plan_check", json!({"plan": "work"}), &sound);
    project.user.write("template.md", project.user.omo(&["plan", "new"]).stdout);
    project.command("plan check template.md", "no faults");
    let autopilot = || {
        project.user.omo(&["cancel"]);
        project.prompt("$autopilot");
    };
    time("plan_start", autopilot, |()| project.call("plan_start", json!({"plan": "work"}), "Task 1"));
    start();
    for tool in ["task_start", "task_verify"] {
        let name = format!("{tool}, running `true` after an edit");
        time(&name, edit, |()| project.call(tool, json!({"task": "1"}), "true"));
    }
    project.tool(
        "task_attest",
        json!({"task": "1", "gate": "cleanup", "note": "nothing is left"}),
        "Task 1 is verified",
    );
    let of_all = format!("of {tasks} ");
    project.tool("run_status", json!({}), &of_all);
    project.command("status", &of_all);
    project.command("hud", &of_all);
    project.command("plan accept", "Nothing was waiting");
    project.command("verify work", &of_all);
    let ending = json!({"ending": "blocked", "reason": "no device"});
    time("run_end", start, |()| project.call("run_end", ending.clone(), "blocked"));
    time("omo cancel", start, |()| project.omo("cancel", "Cancelled work"));
}

pub fn loops(project: &Project) {
    let count = 12 * project.scale;
    let goals: Vec<_> =
        (0..count).map(|number| json!({"title": format!("Goal {number}"), "checks": ["true"]})).collect();
    let start = || project.prompt("$ulw-loop tidy up");
    time("goals_declare", start, |()| project.call("goals_declare", json!({"goals": goals}), "Declared G"));
    let note = json!({"kind": "annotate_ledger", "evidence": "a log", "rationale": "for later"});
    project.tool("goals_steer", note, "noted in the ledger");

    let listed: String = (0..count).map(|number| format!(" --goal Goal{number}")).collect();
    let pending = format!("Goals: {count} pending");
    let create = || project.omo(&format!("ulw-loop create-goals --force Tidy --check true{listed}"), &pending);
    time("omo ulw-loop create-goals", || (), |()| create());
    for (line, expected) in [
        ("status", pending.as_str()),
        ("complete-goals", "in_progress     G001"),
        ("criteria --goal-id G001", "C001"),
        ("add-goal --title More --objective More", "More (no check)"),
    ] {
        project.command(&format!("ulw-loop {line}"), expected);
    }
    let steer = "ulw-loop steer --kind annotate_ledger --evidence log --rationale later";
    time("omo ulw-loop steer", || (), |()| project.omo(steer, "noted in the ledger"));

    let begin = || {
        create();
        project.omo("ulw-loop complete-goals", "in_progress     G001");
        project.user.write("src/new.ts", fastrand::u64(..).to_string());
    };
    for (verb, rest, expected) in [
        ("record-evidence", "--criterion-id C001 --status pass", "Noted."),
        ("checkpoint", "--status complete", "complete        G001"),
        ("record-review-blockers", "--title Mend --objective Mend --check true", "review_blocked  G001"),
    ] {
        let line = format!("ulw-loop {verb} --goal-id G001 --evidence seen {rest}");
        time(&format!("omo ulw-loop {verb}, after an edit"), begin, |()| project.omo(&line, expected));
    }
}
