//! `.omo/boulder.json`: which plans are being worked on, and by which sessions.

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::files::{self, Object, iso, list_of, merge, set, text_of, time_of};
use super::found_in;
use crate::run::{Actor, Run, Source, State};
use crate::workspace::Workspace;
use crate::{plan, text};

const FILE: &str = ".omo/boulder.json";
pub const LEDGER: &str = ".omo/start-work/ledger.jsonl";
/// What the flat shape has at its top, and schema 2 has in each work.
const WORK_KEYS: [&str; 8] =
    ["active_plan", "plan_name", "session_ids", "status", "started_at", "updated_at", "ended_at", "worktree_path"];
/// Each costs the reading of a plan.
const MAX_FOREIGN_WORKS: usize = 100;

pub fn publish(workspace: &Workspace, run: &Run, path: &str, session: &str) -> Result<()> {
    let fits = |boulder: &Object| boulder.get("works").is_none_or(Value::is_object);
    let mut boulder = in_schema_2(files::read_to_update(workspace, FILE, fits)?.unwrap_or_default());
    let known = works(&boulder).find(|(_, work)| plan_of(workspace, work).as_deref() == Some(path));
    let (id, mut work) = match known {
        Some((id, work)) => (id.to_owned(), work.clone()),
        None => (free_id(&boulder, &run.name), Object::new()),
    };
    update(&mut work, run, &id, path, session);
    boulder["works"][&id] = work.into();

    if run.state == State::Active || active(&boulder).is_none() {
        let open = works(&boulder).filter(|(_, work)| is_open(work));
        let newest = open.max_by_key(|(other, work)| (*other == id, last_change(work)));
        let newest = json!(newest.map(|(id, _)| id));
        boulder.insert("active_work_id".to_owned(), newest);
    }
    files::write_object(workspace, FILE, &boulder)
}

fn free_id(boulder: &Object, name: &str) -> String {
    let mut ids = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}-{number}")));
    ids.find(|id| boulder["works"].get(id).is_none()).unwrap_or_default()
}

fn update(work: &mut Object, run: &Run, id: &str, path: &str, session: &str) {
    let mut sessions = match work.get("session_ids") {
        Some(single @ Value::String(_)) => vec![single.clone()],
        _ => list_of(work, "session_ids").to_vec(),
    };
    let session = json!(format!("codex:{session}"));
    sessions.retain(|other| *other != session);
    sessions.push(session);
    let status = match run.state {
        State::Active => "active",
        State::Complete => "completed",
        State::Cancelled => "abandoned",
        State::Paused | State::Blocked | State::NeedsDecision | State::Stalled | State::Capped => "paused",
    };
    let worktree = (run.folder != run.workspace).then(|| run.folder.to_string_lossy());
    merge(
        work,
        json!({
            "work_id": id, "active_plan": path, "plan_name": run.name, "session_ids": sessions, "status": status,
            "worktree_path": worktree, "updated_at": iso(run.updated_at), "omo_state": run.state,
        }),
    );
    work.entry("started_at").or_insert_with(|| iso(run.started_at).into());
    set(work, "ended_at", (!run.state.is_open()).then(|| iso(run.updated_at)));
}

/// The plan that `boulder.json` says is in progress: this session's, else the active work's.
pub fn plan_in_progress(workspace: &Workspace, session: &str) -> Option<String> {
    let boulder = read(workspace).ok()?;
    let existing_plan = |work| plan_of(workspace, work).filter(|path| workspace.open_file(path).is_ok());
    let open = works(&boulder).map(|(_, work)| work).filter(|work| is_open(work));
    let mut own: Vec<_> = open.filter(|work| codex_sessions(work).any(|id| id == session)).collect();
    own.sort_by_key(|work| std::cmp::Reverse(last_change(work)));
    own.into_iter().chain(active(&boulder)).find_map(existing_plan)
}

pub fn foreign(workspace: &Workspace, ours: &[&Run]) -> Vec<Run> {
    let Ok(boulder) = read(workspace) else { return Vec::new() };
    let mut works: Vec<_> = works(&boulder).map(|(_, work)| work).filter(|work| status(work) != "abandoned").collect();
    works.sort_by_key(|work| std::cmp::Reverse((is_open(work), last_change(work))));
    let mut runs: Vec<Run> = Vec::new();
    for work in works.into_iter().take(MAX_FOREIGN_WORKS) {
        let Some(path) = plan_of(workspace, work) else { continue };
        let has_this_plan = |run: &Run| matches!(&run.source, Source::Plan { path: armed, .. } if *armed == path);
        if !ours.iter().copied().chain(&runs).any(has_this_plan) {
            runs.extend(as_run(workspace, work, &path));
        }
    }
    runs
}

fn as_run(workspace: &Workspace, work: &Object, path: &str) -> Option<Run> {
    let plan = plan::parse(&plan::read(workspace, path).ok()?);
    if plan.faults.iter().any(plan::Fault::is_fatal) {
        return None;
    }
    let source = Source::Plan { root: workspace.root().to_owned(), path: path.to_owned() };
    let name = name_of(path);
    let mut run = found_in(workspace, FILE, name, source, &format!("$start-work {}", text::line(name, 80)));
    run.reconcile(plan.items.into_iter().map(|item| (item.spec, item.ticked)).collect(), Actor::Model);
    run.owner = codex_sessions(work).last().map(|id| text::line(id, 120));
    run.updated_at = last_change(work).unwrap_or(run.updated_at);
    Some(run)
}

fn read(workspace: &Workspace) -> Result<Object> {
    files::read_object(workspace, FILE)?.map(in_schema_2).context("no work is recorded")
}

fn in_schema_2(mut boulder: Object) -> Object {
    if boulder.contains_key("works") {
        return boulder;
    }
    let mut converted = Object::new();
    merge(&mut converted, json!({ "schema_version": 2, "active_work_id": null, "works": {} }));
    if boulder.contains_key("active_plan") {
        let (id, mut work) = (name_of(text_of(&boulder, "active_plan")).to_owned(), boulder.clone());
        work.insert("work_id".to_owned(), json!(id));
        merge(&mut converted, json!({ "active_work_id": id, "works": { &id: work } }));
        // An unknown key may be the file's or the work's, so it stays in both.
        boulder.retain(|key, _| !WORK_KEYS.contains(&key.as_str()));
    }
    boulder.retain(|key, _| !converted.contains_key(key));
    converted.extend(boulder);
    converted
}

fn works(boulder: &Object) -> impl Iterator<Item = (&str, &Object)> {
    let entries = boulder.get("works").and_then(Value::as_object).into_iter().flatten();
    entries.filter_map(|(id, work)| Some((id.as_str(), work.as_object()?)))
}

fn active(boulder: &Object) -> Option<&Object> {
    works(boulder).find(|(id, work)| *id == text_of(boulder, "active_work_id") && is_open(work)).map(|(_, work)| work)
}

fn status(work: &Object) -> String {
    text_of(work, "status").trim().to_lowercase()
}

fn is_open(work: &Object) -> bool {
    !matches!(status(work).as_str(), "completed" | "abandoned")
}

fn last_change(work: &Object) -> Option<Timestamp> {
    time_of(work, "updated_at").or_else(|| time_of(work, "started_at"))
}

/// An id with no prefix is OpenCode's.
fn codex_sessions(work: &Object) -> impl Iterator<Item = &str> {
    list_of(work, "session_ids").iter().filter_map(|id| id.as_str()?.strip_prefix("codex:"))
}

fn plan_of(workspace: &Workspace, work: &Object) -> Option<String> {
    workspace.relative(Path::new(&text_of(work, "active_plan").replace('\\', "/"))).filter(|path| !path.is_empty())
}

fn name_of(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}
