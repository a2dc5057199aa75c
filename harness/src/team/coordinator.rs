//! Keeps each executor supplied with a task, until none is left or the team is stopped.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use omo_host::Layout;
use omo_host::locked;
use omo_settings::Settings;

use super::Agency;
use super::commands::{Held, MERGED};
use super::git::Git;
use super::shifts::Backoff;
use super::worktree::Worktree;
use super::yard::Yard;
use crate::check::Shell;
use crate::engine::{Caller, Driver, Interrupted, Slot, Watched};
use crate::run::team::{Activity, Call, Doing, Role, Team, Work};
use crate::run::{Actor, Run, State};
use crate::text;

pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub struct Surroundings<'a> {
    pub agency: &'a dyn Agency,
    pub interrupted: &'a (dyn Fn() -> bool + Sync),
    /// Hears one line for each thing that happens.
    pub say: &'a (dyn Fn(&str) + Sync),
}

pub(super) struct Coordinator<'a> {
    /// As it was at the start.
    pub team: Team,
    pub git: &'a Git,
    /// Where work is merged and checked, by whoever holds `merging`.
    pub merged: Worktree,
    pub merging: Mutex<()>,
    pub free_verifiers: Mutex<Vec<String>>,
    pub backoff: Mutex<Backoff>,
    pub agency: &'a dyn Agency,
    pub slot: &'a Slot,
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
    watched: &'a Watched<'a>,
    yard: Yard<'a>,
    sandbox: Box<dyn Shell>,
    /// The folder of the work, relative to a worktree.
    inside: PathBuf,
    handing_out: Mutex<()>,
    task_ended: Condvar,
    layout: &'a Layout,
    settings: &'a Settings,
    say: &'a (dyn Fn(&str) + Sync),
}

impl Held<'_> {
    /// Works until the run ends, and returns it as it ended.
    pub fn coordinate(&self, around: &Surroundings) -> Result<Run> {
        let (watched, stopped) = (self.driver.slot.watch(), AtomicBool::new(false));
        let is_stopped = || stopped.load(Ordering::Relaxed) || (around.interrupted)();
        let worked = thread::scope(|scope| {
            // Another process ends the run to stop the team.
            let watcher = scope.spawn(|| {
                while !is_stopped() && watched.load().is_ok_and(|run| run.state == State::Active) {
                    thread::park_timeout(2 * LOOK_AGAIN);
                }
                stopped.store(true, Ordering::Relaxed);
            });
            let worked =
                Coordinator::new(self, &watched, around, &is_stopped).and_then(|coordinator| coordinator.work());
            stopped.store(true, Ordering::Relaxed);
            watcher.thread().unpark();
            worked
        });
        let ((), run) = self.driver.update(|run| {
            run.as_team_mut().into_iter().flat_map(|team| &mut team.members).for_each(|member| member.activity = None);
            match worked {
                _ if run.state != State::Active => {}
                Err(error) if !error.is::<Interrupted>() => run.end(State::Blocked, format!("{error:#}")),
                _ => run.end(State::Paused, "interrupted"),
            }
        })?;
        if run.is_all_merged() || run.state == State::Cancelled {
            self.remove_worktrees()?.iter().for_each(|kept| (around.say)(kept));
        }
        Ok(run)
    }
}

impl<'a> Coordinator<'a> {
    fn new(
        held: &'a Held,
        watched: &'a Watched,
        around: &Surroundings<'a>,
        is_stopped: &'a (dyn Fn() -> bool + Sync),
    ) -> Result<Self> {
        let (team, run, caller) = (held.team()?, held.driver.slot.load()?, held.driver.caller);
        let inside = run.folder.strip_prefix(team.home.join(MERGED))?.to_owned();
        let yard =
            Yard { git: &held.git, team: team.clone(), terminal: caller.shell, is_stopped, adding: Mutex::default() };
        let merged = yard.worktree(MERGED)?;
        fs_err::create_dir_all(&run.folder)?;
        let sandbox = around.agency.sandbox(&run.folder)?;
        ensure!(
            sandbox.can_write(&run.folder)?,
            "Codex's sandbox is read-only for this project, so workers could do nothing. Trust the project in Codex, or \
             add to the command: -- --sandbox workspace-write"
        );
        Ok(Self {
            free_verifiers: Mutex::new(team.names(Role::Verifier)),
            team,
            git: &held.git,
            merged,
            merging: Mutex::default(),
            backoff: Mutex::default(),
            agency: around.agency,
            slot: &held.driver.slot,
            is_stopped,
            watched,
            yard,
            sandbox,
            inside,
            handing_out: Mutex::default(),
            task_ended: Condvar::new(),
            layout: caller.layout,
            settings: caller.settings,
            say: around.say,
        })
    }

    fn work(&self) -> Result<()> {
        if let Work::Request { text } = &self.team.work
            && self.slot.load()?.tasks.is_empty()
        {
            self.plan(text)?;
        }
        // The last look at the whole may send a task back.
        while self.goes_on()? {
            thread::scope(|scope| {
                let executors = self.team.names(Role::Executor).into_iter();
                let threads: Vec<_> = executors.map(|name| scope.spawn(move || self.keep_busy(&name))).collect();
                threads.into_iter().try_for_each(|it| it.join().unwrap_or_else(|_| Err(anyhow!("a bug in omo"))))
            })?;
            if self.goes_on()? {
                self.conclude()?;
            }
        }
        Ok(())
    }

    fn goes_on(&self) -> Result<bool> {
        Ok(!(self.is_stopped)() && self.slot.load()?.state == State::Active)
    }

    fn keep_busy(&self, executor: &str) -> Result<()> {
        while let Some(task) = self.next_task(executor)? {
            match self.carry(executor, &task) {
                Err(error) if !error.is::<Interrupted>() => self.halt(State::Blocked, &format!("{error:#}"))?,
                _ => {}
            }
            self.rest(executor)?;
            self.task_ended.notify_all();
        }
        Ok(())
    }

    fn next_task(&self, executor: &str) -> Result<Option<String>> {
        let mut alone = locked(&self.handing_out);
        loop {
            let run = self.watched.load()?;
            match run.call() {
                _ if (self.is_stopped)() || run.state != State::Active => return Ok(None),
                Call::Leave => return Ok(None),
                Call::Wait => {
                    let woken = self.task_ended.wait_timeout(alone, 5 * LOOK_AGAIN);
                    alone = woken.unwrap_or_else(PoisonError::into_inner).0;
                }
                Call::Take(task) => {
                    self.report(executor, Some(&task.spec.id), Doing::Preparing, None)?;
                    return Ok(Some(task.spec.id.clone()));
                }
            }
        }
    }

    /// With the workers' sandbox as its shell.
    pub fn driver(&self) -> Driver<'_> {
        let caller = Caller {
            layout: self.layout,
            cwd: self.merged.path(),
            shell: self.sandbox.as_ref(),
            actor: Actor::Model,
            cancelled: self.is_stopped,
            settings: self.settings,
        };
        caller.drive(self.slot.clone())
    }

    pub fn worktree(&self, member: &str) -> Result<Worktree> {
        self.yard.worktree(member)
    }

    pub fn folder(&self, worktree: &Worktree) -> PathBuf {
        worktree.path().join(&self.inside).components().collect()
    }

    pub fn tip(&self) -> Result<String> {
        let Team { branch, base, .. } = &self.team;
        self.git.branch(branch)?.with_context(|| format!("the branch {branch} is gone; it began at {base}"))
    }

    pub fn say(&self, line: &str) {
        (self.say)(&text::line(line, 400));
    }

    pub fn report(&self, member: &str, task: Option<&str>, doing: Doing, process: Option<u32>) -> Result<()> {
        let activity = Activity { task: task.map(str::to_owned), doing, since: Timestamp::now(), process };
        self.driver().update(|run| run.member_mut(member).map(|member| member.activity = Some(activity))).map(drop)
    }

    pub fn rest(&self, member: &str) -> Result<()> {
        self.driver().update(|run| run.member_mut(member).map(|member| member.activity = None)).map(drop)
    }

    /// Ends the run, unless it has ended. Every worker then stops.
    pub fn halt(&self, state: State, reason: &str) -> Result<()> {
        self.driver().update(|run| (run.state == State::Active).then(|| run.end(state, reason))).map(drop)
    }
}
