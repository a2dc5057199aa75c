//! Merges one task at a time. The team's branch moves only when the task's checks pass on the merged tree.

use anyhow::Result;
use omo_host::locked;

use super::coordinator::Coordinator;
use crate::check::Outcome;
use crate::engine::{CheckResult, wording};
use crate::plan;
use crate::run::team::Stage;
use crate::run::{SetAside, Task};
use crate::text;
use crate::workspace::Workspace;

impl Coordinator<'_> {
    pub(super) fn merge(&self, id: &str) -> Result<()> {
        let _alone = locked(&self.merging);
        let (task, tip) = (self.slot.load()?.task(id)?.clone(), self.tip()?);
        let (branch, work) = (&task.job.branch, self.git.branch(&task.job.branch)?);
        let (merged, conflicts) = self.merged.merge(&tip, work.as_ref().unwrap_or(&tip))?;
        // Whoever takes the task next sees what the checks saw.
        let send_back = |why: &str| {
            self.git.move_branch(branch, work.as_deref(), Some(&merged))?;
            self.send_back(id, why)
        };
        let unresolved = [conflicts, self.still_marked(&task)?].concat();
        if !unresolved.is_empty() {
            let why = format!(
                "it conflicts with the team's work in {}:\nResolve each conflict so that both sides' purpose is kept. \
                 In the markers, HEAD is the team's side. A binary, deleted or renamed file has no markers and holds \
                 only one side: compare `git show {tip}:<path>`, the team's, with `git show {}:<path>`, this task's.",
                text::listed(&unresolved, 30),
                work.as_ref().unwrap_or(&tip)
            );
            self.driver().try_update(|run| run.task_mut(id).map(|task| task.job.conflicts = unresolved))?;
            return send_back(&why);
        }

        let advance = || {
            let tree = self.git.tree_of(&merged)?;
            if tree != self.git.tree_of(&tip)? {
                let commit = self.git.commit(&tree, &[&tip], &message(&task))?;
                self.git.move_branch(&self.team.branch, Some(&tip), Some(&commit))?;
            }
            Ok(())
        };
        let failure = self.driver().claim_if_it_passes(id, advance)?;
        if failure.is_some() {
            // Or what was built from refused work could pass a later check.
            self.merged.remove_output()?;
        }
        match failure {
            Some(failure) if failure.outcome == Outcome::Refused => self.refused(id, &failure),
            Some(failure) => send_back(&failed(&failure, "on the merged tree")),
            None => {
                self.say(&format!(
                    "task {id} is merged{}",
                    if task.spec.checks.is_empty() { ", unverified" } else { "" }
                ));
                self.driver().try_update(|run| {
                    let job = &mut run.task_mut(id)?.job;
                    (job.stage, job.feedback, job.conflicts) = (Stage::ToDo, String::new(), Vec::new());
                    Ok(())
                })?;
                work.map_or(Ok(()), |work| self.git.move_branch(branch, Some(&work), None))
            }
        }
    }

    /// A check can pass over a conflict that nobody resolved.
    fn still_marked(&self, task: &Task) -> Result<Vec<String>> {
        let tree = Workspace::open(self.merged.path())?;
        let is_marked = |path: &&String| {
            let text = tree.read_text(path, 16 * plan::MAX_BYTES).ok().flatten().unwrap_or_default();
            text.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        };
        Ok(task.job.conflicts.iter().filter(is_marked).cloned().collect())
    }

    /// No worker can mend that, so the work waits to be checked again.
    fn refused(&self, id: &str, failure: &CheckResult) -> Result<()> {
        let command = text::line(&failure.command, 200);
        let reason = format!("the sandbox refused `{command}` the network or a port. {}", wording::PRIVATE_LOOPBACK);
        self.say(&format!("task {id} is blocked: {reason}"));
        self.driver().try_update(|run| run.set_aside(id, SetAside { failed: false, reason })).map(drop)
    }
}

pub fn failed(check: &CheckResult, place: &str) -> String {
    let outcome = wording::outcome_of(check.outcome, check.exit_code);
    format!("`{}` fails {place} ({outcome}):\n{}", text::line(&check.command, 240), check.output.trim())
}

fn message(task: &Task) -> String {
    let checks: String =
        task.spec.checks.iter().map(|it| format!("\nVerified-with: {}", text::line(it, 200))).collect();
    format!("{}\n{checks}", text::line(&task.spec.title, 200)).trim_end().to_owned()
}
