//! The files in `.omo` that show a run, and the work that other harnesses left in a project.

use std::path::Path;
use std::process::Command;
use std::sync::Barrier;
use std::thread;

use omo_harness::check::Shell;
use omo_harness::engine::Caller;
use omo_harness::run::{Actor, EventKind, Run, Source, State};
use omo_harness::views;
use omo_harness::workspace::Workspace;
use omo_host::Layout;
use serde_json::{Value, json};

use crate::support::*;
use crate::ulw_loop_cli::{goals, refused, ulw};

const PLAN: &str = "## Todos\n- [x] 1. Pack\n  Verify: `test -f packed`\n- [ ] 2. Ship\n  Verify: `test -f shipped`\n";
const PEER: &str = ".omo/ulw-loop/peer";

fn read_json(user: &User, path: &str) -> Value {
    serde_json::from_str(&user.read(path)).unwrap()
}

fn as_windows_saves(value: &Value) -> String {
    format!("\u{feff}{value:#}").replace('\n', "\r\n")
}

fn peer_goals() -> Value {
    let criterion = json!({"id": "C001", "scenario": "a parcel is weighed", "status": "pending", "tool": "scales"});
    json!({"version": 1, "createdAt": "2025-01-01T00:00:00.000Z", "codexObjective": "theirs", "extra": [1], "goals": [
        {"id": "G001-pack", "title": "Pack", "objective": "Pack", "status": "complete", "attempt": 1, "tokenBudget": 9},
        {"id": "G002-ship", "title": "Ship", "objective": "Ship it", "status": "in_progress", "attempt": 2,
         "successCriteria": [criterion]},
    ]})
}

fn kept_aside(user: &User, folder: &str) -> Vec<String> {
    let names = Workspace::open(&user.project).unwrap().list(folder);
    names.iter().filter(|name| name.ends_with(".old")).map(|name| user.read(&format!("{folder}/{name}"))).collect()
}

fn publish_plan(user: &User, name: &str, state: State) {
    let workspace = Workspace::open(&user.project).unwrap();
    let source = Source::Plan { root: workspace.root().to_owned(), path: format!(".omo/plans/{name}.md") };
    let mut run = Run::new(name, workspace.root().to_owned(), source, "2025-02-02T00:00:00Z".parse().unwrap());
    (run.owner, run.state) = (Some("mine".to_owned()), state);
    run.log(EventKind::RunStarted, None, "");
    views::publish(&workspace, &run, &run.events).unwrap();
}

#[test]
fn a_flat_boulder_is_converted_and_other_works_survive() {
    let user = User::new();
    user.write(".omo/plans/post.md", PLAN);
    let flat =
        json!({"active_plan": ".omo/plans/post.md", "status": "paused", "session_ids": ["codex:old"], "agent": "a"});
    user.write(".omo/boulder.json", as_windows_saves(&flat));
    user.write(".omo/start-work/ledger.jsonl", r#"{"event":"theirs"}"#);
    let run = &user.omo(&["status", "--json"]).ok().json()["runs"][0];
    assert_eq!((&run["state"], &run["session"]), (&json!("paused"), &json!("old")));
    assert_eq!((&run["tasks"][0]["state"], &run["tasks"][1]["state"]), (&json!("unverified"), &json!("open")));

    user.write(".omo/plans/next.md", PLAN);
    publish_plan(&user, "next", State::Active);
    let in_progress = |session| views::plan_in_progress(&Workspace::open(&user.project).unwrap(), session).unwrap();
    assert_eq!([in_progress("old"), in_progress("other")], [".omo/plans/post.md", ".omo/plans/next.md"]);

    publish_plan(&user, "next", State::Complete);
    publish_plan(&user, "post", State::Stalled);
    let boulder = read_json(&user, ".omo/boulder.json");
    assert_eq!((&boulder["schema_version"], &boulder["active_work_id"]), (&json!(2), &json!("post")));
    assert_eq!(boulder["works"]["next"]["status"], "completed");
    assert_eq!(boulder["works"]["post"]["session_ids"], json!(["codex:old", "codex:mine"]));
    assert_eq!(boulder["works"]["post"]["agent"], "a");
    let ledger = user.read(".omo/start-work/ledger.jsonl");
    assert_eq!(ledger.lines().filter(|line| serde_json::from_str::<Value>(line).is_ok()).count(), 4);
}

#[test]
fn a_boulder_that_is_broken_or_points_outside_misleads_nobody() {
    let user = User::new();
    write(user.home.join("secret.md"), PLAN);
    user.write(".omo/boulder.json", json!({"active_plan": "../secret.md", "session_ids": ["codex:s"]}).to_string());
    assert_eq!(views::plan_in_progress(&Workspace::open(&user.project).unwrap(), "s"), None);
    assert_eq!(user.omo(&["status", "--json"]).ok().json()["runs"], json!([]));

    user.write(".omo/boulder.json", "{ half");
    publish_plan(&user, "post", State::Active);
    assert_eq!(kept_aside(&user, ".omo"), ["{ half"]);
    assert_eq!(read_json(&user, ".omo/boulder.json")["works"]["post"]["status"], "active");
}

#[test]
fn verify_writes_no_boulder_and_no_ledger() {
    let user = User::new();
    user.write("plans/post.md", PLAN);
    user.omo(&["verify", "post"]).failed();
    assert!(!user.project.join(".omo/boulder.json").exists() && !user.project.join(".omo/start-work").exists());
}

#[test]
fn a_peers_loop_is_read_without_writing_and_then_carried_on() {
    let user = User::new();
    user.write(&format!("{PEER}/goals.json"), as_windows_saves(&peer_goals()));
    user.write(&format!("{PEER}/ledger.jsonl"), "{\"kind\":\"theirs\"}\n");
    user.write(".omo/ulw-loop/broken/goals.json", "[");
    let before = Snapshot::of(&user.home);
    let summary = &ulw(&user, "status --session-id peer").ok().json()["summary"];
    assert_eq!([&summary["complete"], &summary["unverified"], &summary["in_progress"]], [0, 1, 1]);
    user.omo(&["ulw-loop", "criteria", "--goal-id", "G002"]).ok().says("C001  pending  words  a parcel is weighed");
    before.assert_same(&Snapshot::of(&user.home));

    ulw(&user, "record-evidence --goal-id G002 --criterion-id C001 --status pass --evidence '2 kg'").ok();
    refused(&user, "checkpoint --goal-id G002 --status complete", "goal_unverified");
    ulw(&user, "add-goal --goal-id G002 --check true").ok();
    assert_eq!(ulw(&user, "checkpoint --goal-id G002 --status complete").ok().json()["done"], false);
    ulw(&user, "add-goal --goal-id G001 --check true").ok();
    assert_eq!(ulw(&user, "complete-goals").ok().json()["done"], true);

    let plan = read_json(&user, &format!("{PEER}/goals.json"));
    assert_eq!((&plan["extra"], &plan["codexObjective"]), (&json!([1]), &json!("theirs")));
    assert_eq!(
        (goals(&plan, "tokenBudget"), goals(&plan, "objective")),
        (json!([9, null]), json!(["Pack", "Ship it"]))
    );
    let criteria = &plan["goals"][1]["successCriteria"];
    assert_eq!(
        [&criteria[0]["tool"], &criteria[0]["capturedEvidence"], &criteria[1]["id"]],
        ["scales", "2 kg", "C002"]
    );
    assert!(user.read(&format!("{PEER}/ledger.jsonl")).starts_with("{\"kind\":\"theirs\"}\n{"));
    assert_eq!(user.omo(&["status", "--json"]).json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn an_ultragoal_goes_on_in_omo_and_its_own_folder_is_left_alone() {
    let user = User::new();
    user.write(".omx/ultragoal/goals.json", peer_goals().to_string());
    let before = Snapshot::of(&user.project.join(".omx"));
    let next = ulw(&user, "complete-goals").ok().json();
    assert_eq!((&next["goal"]["id"], &next["goal"]["attempt"]), (&json!("G002-ship"), &json!(2)));
    before.assert_same(&Snapshot::of(&user.project.join(".omx")));
    assert_eq!(read_json(&user, ".omo/ulw-loop/ultragoal/goals.json")["extra"], json!([1]));
    assert_eq!(user.omo(&["status", "--json"]).json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn a_clone_carries_neither_commands_nor_proof() {
    let (author, reader) = (User::new(), User::new());
    ulw(&author, "create-goals --check 'touch ran' Work").ok();
    ulw(&author, "checkpoint --goal-id G001 --status complete").ok();
    copy_tree(&author.project.join(".omo"), &reader.project.join(".omo"));

    let task = &reader.omo(&["status", "--json"]).ok().json()["runs"][0]["tasks"][0];
    assert_eq!((&task["state"], &task["checks"]), (&json!("unverified"), &json!([])));
    ulw(&reader, "record-evidence --goal-id G001 --criterion-id C001 --status pass --evidence x").ok();
    refused(&reader, "complete-goals", "loop_incomplete");
    assert!(!reader.project.join("ran").exists());
}

#[test]
fn editing_or_breaking_the_view_changes_nothing() {
    let user = User::new();
    ulw(&user, "create-goals --check false Work").ok();
    let path = ".omo/ulw-loop/goals.json";
    user.write(path, user.read(path).replace("pending", "complete").replace("\"false\"", "\"true\""));
    assert_eq!(ulw(&user, "status").json()["summary"]["pending"], 1);
    user.write(path, "{ half");
    refused(&user, "checkpoint --goal-id G001 --status complete", "goal_unverified");
    assert_eq!(kept_aside(&user, ".omo/ulw-loop"), ["{ half"]);
    assert_eq!(goals(&read_json(&user, path), "title"), json!(["Work"]));
}

#[test]
fn a_new_loop_sets_the_earlier_ones_files_aside() {
    let user = User::new();
    ulw(&user, "create-goals First").ok();
    refused(&user, "create-goals Second", "loop_exists");
    refused(&user, "create-goals --force --check ' ' Second", "failed");
    assert_eq!(ulw(&user, "status").json()["state"], "active");

    ulw(&user, "create-goals --force Second").ok();
    let aside = kept_aside(&user, ".omo/ulw-loop");
    assert!(aside.len() == 3 && aside.iter().all(|text| text.contains("First")), "{aside:?}");
    assert!(!user.read(".omo/ulw-loop/ledger.jsonl").contains("First"));
    let runs = user.omo(&["status", "--json"]).json()["runs"].take();
    assert_eq!([&runs[0]["state"], &runs[1]["state"]], ["active", "cancelled"]);
}

/// Arming a run runs nothing.
struct NoCommands;

impl Shell for NoCommands {
    fn command(&self, script: &str, _: &Path) -> anyhow::Result<Command> {
        anyhow::bail!("{script} was run")
    }

    fn identity(&self) -> String {
        "none".to_owned()
    }

    fn can_write(&self, _: &Path) -> anyhow::Result<bool> {
        Ok(true)
    }

    fn limits_network(&self) -> bool {
        false
    }
}

#[test]
fn runs_that_publish_at_once_keep_each_others_entries() {
    let user = User::new();
    let (layout, cwd) = (&Layout::new(&user.codex_home), &user.project.canonicalize().unwrap());
    let names: Vec<_> = (0..16).map(|number| format!("plan-{number}")).collect();
    names.iter().for_each(|name| user.write(&format!(".omo/plans/{name}.md"), PLAN));
    let all_started = &Barrier::new(names.len());
    thread::scope(|scope| {
        for name in &names {
            scope.spawn(move || {
                let (actor, settings) = (Actor::User, &omo_settings::Settings::default());
                let caller = Caller { layout, cwd, shell: &NoCommands, actor, cancelled: &|| false, settings };
                let started = caller.start_plan(name, name, None);
                all_started.wait();
                started.unwrap().driver.cancel().unwrap();
            });
        }
    });
    let boulder = read_json(&user, ".omo/boulder.json");
    assert!(names.iter().all(|name| boulder["works"][name]["status"] == "abandoned"), "{boulder:#}");
    assert_eq!(boulder["active_work_id"], Value::Null);
}

#[test]
fn a_peers_open_work_is_resumed_in_codex_and_its_complete_must_be_proven() {
    let user = User::with_omo();
    user.write(".omo/plans/post.md", PLAN);
    user.write(".omo/plans/other.md", PLAN);
    user.write(".omo/boulder.json", json!({"active_plan": ".omo/plans/post.md", "status": "paused"}).to_string());
    user.model.script([say("done"), shell("touch packed shipped"), mcp("omo", "task_verify", json!({"task": 2}))]);
    user.exec("$start-work").ok();
    assert!(crate::gate::project::continuations(&user)[0].contains("test -f packed"));
    user.omo(&["status", "--check"]).ok();

    user.write(&format!("{PEER}/goals.json"), as_windows_saves(&peer_goals()));
    user.exec("$ulw-loop").ok();
    let run = crate::gate::project::newest_run(&user);
    assert_eq!(
        [&run["state"], &run["tasks"][0]["state"], &run["tasks"][1]["state"]],
        ["stalled", "unverified", "open"]
    );
}
