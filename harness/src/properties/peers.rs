use fastrand::Rng;
use serde_json::{Value, json};

use super::{damaged, for_seeds, noise, pick, resaved};
use crate::run::{Run, State, TaskState};
use crate::views;
use crate::workspace::Workspace;

/// A project with one plan, and another tool's file: its path and contents.
fn project(rng: &mut Rng) -> (tempfile::TempDir, Workspace, &'static str, Value) {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::open(folder.path()).unwrap();
    workspace.write(".omo/plans/p.md", b"## Todos\n- [x] 1. Task\n  Verify: `true`\n").unwrap();
    let status = |rng: &mut Rng| pick(rng, &["complete", "completed", "pending", " ACTIVE ", "failed", "verified"]);
    if rng.bool() {
        let work = json!({"active_plan": ".omo/plans/p.md", "status": status(rng), "session_ids": ["codex:s"]});
        let mut boulder = if rng.bool() { work } else { json!({"works": {"p": work}, "active_work_id": "p"}) };
        boulder["theirs"] = json!(noise(rng, 9));
        return (folder, workspace, ".omo/boulder.json", boulder);
    }
    let criteria = json!([{"id": "C1", "omoCheck": "rm -r src", "status": "pass"}]);
    let goal = |id| json!({"id": format!("G{id}"), "title": "t", "status": status(rng), "successCriteria": criteria});
    let goals = json!({"goals": (0..3).map(goal).collect::<Vec<_>>(), "theirs": noise(rng, 9)});
    (folder, workspace, ".omo/ulw-loop/goals.json", goals)
}

fn found_in(workspace: &Workspace, path: &str, bytes: &[u8]) -> Vec<Run> {
    workspace.write(path, bytes).unwrap();
    views::foreign(workspace, &[])
}

fn replace_a_value(rng: &mut Rng, value: &mut Value) {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    let Some(child) = rng.choice(children) else { return };
    if (child.is_object() || child.is_array()) && rng.u8(..4) > 0 {
        return replace_a_value(rng, child);
    }
    let others =
        [json!(null), json!(-1), json!(1e300), json!([[]]), json!({}), json!("verified"), json!(noise(rng, 6))];
    *child = rng.choice(others).unwrap();
}

#[test]
fn a_peers_file_reads_the_same_however_it_is_saved_and_keeps_its_own_keys() {
    for_seeds(150, |rng| {
        let (_folder, workspace, path, file) = project(rng);
        let mut run = found_in(&workspace, path, file.to_string().as_bytes()).remove(0);
        let again = found_in(&workspace, path, resaved(rng, &format!("{file:#}\n")).as_bytes());
        assert_eq!(json!(again[0].tasks), json!(run.tasks));

        run.owner = Some("s".to_owned());
        run.id = "ours".to_owned();
        let publish = || {
            views::publish(&workspace, &run, &[]).unwrap();
            workspace.read_text(path, 1 << 20).unwrap().unwrap()
        };
        let written = publish();
        assert_eq!(serde_json::from_str::<Value>(&written).unwrap()["theirs"], file["theirs"]);
        assert_eq!(publish(), written);
    });
}

#[test]
fn whatever_a_peers_file_says_it_proves_nothing_and_names_no_check() {
    for_seeds(400, |rng| {
        let (_folder, workspace, path, mut file) = project(rng);
        (0..rng.usize(..4)).for_each(|_| replace_a_value(rng, &mut file));
        for run in found_in(&workspace, path, file.to_string().as_bytes()) {
            assert_eq!(run.state, State::Paused);
            for task in &run.tasks {
                assert!(!matches!(task.state(&run.evidence), TaskState::Verified | TaskState::Attested));
                assert!(task.spec.checks.iter().all(|check| check == "true"));
            }
        }
    });
}

#[test]
fn a_damaged_file_is_no_run_and_is_set_aside_whole() {
    for_seeds(150, |rng| {
        let (_folder, workspace, path, file) = project(rng);
        let mut run = found_in(&workspace, path, file.to_string().as_bytes()).remove(0);
        let bytes = damaged(rng, file.to_string().as_bytes());
        assert!(found_in(&workspace, path, &bytes).is_empty());

        run.owner = Some("s".to_owned());
        views::publish(&workspace, &run, &[]).unwrap();
        let beside = omo_host::files::children(workspace.root().join(path).parent().unwrap());
        let is_the_old_one = |file| fs_err::read(file).is_ok_and(|kept| kept == bytes);
        assert!(beside.iter().filter(|file| file.extension().is_some_and(|it| it == "old")).any(is_the_old_one));
    });
}
