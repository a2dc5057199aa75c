//! Runs as files in the project, in the shapes that LazyCodex and oh-my-codex use. The model can write these files,
//! so they are never proof.

mod boulder;
mod files;
mod goals;
mod ledger;
mod loops;
mod note;

use anyhow::Result;
use jiff::Timestamp;

pub use boulder::plan_in_progress;
pub use goals::{check_of, waits_for};
pub use loops::{ULTRAGOAL_VIEW, goals_of, loop_view};
pub use note::{Note, NoteStatus};

use crate::run::{Event, Run, Source, State, Task, TaskState};
use crate::workspace::Workspace;

/// Called under the run's lock after each change that has events. Costs nothing proportional to the ledger's length.
pub fn publish(workspace: &Workspace, run: &Run, events: &[Event]) -> Result<()> {
    match (&run.source, &run.owner) {
        (Source::Loop(settings), _) => loops::publish(workspace, run, settings, events),
        (Source::Plan { path, .. }, Some(session)) => {
            let entry = boulder::publish(workspace, run, path, session);
            let lines = events.iter().map(|event| ledger::plan_line(run, path, session, event));
            files::append_lines(workspace, boulder::LEDGER, lines).and(entry)
        }
        // `omo verify` and teams leave the checkout as it is.
        (Source::Plan { .. }, None) | (Source::Team(_), _) => Ok(()),
    }
}

/// Work that only the project's files tell of, newest first, less what one of `ours` stands for.
pub fn foreign(workspace: &Workspace, ours: &[Run]) -> Vec<Run> {
    let ours: Vec<_> = ours.iter().filter(|run| run.workspace == workspace.root()).collect();
    let mut runs = boulder::foreign(workspace, &ours);
    runs.extend(loops::foreign(workspace, &ours));
    runs.sort_by_key(|run| std::cmp::Reverse(run.updated_at));
    runs
}

/// A run with no tasks yet, for work that `file` tells of.
fn found_in(workspace: &Workspace, file: &str, name: &str, source: Source, resume_with: &str) -> Run {
    let written = workspace.open_file(file).and_then(|file| file.metadata()?.modified());
    let written = written.ok().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    let mut run = Run::new(&crate::text::line(name, 80), workspace.root().to_owned(), source, written);
    run.state = State::Paused;
    run.reason = format!("found in {file}, which proves nothing; to resume it, send {resume_with} in Codex");
    run
}

fn is_closed(run: &Run, task: &Task) -> bool {
    matches!(task.state(&run.evidence), TaskState::Verified | TaskState::Attested)
}
