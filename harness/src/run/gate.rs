//! The gate: given a run and a tree, what stands between them and `complete`.

use std::collections::HashSet;

use omo_settings::Caps;

use super::{EventKind, Fingerprints, Gate, Receipt, Review, Run, Standing, State, Task};
use crate::check::Outcome;
use crate::text;

pub enum Next<'a> {
    /// Run this, and ask again.
    Check {
        task: &'a Task,
        command: &'a str,
    },
    Continue(Obstacle<'a>),
    End(State, String),
    /// These tasks pass only checks that the model chose and that were never seen failing.
    AskToAccept(Vec<&'a Task>),
}

/// Something that the model can work on.
pub enum Obstacle<'a> {
    NoGoals,
    Failure {
        task: &'a Task,
        command: &'a str,
        receipt: &'a Receipt,
    },
    /// Claimed, with gates still to pass.
    Unproved(Vec<(&'a Task, Vec<Gate>)>),
    Open(&'a Task),
    Rejected(&'a Review),
    Unreviewed,
}

impl Obstacle<'_> {
    /// Equal for the same obstacle. Output is left out, since it carries times.
    pub fn signature(&self) -> String {
        match self {
            Self::NoGoals => "no goal is declared".to_owned(),
            Self::Failure { task, command, .. } => {
                format!("task {} fails `{}`", task.spec.id, text::line(command, 200))
            }
            Self::Unproved(tasks) => {
                let lacking = tasks
                    .iter()
                    .flat_map(|(task, gates)| gates.iter().map(|gate| format!("{gate} of task {}", task.spec.id)));
                format!("missing: {}", text::listed(lacking, 6))
            }
            Self::Open(task) => format!("task {} is open", task.spec.id),
            Self::Rejected(review) => format!("{} rejects the work", review.role),
            Self::Unreviewed => "the Oracle has not approved".to_owned(),
        }
    }
}

impl Run {
    /// Credits each claimed task whose checks all hold, and takes the credit from one whose check has failed.
    pub fn settle(&mut self, tree: &dyn Fingerprints) {
        let mut verified = Vec::new();
        for task in &mut self.tasks {
            let holds = |command: &String| {
                matches!(self.evidence.standing(command, &task.spec.inputs, tree), Standing::Passed(_))
            };
            if task.has_failed(&self.evidence) {
                task.checked = false;
            } else if task.claimed
                && !task.checked
                && !task.spec.checks.is_empty()
                && task.spec.checks.iter().all(holds)
            {
                task.checked = true;
                verified.push((task.spec.id.clone(), task.spec.title.clone()));
            }
        }
        verified.into_iter().for_each(|(id, title)| self.log(EventKind::TaskVerified, Some(&id), title));
    }

    /// In order, less those that are set aside or wait for one that is.
    pub fn workable(&self) -> Vec<&Task> {
        let (mut tasks, mut stuck) = (self.ordered(), HashSet::new());
        tasks.retain(|&task| {
            let is_stuck =
                task.set_aside.is_some() || (!task.claimed && task.spec.blocked_by.iter().any(|id| stuck.contains(id)));
            stuck.extend(is_stuck.then_some(&task.spec.id));
            !is_stuck
        });
        tasks
    }

    /// Expects a run that was settled on this tree.
    pub fn next(&self, tree: &dyn Fingerprints) -> Next<'_> {
        let tasks = self.ordered();
        if tasks.is_empty() {
            return Next::Continue(Obstacle::NoGoals);
        }
        let workable = self.workable();
        let claimed = || workable.iter().copied().filter(|task| task.claimed);

        if let Some(next) = claimed().filter(|task| !task.checked).find_map(|task| self.first_unmet_check(task, tree)) {
            return next;
        }
        let unproved: Vec<_> =
            claimed().map(|task| (task, task.lacks())).filter(|(_, gates)| !gates.is_empty()).collect();
        if !unproved.is_empty() {
            return Next::Continue(Obstacle::Unproved(unproved));
        }
        if let Some(open) = workable.iter().find(|task| !task.claimed) {
            return Next::Continue(Obstacle::Open(open));
        }
        if workable.len() < tasks.len() {
            let reasons = tasks
                .iter()
                .filter_map(|task| Some(format!("task {}: {}", task.spec.id, task.set_aside.as_ref()?.reason)));
            return Next::End(State::Blocked, text::listed(reasons, 5));
        }
        tasks
            .iter()
            .find_map(|task| self.first_unmet_check(task, tree))
            .unwrap_or_else(|| self.last_word(tasks, &tree.whole()))
    }

    fn first_unmet_check<'a>(&'a self, task: &'a Task, tree: &dyn Fingerprints) -> Option<Next<'a>> {
        task.spec.checks.iter().find_map(|command| match self.evidence.standing(command, &task.spec.inputs, tree) {
            Standing::Passed(_) => None,
            Standing::Due => Some(Next::Check { task, command }),
            Standing::Failed(receipt) => Some(Next::Continue(Obstacle::Failure { task, command, receipt })),
        })
    }

    /// Every check passes on this tree.
    fn last_word<'a>(&'a self, tasks: Vec<&'a Task>, tree: &str) -> Next<'a> {
        if tasks.iter().all(|task| task.spec.checks.is_empty()) {
            return Next::End(
                State::NeedsDecision,
                "no task has a check, so omo has verified nothing; add a `Verify:` line".to_owned(),
            );
        }
        let unproven: Vec<_> = tasks.into_iter().filter(|task| task.rests_on_the_models_word(&self.evidence)).collect();
        match self.rejection(tree) {
            _ if !unproven.is_empty() => Next::AskToAccept(unproven),
            Some(review) => Next::Continue(Obstacle::Rejected(review)),
            None if self.needs_oracle() && !self.oracle_approves(tree) => Next::Continue(Obstacle::Unreviewed),
            None => Next::End(State::Complete, "every check passed on the final tree".to_owned()),
        }
    }

    /// Counts a stop that met an obstacle. Returns the ending, if the run may not go on.
    pub fn count_stop(&mut self, obstacle: &str, tree: &str, limits: &Caps) -> Option<(State, String)> {
        let counters = &mut self.counters;
        let stop = format!("{tree} {obstacle}");
        counters.same_stops = if counters.last_stop == stop { counters.same_stops + 1 } else { 1 };
        counters.last_stop = stop;
        let cap = if self.ultrawork { limits.ultrawork_continuations } else { limits.continuations };
        if counters.same_stops >= limits.same_stops {
            Some((State::Stalled, format!("{} stops with nothing changed: {obstacle}", counters.same_stops)))
        } else if counters.continuations >= cap {
            Some((State::Capped, format!("{cap} continuations were used, and {obstacle}")))
        } else {
            counters.continuations += 1;
            None
        }
    }
}

impl Receipt {
    pub fn was_refused(&self) -> bool {
        self.ran.outcome == Outcome::Refused
    }
}
