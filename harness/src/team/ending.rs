//! When no worker has anything left to do: every check runs on the team's branch, and the gate decides.

use std::collections::HashSet;

use anyhow::Result;

use super::coordinator::Coordinator;
use super::{Outcome, briefs, merging};
use crate::run::gate::{Next, Obstacle};
use crate::run::team::{Role, Team};
use crate::run::{Fingerprints, ORACLE, Run, State};
use crate::text;

impl Coordinator<'_> {
    /// Ends the run, or sends back the tasks whose checks a later task broke.
    pub(super) fn conclude(&self) -> Result<()> {
        let (driver, tip) = (self.driver(), self.tip()?);
        self.merged.reset(&tip)?;
        let (checks, tree) = driver.check_all(|task| task.claimed)?;
        let mut commands = HashSet::new();
        let mut broken: Vec<_> = checks.iter().filter(|it| !it.passed() && commands.insert(&it.command)).collect();
        broken.dedup_by_key(|check| &check.task);
        // A mission's lines are steps in order, which may not bear repeating.
        if !broken.is_empty() && !self.team.is_mission() {
            let why = |check| merging::failed(check, "now that later tasks are merged");
            return broken.into_iter().try_for_each(|check| self.send_back(&check.task, &why(check)));
        }

        let mut run = self.slot.load()?;
        if run.is_all_merged() && matches!(run.next(&tree), Next::Continue(Obstacle::Unreviewed)) {
            let reviewer = [Role::Verifier, Role::Executor].iter().flat_map(|role| self.team.names(*role)).next();
            let reviewer = reviewer.unwrap_or_default();
            self.say(&format!("{reviewer} reviews the whole"));
            if let Outcome::Answered(findings) =
                self.look_at(&reviewer, None, &tip, &briefs::final_review(&run, &self.team))?
            {
                run = driver.update(|run| run.record_review(ORACLE, &findings, tree.whole(), u32::MAX))?.1;
            }
        }
        if (self.is_stopped)() {
            return Ok(());
        }
        let (state, reason) = ending(&run, run.as_team().unwrap_or(&self.team), &tree);
        driver.end_after_checks(state, reason)
    }
}

fn ending(run: &Run, team: &Team, tree: &dyn Fingerprints) -> (State, String) {
    if !run.is_all_merged() {
        let aside =
            run.tasks.iter().filter_map(|it| Some(format!("task {}: {}", it.spec.id, it.set_aside.as_ref()?.reason)));
        return match team.terms.token_budget.filter(|_| team.is_over_budget()) {
            Some(budget) => (State::Capped, format!("the budget of {budget} tokens is spent; raise --budget to go on")),
            None => (State::Blocked, aside.take(5).collect::<Vec<_>>().join("\n")),
        };
    }
    match run.next(tree) {
        Next::End(state, reason) => (state, reason),
        Next::Continue(Obstacle::Unproved(tasks)) => {
            let lacking = tasks.iter().map(|(task, gates)| {
                format!("{} (no {})", task.spec.id, text::listed(gates.iter().map(ToString::to_string), 5))
            });
            let remedy = if team.is_mission() {
                format!(
                    "Give each a Verify command, or vouch for it: omo mission mark {} --task N --status done",
                    run.name
                )
            } else {
                "Give each what it lacks, and resume".to_owned()
            };
            (State::NeedsDecision, format!("all is merged, but unverified: {}\n{remedy}", text::listed(lacking, 10)))
        }
        Next::AskToAccept(tasks) => {
            let ids = text::listed(tasks.iter().map(|task| &task.spec.id), 20);
            let why = "the planner chose their checks, and they were never seen failing. Resuming accepts them";
            (State::NeedsDecision, format!("tasks {ids} are unverified: {why}"))
        }
        Next::Continue(Obstacle::Rejected(review)) => {
            (State::NeedsDecision, format!("the last review rejects the work: {}", review.findings))
        }
        Next::Continue(obstacle) => (State::Blocked, obstacle.signature()),
        Next::Check { task, .. } => (State::Blocked, format!("task {} fails", task.spec.id)),
    }
}
