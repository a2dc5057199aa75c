//! The checks of a run whose tree is put together by a team.

use anyhow::Result;

use super::checking::Checking;
use super::{CheckResult, Driver};
use crate::run::{State, Task};
use crate::tree::Snapshot;

impl Driver<'_> {
    /// Tries a task on the tree as it stands. If it passes, `keep` the tree and claim the task; else return the failure.
    pub fn claim_if_it_passes(&self, id: &str, keep: impl FnOnce() -> Result<()>) -> Result<Option<CheckResult>> {
        let mut checking = Checking::begin(self)?;
        let (before, spec) = (checking.run.clone(), checking.run.task(id)?.spec.clone());
        let failure = checking.check_task(&spec, false)?.into_iter().find(|check| !check.passed());
        if failure.is_none() {
            keep()?;
            checking.update(|run| run.task_mut(id).map(|task| task.claimed = true))??;
            return Ok(None);
        }
        // This tree is thrown away, so it says nothing against the tasks that share a check with this one.
        checking.update(|run| {
            for (task, was) in run.tasks.iter_mut().zip(&before.tasks).filter(|(_, was)| was.checked) {
                task.checked = was.checked;
                was.spec.checks.iter().for_each(|command| run.evidence.restore(command, &before.evidence));
            }
        })?;
        Ok(failure)
    }

    /// Brings the checks of those tasks up to date. Returns their results, and the tree that they hold on.
    pub fn check_all(&self, of: impl Fn(&Task) -> bool) -> Result<(Vec<CheckResult>, Snapshot)> {
        let mut checking = Checking::begin(self)?;
        let tasks = checking.run.ordered().into_iter().filter(|task| of(task));
        let specs: Vec<_> = tasks.map(|task| task.spec.clone()).collect();
        let results = checking.check_tasks(&specs, &|_| ())?;
        Ok((results, checking.tree))
    }

    pub fn end_after_checks(&self, state: State, reason: String) -> Result<()> {
        let mut checking = Checking::begin(self)?;
        if checking.run.state == State::Active { checking.end(state, reason) } else { Ok(()) }
    }
}
