//! What the user does to a team: start, resume, mark and shut down.

use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use omo_host::digest;
use omo_host::lock::Lock;

use super::git::Git;
use super::worktree::{self, Worktree};
use super::{briefs, planning};
use crate::engine::{Caller, Driver, Slot};
use crate::run::team::{Member, Stage, Team, Terms, Work};
use crate::run::{Actor, Attestation, EventKind, Gate, Run, SetAside, Source, State};
use crate::text;
use crate::workspace::{Workspace, repository_root};

pub(super) const COORDINATOR_LOCK: &str = "coordinator.lock";
pub(super) const MERGED: &str = "merged";
const MAX_REQUEST: usize = 256 * 1024;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Blocked,
    NeedsHumanReview,
    /// The user's word, which is shown as attested.
    Done,
    Pending,
}

impl<'a> Caller<'a> {
    /// Starts a team on `work`, or resumes the one that left it unfinished.
    pub fn start_team(&self, work: Work, changes: Changes) -> Result<Held<'a>> {
        self.ensure_user()?;
        let workspace = Workspace::around(self.cwd)?.root().to_owned();
        let git = open_repository(&workspace)?;
        let base = git.resolve("HEAD")?.context("a team starts from a commit, and this repository has none yet")?;
        git.run(&["var", "GIT_COMMITTER_IDENT"])
            .context("a team commits its work; set git's user.name and user.email")?;

        let _deciding = self.store().lock()?;
        let is_unfinished = |run: &Run| {
            let is_same = |team: &Team| match (&team.work, &work) {
                (Work::Mission { file, .. }, Work::Mission { file: wanted, .. }) => file == wanted,
                (earlier, wanted) => earlier == wanted,
            };
            run.state.is_open() && !run.is_all_merged() && run.as_team().is_some_and(is_same)
        };
        if let Some((slot, run)) = self.store().runs().find(|(_, run)| is_unfinished(run)) {
            let mut held = self.hold(slot)?.resume(changes)?;
            held.notes.insert(0, format!("resuming {0}; to start afresh, first run: omo cancel {0}", run.name));
            return Ok(held);
        }

        let name = free_name(&git, &work)?;
        let project = digest::of_bytes(git.folder.as_os_str().as_encoded_bytes());
        fs_err::create_dir_all(self.layout.teams())?;
        let home = dunce::canonicalize(self.layout.teams())?.join(format!("{name}-{}", &project[..8]));
        let folder = home.join(MERGED).join(workspace.strip_prefix(&git.folder)?);
        let members = Team::members(if matches!(work, Work::Mission { .. }) { 1 } else { 3 }, 0);
        let mut team =
            Team { work, branch: format!("omo/{name}"), base, home, members, terms: Terms::default(), tokens: 0 };
        changes.apply(&mut team);
        let mut run = Run::new(&name, workspace, Source::Team(Box::new(team.clone())), Timestamp::now());
        run.folder = folder.components().collect();
        if !matches!(team.work, Work::Request { .. }) {
            planning::read_tasks(&mut run, &git, Actor::User)?;
        }
        let notes = uncommitted_work(&git, &team)?.into_iter().collect();
        git.move_branch(&team.branch, None, Some(&team.base))?;
        let held = self.hold(self.store().create(&run)?)?;
        held.driver.update(|run| run.log(EventKind::RunStarted, None, format!("{} tasks", run.tasks.len())))?;
        Ok(Held { notes, ..held })
    }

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

    fn ensure_user(&self) -> Result<()> {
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
    fn apply(self, team: &mut Team) {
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

const MARKED: &str = "marked ";

fn mark(run: &mut Run, id: &str, status: Mark, reason: &str) -> Result<()> {
    let id = id.parse::<u32>().map_or_else(|_| id.to_owned(), |number| format!("task-{number:03}"));
    let note = format!("{MARKED}{status} by the user{}{reason}", if reason.is_empty() { "" } else { ": " });
    let task = run.task_mut(&id)?;
    ensure!(
        status != Mark::Done || task.spec.checks.is_empty(),
        "{id} has a check, and only that closes it; mend the work or the check, and resume"
    );
    task.reopen();
    (task.claimed, task.set_aside, task.job.stage) = (status == Mark::Done, None, Stage::ToDo);
    task.spec.manual_qa = status == Mark::Done;
    match status {
        Mark::Blocked | Mark::NeedsHumanReview => run.set_aside(&id, SetAside { failed: false, reason: note })?,
        Mark::Done => {
            let attestation = Attestation { note, artifact: None, tree: String::new(), at: Timestamp::now() };
            task.attestations.insert(Gate::ManualQa, attestation);
            run.log(EventKind::Attested, Some(&id), "by the user");
        }
        Mark::Pending => run.log(EventKind::TaskReopened, Some(&id), note),
    }
    if run.state == State::Complete && status != Mark::Done {
        run.end(State::Paused, format!("{id} was marked {status}"));
    }
    Ok(())
}

/// Puts a worktree's files on a task's branch.
pub(super) fn save(git: &Git, worktree: &Worktree, branch: &str, message: &str) -> Result<()> {
    git.move_branch(branch, git.branch(branch)?.as_deref(), Some(&worktree.commit(message)?))
}

fn open_repository(folder: &Path) -> Result<Git> {
    Git::open(repository_root(folder).context("a team works in git worktrees; run `git init` here, and commit")?)
}

fn free_name(git: &Git, work: &Work) -> Result<String> {
    let words = match work {
        Work::Plan { file } | Work::Mission { file, .. } => file.file_stem().unwrap_or_default().to_string_lossy(),
        Work::Request { text } => {
            ensure!(
                text.len() <= MAX_REQUEST,
                "the task is over {} KB; put it in a file and name that",
                MAX_REQUEST >> 10
            );
            text.into()
        }
    };
    let stem = Some(text::slug(&words, 32)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "team".to_owned());
    let mut name = stem.clone();
    for number in 2.. {
        let taken = [format!("refs/heads/omo/{name}"), format!("refs/heads/omo-tasks/{name}")];
        if git.run(&["for-each-ref", &taken[0], &taken[1]])?.is_empty() {
            break;
        }
        name = format!("{stem}-{number}");
    }
    Ok(name)
}

fn uncommitted_work(git: &Git, team: &Team) -> Result<Option<String>> {
    let changes = worktree::Changes::of(git)?;
    let mut names = [changes.modified, changes.untracked].concat();
    names.retain(|name| !name.starts_with(".omo") && git.folder.join(name) != team.file());
    let note =
        || format!("the team starts from your last commit, without your changes to: {}", text::listed(&names, 5));
    Ok((!names.is_empty()).then(note))
}
