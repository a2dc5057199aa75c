//! A loop's folder: `brief.md`, `goals.json` and `ledger.jsonl`, and whose they are.

use anyhow::Result;
use omo_host::saved::as_unix_text;
use serde_json::Value;

use super::files::{self, Object, text_of, time_of};
use super::goals::{self, RUN_ID, STATE, goals_in};
use super::{found_in, ledger};
use crate::run::{Event, EventKind, Loop, Run, Source, State};
use crate::text;
use crate::workspace::Workspace;

const LOOPS: &str = ".omo/ulw-loop";
const ULTRAGOAL: &str = ".omx/ultragoal";
/// Where oh-my-codex's loop goes on, since `.omx` is never written.
pub const ULTRAGOAL_VIEW: &str = ".omo/ulw-loop/ultragoal";
const MAX_BRIEF: u64 = 256 * 1024;

/// The folder for a session's new loop.
pub fn loop_view(session: Option<&str>) -> String {
    session.map_or_else(|| LOOPS.to_owned(), |id| format!("{LOOPS}/{}", text::file_name(id)))
}

pub fn publish(workspace: &Workspace, run: &Run, settings: &Loop, events: &[Event]) -> Result<()> {
    let view = settings.view.as_str();
    let [brief, ledger, goals] = ["brief.md", "ledger.jsonl", "goals.json"].map(|name| format!("{view}/{name}"));
    let found = files::read_to_update(workspace, &goals, |plan| plan.get("goals").is_some_and(Value::is_array))?;
    let is_starting = events.iter().any(|event| event.kind == EventKind::RunStarted);
    let earlier = match found {
        Some(plan) if stands_for(run, &plan) => plan,
        // A loop that is over or paused does not take the folder back from its successor.
        Some(plan) if !is_starting && run.state != State::Active && text_of(&plan, RUN_ID) > run.id.as_str() => {
            return Ok(());
        }
        other => {
            if other.is_some() || is_starting {
                files::set_aside(workspace, &[&brief, &ledger, &goals])?;
            }
            earlier_plan(workspace, run, view)
        }
    };

    let mut plan = goals::document(&earlier, run, view, events);
    // Goals that someone else added to the file are kept there, and are no part of the run.
    let added = goals_in(&earlier).filter(|goal| !has_goal(run, goal)).cloned().map(Value::Object);
    if let Value::Array(goals) = &mut plan["goals"] {
        goals.extend(added);
    }
    files::write_object(workspace, &goals, &plan)?;
    if workspace.open_file(&brief).is_err() {
        workspace.write(&brief, format!("{}\n", settings.brief.trim_end()).as_bytes())?;
    }
    files::append_lines(workspace, &ledger, events.iter().map(|event| ledger::loop_line(run, &plan, event)))
}

/// The loop's `goals.json` as it would be written now. Every state in it is the run's, whatever the file says.
pub fn goals_of(run: &Run) -> Object {
    let view = run.as_loop().map_or(LOOPS, |settings| &settings.view);
    let earlier = Workspace::open(&run.workspace).map(|workspace| earlier_plan(&workspace, run, view));
    goals::document(&earlier.unwrap_or_default(), run, view, &[])
}

fn earlier_plan(workspace: &Workspace, run: &Run, view: &str) -> Object {
    let folders = [Some(view), (view == ULTRAGOAL_VIEW).then_some(ULTRAGOAL)].into_iter().flatten();
    let mut plans = folders.filter_map(|folder| files::read_object(workspace, &format!("{folder}/goals.json")).ok()?);
    plans.find(|plan| stands_for(run, plan)).unwrap_or_default()
}

/// The run wrote this file, or was adopted from it. A new loop has no goals when it first looks.
fn stands_for(run: &Run, plan: &Object) -> bool {
    let is_older = time_of(plan, "createdAt").is_none_or(|created| created <= run.started_at);
    text_of(plan, RUN_ID) == run.id || (is_older && goals_in(plan).any(|goal| has_goal(run, goal)))
}

fn has_goal(run: &Run, goal: &Object) -> bool {
    run.tasks.iter().any(|task| task.spec.id == text_of(goal, "id"))
}

pub fn foreign(workspace: &Workspace, ours: &[&Run]) -> Vec<Run> {
    let in_sessions = workspace.list(LOOPS).into_iter().map(|name| format!("{LOOPS}/{name}"));
    let mut runs: Vec<Run> = Vec::new();
    for folder in in_sessions.chain([LOOPS, ULTRAGOAL].map(str::to_owned)) {
        let Ok(Some(plan)) = files::read_object(workspace, &format!("{folder}/goals.json")) else { continue };
        let view = if folder == ULTRAGOAL { ULTRAGOAL_VIEW } else { &folder };
        let is_known = |run: &Run| run.as_loop().is_some_and(|it| it.view == view) && stands_for(run, &plan);
        if text_of(&plan, STATE) != "cancelled" && !ours.iter().copied().chain(&runs).any(is_known) {
            runs.extend(as_run(workspace, &folder, view, &plan));
        }
    }
    runs
}

fn as_run(workspace: &Workspace, folder: &str, view: &str, plan: &Object) -> Option<Run> {
    let tasks = goals::tasks_in(plan)?;
    let written = workspace.read_text(&format!("{folder}/brief.md"), MAX_BRIEF).ok().flatten();
    let brief = written.or_else(|| Some(tasks.first()?.spec.title.clone()))?;
    let brief = as_unix_text(&brief);
    let name = brief.lines().map(|line| text::slug(line, 40)).find(|slug| !slug.is_empty());
    let source = Source::Loop(Loop { brief, needs_oracle: true, view: view.to_owned(), ..Loop::default() });

    let mut run =
        found_in(workspace, &format!("{folder}/goals.json"), name.as_deref().unwrap_or("loop"), source, "$ulw-loop");
    run.tasks = tasks;
    run.owner = view
        .strip_prefix(LOOPS)
        .and_then(|it| it.strip_prefix('/'))
        .filter(|_| view != ULTRAGOAL_VIEW)
        .map(str::to_owned);
    run.started_at = time_of(plan, "createdAt").unwrap_or(run.started_at);
    run.updated_at = time_of(plan, "updatedAt").unwrap_or(run.updated_at);
    Some(run)
}
