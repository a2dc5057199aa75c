//! `omo verify`: every check of a run, from a terminal or CI.

use anyhow::Result;
use serde::Serialize;

use super::checking::Checking;
use super::{Driver, report};
use crate::check::Outcome;
use crate::plan::Spec;
use crate::run::gate::Next;
use crate::run::{Actor, Gate, Proof, Receipt, Run, Standing, State, Task};

#[derive(Debug, Serialize)]
pub struct Verification {
    pub name: String,
    /// Every check passes, and no task that needs one lacks it.
    pub passed: bool,
    pub state: State,
    pub reason: String,
    pub checks: Vec<CheckResult>,
    pub without_checks: Vec<String>,
    /// Changes that the model made to the plan and that were not run.
    pub proposals: Vec<String>,
    #[serde(skip)]
    pub summary: String,
}

#[derive(Debug, Serialize)]
pub struct CheckResult {
    pub task: String,
    pub command: String,
    pub outcome: Outcome,
    pub proof: Option<Proof>,
    pub exit_code: Option<i32>,
    pub millis: u64,
    /// An earlier receipt still held, so it was not run again.
    pub reused: bool,
    pub output: String,
}

impl CheckResult {
    pub fn of(task: &str, command: &str, receipt: &Receipt, reused: bool) -> Self {
        let ran = receipt.ran.clone();
        let (task, command, proof) = (task.to_owned(), command.to_owned(), receipt.proof());
        Self {
            task,
            command,
            outcome: ran.outcome,
            proof,
            exit_code: ran.exit_code,
            millis: ran.millis,
            reused,
            output: ran.output,
        }
    }

    /// The task's checks that failed when they were last run.
    pub(super) fn failures<'a>(run: &'a Run, task: &'a Task) -> impl Iterator<Item = Self> {
        task.spec.checks.iter().filter_map(|command| {
            let receipt = run.evidence.latest(command).filter(|receipt| !receipt.passed())?;
            Some(Self::of(&task.spec.id, command, receipt, true))
        })
    }

    /// Having no check is no pass.
    pub(super) fn all_pass(checks: &[Self]) -> bool {
        !checks.is_empty() && checks.iter().all(Self::passed)
    }

    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}

impl Driver<'_> {
    /// Runs what is due, past failures too. `announce` hears of each task before its checks run.
    pub fn verify(&self, force: bool, announce: &dyn Fn(&str)) -> Result<Verification> {
        let mut checking = Checking::begin(self)?;
        checking.update(|run| {
            run.evidence.expire(|receipt| force || !receipt.passed());
            // Nobody ticks boxes for a run that no session owns.
            if run.owner.is_none() {
                run.tasks.iter_mut().for_each(|task| task.claimed = true);
            }
        })?;
        let specs: Vec<_> = checking.run.ordered().into_iter().map(|task| task.spec.clone()).collect();
        let checks = checking.check_tasks(&specs, announce)?;
        self.drop_changed_artifacts(&mut checking)?;
        conclude(&mut checking, self.caller.actor)?;

        let run = &checking.run;
        let unchecked =
            run.ordered().into_iter().filter(|task| task.spec.checks.is_empty() && task.requires(Gate::Checks));
        let without_checks: Vec<_> = unchecked.map(|task| task.spec.id.clone()).collect();
        Ok(Verification {
            name: run.name.clone(),
            passed: CheckResult::all_pass(&checks) && without_checks.is_empty(),
            state: run.state,
            reason: run.reason.clone(),
            proposals: run.proposals.iter().map(|proposal| proposal.describe()).collect(),
            summary: report::plain(run),
            checks,
            without_checks,
        })
    }

    /// Completes the run if nothing stands in its way. Runs the final checks once every task is claimed.
    pub fn try_to_complete(&self) -> Result<Run> {
        let run = self.slot.load()?;
        if run.state.is_open() && !run.tasks.is_empty() && run.ordered().iter().all(|task| task.claimed) {
            self.verify(false, &|_| ())?;
        }
        self.slot.load()
    }
}

impl Checking<'_> {
    /// Runs what is due for these tasks, past failures too, and returns every result.
    pub(super) fn check_tasks(&mut self, specs: &[Spec], announce: &dyn Fn(&str)) -> Result<Vec<CheckResult>> {
        // A check that rewrites a file makes earlier ones due again.
        let is_due = |checking: &Self, spec: &Spec| {
            spec.checks.iter().any(|command| match checking.standing(spec, command) {
                Standing::Due => {
                    !checking.has_run(command) || checking.run.evidence.latest(command).is_none_or(Receipt::passed)
                }
                Standing::Passed(_) | Standing::Failed(_) => false,
            })
        };
        while let Some(spec) = specs.iter().find(|spec| is_due(self, spec)) {
            announce(&spec.id);
            self.check_task(spec, false)?;
        }
        Ok(specs.iter().flat_map(|spec| self.results(spec)).collect())
    }
}

/// A session's run stays the session's to end, unless it is complete. A command's run ends with the command.
fn conclude(checking: &mut Checking, actor: Actor) -> Result<()> {
    let has_session = checking.run.owner.is_some();
    // The model's turn goes on, so this tree may not be the final one.
    if has_session && actor == Actor::Model && checking.run.state == State::Active {
        return Ok(());
    }
    let (state, reason) = match checking.run.next(&checking.tree) {
        Next::End(State::Complete, reason) => (State::Complete, reason),
        _ if has_session => return Ok(()),
        Next::End(state, reason) => (state, reason),
        Next::AskToAccept(tasks) => (State::NeedsDecision, super::wording::unproven(&tasks)),
        Next::Continue(obstacle) => (State::Blocked, obstacle.signature()),
        Next::Check { task, .. } => (State::Blocked, format!("task {} fails", task.spec.id)),
    };
    checking.end(state, reason)?;
    checking.update(|run| run.unannounced = has_session)
}
