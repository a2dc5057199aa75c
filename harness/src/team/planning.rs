//! Where a team's tasks come from: a plan, a mission file or a planner.

use anyhow::{Context, Result, bail};
use omo_host::files;

use super::coordinator::Coordinator;
use super::git::Git;
use super::{Outcome, briefs, mission};
use crate::engine::read_plan;
use crate::plan;
use crate::run::team::{Doing, Role, Stage};
use crate::run::{Actor, Run};

/// Brings the run in line with its file.
pub fn read_tasks(run: &mut Run, git: &Git, author: Actor) -> Result<()> {
    let team = run.as_team().context("this run is no team's")?;
    let file = team.file();
    let items: Vec<_> = if team.is_mission() {
        let mut specs = mission::read(&file)?;
        for spec in specs.iter_mut().filter(|spec| spec.checks.is_empty()) {
            // The user's own mark stays.
            spec.manual_qa = run.tasks.iter().any(|task| task.spec.manual_qa && task.spec.title == spec.title);
        }
        specs.into_iter().map(|spec| (spec, false)).collect()
    } else {
        let (folder, name) = file.parent().zip(file.file_name()).context("a plan is a file")?;
        read_plan(folder, &name.to_string_lossy())?.items.into_iter().map(|item| (item.spec, item.ticked)).collect()
    };
    // Another task in the same place, or with the same check, must inherit neither its work nor its being done.
    run.tasks.retain(|task| items.iter().any(|(spec, _)| spec.title == task.spec.title));
    // Here a task is claimed by being merged, so a tick only has its checks tried before any worker is.
    run.reconcile(items.iter().map(|(spec, _)| (spec.clone(), false)).collect(), author);
    for (task, (_, ticked)) in run.tasks.iter_mut().zip(items) {
        if ticked && task.job.is_unused() {
            (task.job.stage, task.reread) = (Stage::ToMerge, true);
        }
    }
    let existing = git.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/omo-tasks"])?;
    run.name_branches(&existing.lines().collect::<Vec<_>>());
    Ok(())
}

impl Coordinator<'_> {
    /// Has a worker turn the request into tasks, unless the team is stopped first.
    pub(super) fn plan(&self, request: &str) -> Result<()> {
        let (planner, mut faults) = (&self.team.names(Role::Executor)[0], String::new());
        let worktree = self.worktree(planner)?;
        for _ in 0..self.team.terms.attempts {
            self.say(&format!("{planner} is planning"));
            worktree.reset(&self.tip()?)?;
            let prompt = briefs::plan(request, &self.team, &faults);
            faults = match self.shift(planner, None, Doing::Planning, &worktree, &prompt)? {
                Outcome::Answered(answer) => match usable(&answer) {
                    Ok(plan) => return self.adopt(planner, plan),
                    Err(faults) => faults,
                },
                Outcome::Failed(why) => why,
                _ => return Ok(()),
            };
        }
        bail!("the planner gave no plan that can be run: {faults}")
    }

    fn adopt(&self, planner: &str, plan: &str) -> Result<()> {
        files::write_atomic(&self.team.file(), plan)?;
        self.driver().try_update(|run| read_tasks(run, self.git, Actor::Model))?;
        self.rest(planner)?;
        self.say(&format!("the plan is {}", self.team.file().display()));
        // The planner chose these checks, so they count only once they are seen failing.
        self.merged.reset(&self.tip()?)?;
        self.driver().check_all(|_| true).map(drop)
    }
}

fn usable(answer: &str) -> Result<&str, String> {
    let fenced = answer.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    let text = fenced.unwrap_or(answer);
    let faults: Vec<_> = plan::parse(text).faults.iter().take(10).map(ToString::to_string).collect();
    if faults.is_empty() { Ok(text) } else { Err(faults.join("\n")) }
}
