//! What the user does to a team that exists: find, resume, mark and shut down.

use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use omo_host::lock::Lock;

use super::git::Git;
use super::mark::{MARKED, Mark, mark};
use super::worktree::Worktree;
use super::{briefs, planning};
use crate::engine::{Caller, Driver, Slot};
use crate::run::team::{Member, Stage, Team, Work};
use crate::run::{Actor, Run, SetAside, Source};
use crate::text;
use crate::workspace::repository_root;

pub(super) const COORDINATOR_LOCK: &str = "coordinator.lock";
pub(super) const MERGED: &str = "merged";

/// A team's run that no other process is working on.
pub struct Held<'a> {
    pub driver: Driver<'a>,
    pub(super) git: Git,
    /// For the user.
    pub notes: Vec<String>,
    _alone: Lock,
}

/// What the user asks for anew. The rest stays as it was, or at its default.
#[derive(Default)]
pub struct Changes {
    pub members: Option<Vec<Member>>,
    pub attempts: Option<u32>,
    pub worker_minutes: Option<u32>,
    pub token_budget: Option<u64>,
    pub setup: Option<String>,
    pub codex_arguments: Vec<String>,
    pub continue_on_error: bool,
}

impl<'a> Caller<'a> {
    /// The newest team or mission with that name or file.
    pub fn find_team(&self, wanted: Option<&str>, is_mission: bool) -> Result<(Slot, Run)> {
        let file = wanted.and_then(|wanted| dunce::canonicalize(self.cwd.join(wanted)).ok());
        let runs: Vec<_> = self.store().runs().filter(|(_, run)| run.as_team().is_some()).collect();
        let is_wanted = |run: &Run, team: &Team| match wanted {
            Some(name) => run.name.eq_ignore_ascii_case(name) || file == Some(team.file()),
            None => team.is_mission() == is_mission,
        };
        let found = runs.iter().find(|(_, run)| run.as_team().is_some_and(|team| is_wanted(run, team)));
        found.cloned().with_context(|| {
            let (kind, known) = (if is_mission { "mission" } else { "team" }, runs.iter().map(|(_, run)| &run.name));
            let named = wanted.map(|name| format!(" `{}`", text::line(name, 200))).unwrap_or_default();
            format!("no {kind}{named} has run here; the teams and missions here are: {}", text::listed(known, 10))
        })
    }

    pub fn hold(&self, slot: Slot) -> Result<Held<'a>> {
        self.ensure_user()?;
        // A look at its status takes the lock for a moment.
        for _ in 0..20 {
            if let Some(alone) = Lock::try_exclusive(&slot.file(COORDINATOR_LOCK))? {
                return self.take_over(slot, alone);
            }
            thread::sleep(Duration::from_millis(10));
        }
        bail!(
            "{0} is at work in another terminal; watch it with `omo hud`, or run: omo team shutdown {0}",
            slot.load()?.name
        )
    }

    /// Stops the workers, keeps their work on branches and removes the worktrees.
    pub fn shut_down_team(&self, slot: Slot) -> Result<Held<'a>> {
        self.ensure_user()?;
        self.drive(slot.clone()).pause("shut down")?;
        let alone = slot.lock(COORDINATOR_LOCK)?;
        let mut held = self.take_over(slot, alone)?;
        held.notes = held.remove_worktrees()?;
        Ok(held)
    }

    /// Commits what a killed coordinator's workers left.
    fn take_over(&self, slot: Slot, alone: Lock) -> Result<Held<'a>> {
        let run = slot.load()?;
        let held =
            Held { driver: self.drive(slot), git: open_repository(&run.workspace)?, notes: Vec::new(), _alone: alone };
        for (holds, worktree) in held.worktrees()? {
            worktree.remove_stale_lock()?;
            if let Some(branch) = holds {
                save(&held.git, &worktree, &branch, "Keep interrupted work")?;
            }
        }
        held.driver.update(|run| {
            let members = run.as_team_mut().into_iter().flat_map(|team| &mut team.members);
            members.for_each(|member| (member.activity, member.holds) = (None, None));
        })?;
        Ok(held)
    }

    pub(super) fn ensure_user(&self) -> Result<()> {
        ensure!(
            self.actor == Actor::User,
            "only the user runs a team, from their own terminal; in Codex use $teammode"
        );
        Ok(())
    }
}

impl Held<'_> {
    /// Takes in the file's edits, accepts its checks, and gives failed tasks new attempts.
    pub fn resume(self, changes: Changes) -> Result<Self> {
        let run = self.driver.slot.load()?;
        ensure!(run.state.is_open(), "{} is {}; start a new one", run.name, run.state);
        self.reopen(changes, |_| Ok(()))
    }

    /// Like `resume`, and one task is done again.
    pub fn rerun(self, id: &str, changes: Changes) -> Result<Self> {
        self.reopen(changes, |run| mark(run, id, Mark::Pending, ""))
    }

    pub fn mark(&self, id: &str, status: Mark, reason: &str) -> Result<Run> {
        Ok(self.driver.try_update(|run| mark(run, id, status, reason))?.1)
    }

    pub fn team(&self) -> Result<Team> {
        self.driver.slot.load()?.as_team().cloned().context("this run is no team's")
    }

    fn reopen(mut self, changes: Changes, also: impl FnOnce(&mut Run) -> Result<()>) -> Result<Self> {
        let mut run = self.driver.slot.load()?;
        also(&mut run)?;
        let mut team = self.team()?;
        // A file that is gone leaves the tasks as they were.
        if team.file().exists() {
            planning::read_tasks(&mut run, &self.git, Actor::User)?;
        }
        let marked = |aside: &SetAside| team.is_mission() && aside.reason.starts_with(MARKED);
        let marks: Vec<_> = run.tasks.iter().map(|task| task.set_aside.clone().filter(marked)).collect();
        run.resume();
        for (task, mark) in run.tasks.iter_mut().zip(marks) {
            task.accept();
            (task.set_aside, task.job.failures) = (mark, 0);
            if task.claimed && task.lacks().iter().any(|gate| briefs::QA_GATES.contains(gate)) {
                (task.claimed, task.job.stage) = (false, Stage::ToDo);
            }
        }
        // A set-up command runs only in a new worktree.
        if changes.setup.is_some() && changes.setup != team.terms.setup {
            self.notes = self.remove_worktrees()?;
        }
        changes.apply(&mut team);
        run.source = Source::Team(Box::new(team));
        self.driver.update(|stored| *stored = run)?;
        Ok(self)
    }

    /// Returns a line for each that was kept.
    pub(super) fn remove_worktrees(&self) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        for (holds, worktree) in self.worktrees()? {
            let path = worktree.path().display().to_string();
            if holds.is_some() || !worktree.remove(&self.git)? {
                kept.push(format!("{path} is kept: it holds work that is in no commit"));
            }
        }
        // It stays if it holds a planner's plan.
        let _ = fs_err::remove_dir(self.team()?.home);
        Ok(kept)
    }

    /// Each with the branch that its uncommitted work belongs on.
    fn worktrees(&self) -> Result<Vec<(Option<String>, Worktree)>> {
        let (team, mut found) = (self.team()?, Vec::new());
        for path in omo_host::files::children(&team.home).into_iter().filter(|path| path.is_dir()) {
            let holds = team.members.iter().find(|it| path.ends_with(&it.name)).and_then(|it| it.holds.clone());
            found.extend(Worktree::open(&self.git, &path)?.map(|worktree| (holds, worktree)));
        }
        Ok(found)
    }
}

impl Changes {
    pub(super) fn apply(self, team: &mut Team) {
        let terms = &mut team.terms;
        terms.attempts = self.attempts.unwrap_or(terms.attempts);
        terms.worker_minutes = self.worker_minutes.unwrap_or(terms.worker_minutes);
        terms.token_budget = self.token_budget.or(terms.token_budget);
        terms.setup = self.setup.or(terms.setup.take());
        if !self.codex_arguments.is_empty() {
            terms.codex_arguments = self.codex_arguments;
        }
        if let Some(members) = self.members {
            team.members = members;
        }
        if let Work::Mission { continues_on_error, .. } = &mut team.work {
            *continues_on_error |= self.continue_on_error;
        }
    }
}

/// Puts a worktree's files on a task's branch.
pub(super) fn save(git: &Git, worktree: &Worktree, branch: &str, message: &str) -> Result<()> {
    git.move_branch(branch, git.branch(branch)?.as_deref(), Some(&worktree.commit(message)?))
}

pub(super) fn open_repository(folder: &Path) -> Result<Git> {
    Git::open(repository_root(folder).context("a team works in git worktrees; run `git init` here, and commit")?)
}
