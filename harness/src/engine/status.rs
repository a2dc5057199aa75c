//! The runs of a project, as `omo status` and the model's tool show them. Writes nothing.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use omo_host::Layout;
use serde::Serialize;

use super::{CheckResult, Slot, Store, report, sync};
use crate::run::{Actor, Gate, Proof, Run, State, TaskState};
use crate::team::status::{TeamStatus, notice_a_lost_coordinator};
use crate::views;
use crate::workspace::{Workspace, project_root};

#[derive(Debug, Serialize)]
pub struct Status {
    /// Newest first. Those known only from a project's files come last.
    pub runs: Vec<RunStatus>,
    /// How many more were left unread.
    #[serde(skip_serializing_if = "is_zero")]
    pub older: usize,
    pub warnings: Vec<String>,
    /// The newest run is complete, and none that cannot be read is newer.
    #[serde(skip)]
    pub is_complete: bool,
}

#[derive(Debug, Serialize)]
pub struct RunStatus {
    pub name: String,
    pub state: State,
    pub reason: String,
    pub session: Option<String>,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    pub continuations: u32,
    pub tasks: Vec<TaskStatus>,
    /// Changes that wait for `omo plan accept`.
    pub proposals: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<TeamStatus>,
    #[serde(skip)]
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct TaskStatus {
    pub id: String,
    pub title: String,
    pub state: TaskState,
    pub proof: Option<Proof>,
    pub checks: Vec<String>,
    /// The gates that it has yet to pass.
    pub lacks: Vec<Gate>,
    /// Its first check that failed when it was last run.
    pub failing: Option<CheckResult>,
    #[serde(flatten)]
    pub job: Option<JobStatus>,
}

/// What a team has spent on a task.
#[derive(Debug, Serialize)]
pub struct JobStatus {
    pub merged: bool,
    pub attempts: u32,
    pub tokens: u64,
    pub millis: u64,
    pub answer: String,
}

pub fn of_project(layout: &Layout, cwd: &Path) -> Result<Status> {
    of_latest(layout, cwd, usize::MAX)
}

/// Reads only the `most` runs that were written last.
pub fn of_latest(layout: &Layout, cwd: &Path, most: usize) -> Result<Status> {
    let mut slots = Store::of(layout, project_root(cwd)).slots();
    slots.sort_by_cached_key(|slot| std::cmp::Reverse(slot.written_at().ok()));
    let older = slots.len().saturating_sub(most);
    let (mut runs, mut warnings) = (Vec::new(), Vec::new());
    let mut last_damage = None;
    for slot in slots.into_iter().take(most) {
        match load(&slot) {
            Ok(run) => runs.push(run),
            Err(error) => {
                warnings.push(format!("{error:#}"));
                last_damage = last_damage.max(Some(slot.written_at().unwrap_or(Timestamp::MAX)));
            }
        }
    }
    runs.sort_by_key(|run| std::cmp::Reverse(run.updated_at));
    // The files of an unread run would pass for another tool's.
    if older == 0 {
        runs.extend(views::foreign(&Workspace::around(cwd)?, &runs));
    }
    let is_complete =
        runs.first().is_some_and(|run| run.state == State::Complete && last_damage < Some(run.updated_at));
    Ok(Status { is_complete, runs: runs.into_iter().map(RunStatus::of).collect(), older, warnings })
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn load(slot: &Slot) -> Result<Run> {
    let mut run = slot.load()?;
    notice_a_lost_coordinator(&mut run, slot);
    Ok(run)
}

impl RunStatus {
    pub fn at(slot: &Slot) -> Result<Self> {
        load(slot).map(Self::of)
    }

    pub fn of(mut run: Run) -> Self {
        if run.state.is_open() && run.owner.is_some() {
            sync(&mut run, Actor::Model);
        }
        let task = |task: &crate::run::Task| TaskStatus {
            id: task.spec.id.clone(),
            title: task.spec.title.clone(),
            state: task.state(&run.evidence),
            proof: task.proof(&run.evidence),
            checks: task.spec.checks.clone(),
            lacks: task.lacks(),
            failing: CheckResult::failures(&run, task).next(),
            job: (!task.job.is_unused()).then(|| JobStatus {
                merged: task.claimed,
                attempts: task.attempts,
                tokens: task.job.tokens,
                millis: task.job.millis,
                answer: task.job.answer.clone(),
            }),
        };
        Self {
            tasks: run.tasks.iter().map(task).collect(),
            proposals: run.proposals.iter().map(|proposal| proposal.describe()).collect(),
            text: report::plain(&run),
            continuations: run.counters.continuations,
            team: run.as_team().map(|team| TeamStatus::of(team, run.state)),
            started_at: run.started_at,
            updated_at: run.updated_at,
            state: run.state,
            name: run.name,
            reason: run.reason,
            session: run.owner,
        }
    }
}
