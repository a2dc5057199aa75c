//! Arming a run, or taking an open one up again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use omo_host::process::shell_word;

use super::{Caller, Driver, Store, accept, read_plan, sync, wording};
use crate::run::{Actor, EventKind, Loop, Run, Source, State, Strategy};
use crate::workspace::Workspace;
use crate::{plan, text, views};

const MAX_BRIEF: usize = 256 * 1024;

pub struct Started<'a> {
    pub driver: Driver<'a>,
    pub run: Run,
    pub resumed: bool,
    /// For the user: what they accepted by starting, and the plan's lesser faults.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopRequest {
    pub brief: String,
    pub promise: Option<String>,
    pub strategy: Strategy,
    pub needs_oracle: bool,
}

impl LoopRequest {
    pub fn new(brief: impl Into<String>) -> Self {
        Self { brief: brief.into(), promise: None, strategy: Strategy::Continue, needs_oracle: true }
    }
}

impl<'a> Caller<'a> {
    /// `$start-work`: arms the plan as it stands, or resumes its open run.
    pub fn start_plan(&self, session: &str, name: &str, worktree: Option<&Path>) -> Result<Started<'a>> {
        let workspace = Workspace::around(self.cwd)?;
        self.ensure_writable(workspace.root())?;
        let worktree = worktree.map(|path| self.open_worktree(path)).transpose()?;
        let path = match self.choose_plan(&workspace, session, name) {
            Ok(path) => path,
            Err(error) => worktree.as_ref().and_then(|worktree| plan::find(worktree, name).ok()).ok_or(error)?,
        };

        let _deciding = self.store().lock()?;
        let is_this_plan = |run: &Run| {
            run.workspace == workspace.root()
                && matches!(&run.source, Source::Plan { path: armed, .. } if *armed == path)
        };
        let latest = self.store().runs().find(|(_, run)| is_this_plan(run));
        let open = latest.filter(|(_, run)| run.state.is_open());
        let folder = match (&worktree, &open) {
            (Some(worktree), _) => worktree.root().to_owned(),
            (None, Some((_, run))) => self.open_worktree(&run.folder)?.root().to_owned(),
            (None, None) => workspace.root().to_owned(),
        };
        // The worktree's copy is the one that the work edits.
        let root = if folder.join(&path).is_file() { folder.clone() } else { workspace.root().to_owned() };
        let faults = read_plan(&root, &path)?.faults;
        let source = Source::Plan { root, path: path.clone() };

        let mut started = match open {
            Some((slot, _)) => {
                ensure!(
                    self.actor == Actor::User,
                    "{path} already has a run, which only the user resumes, with $start-work"
                );
                let driver = self.drive(slot);
                driver.update(|run| (run.folder, run.source) = (folder, source))?;
                driver.resume_for(session)?
            }
            None => {
                let mut run = Run::new(plan_name(&path), workspace.root().to_owned(), source, Timestamp::now());
                (run.folder, run.owner) = (folder, Some(session.to_owned()));
                sync(&mut run, self.actor);
                self.create(run)?
            }
        };
        started.notes.extend(faults.iter().take(5).map(|fault| format!("{path}, {fault}")));
        Ok(started)
    }

    fn choose_plan(&self, workspace: &Workspace, session: &str, name: &str) -> Result<String> {
        let found = plan::find(workspace, name);
        match name.split_whitespace().next() {
            // Words after the name are for the model.
            Some(first_word) => found.or_else(|error| {
                plan::find(workspace, first_word).ok().filter(|path| path.contains(first_word)).ok_or(error)
            }),
            None => found.or_else(|error| views::plan_in_progress(workspace, session).ok_or(error)),
        }
    }

    /// The run that `omo verify` adds its receipts to: the plan's open one, or a new one that no session owns.
    pub fn run_to_verify(&self, name: &str) -> Result<Driver<'a>> {
        let workspace = Workspace::around(self.cwd)?;
        let given = dunce::canonicalize(self.cwd.join(name)).ok().filter(|path| path.is_file());
        let file = match given.map_or_else(|| plan::find(&workspace, name).map(|path| workspace.root().join(path)), Ok)
        {
            Ok(file) => file,
            Err(error) => {
                let driver = self.find_run(Some(name).filter(|name| !name.is_empty())).map_err(|_| error)?;
                let run = driver.slot.load()?;
                ensure!(run.as_team().is_none(), "{} is a team's; {}", run.name, wording::resume_team(&run));
                return Ok(driver);
            }
        };
        let (root, path) = match workspace.relative(&file) {
            Some(path) => (workspace.root().to_owned(), path),
            None => (
                file.parent().unwrap_or(&file).to_owned(),
                file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            ),
        };

        let _deciding = self.store().lock()?;
        let is_this_plan = |run: &Run| {
            run.plan_file().is_some_and(|armed| armed == file)
                || (run.workspace == root && matches!(&run.source, Source::Plan { path: armed, .. } if *armed == path))
        };
        let latest = self.store().runs().find(|(_, run)| is_this_plan(run));
        if let Some((slot, _)) = latest.as_ref().filter(|(_, run)| run.state.is_open() && run.owner.is_some()) {
            return Ok(self.drive(slot.clone()));
        }
        read_plan(&root, &path)?;
        let mut run = Run::new(
            plan_name(&path),
            workspace.root().to_owned(),
            Source::Plan { root, path: path.clone() },
            Timestamp::now(),
        );
        if let Some((slot, earlier)) = latest.filter(|(_, earlier)| earlier.folder == run.folder) {
            (run.tasks, run.evidence, run.reviews) = (earlier.tasks, earlier.evidence, earlier.reviews);
            // Only the latest such verification of a plan is worth keeping.
            if earlier.owner.is_none() {
                slot.remove()?;
            }
        }
        // Typed by the model, the command vouches for nothing.
        sync(&mut run, self.actor);
        if self.actor == Actor::User {
            accept(&mut run)?;
        }
        Ok(self.create(run)?.driver)
    }

    /// `$ulw-loop "task"`: arms a run whose goals are yet to be declared.
    pub fn start_loop(&self, session: Option<&str>, request: LoopRequest) -> Result<Started<'a>> {
        ensure!(
            request.brief.len() <= MAX_BRIEF,
            "the task is longer than {} KB; put it in a file and name that",
            MAX_BRIEF / 1024
        );
        let name =
            Some(text::slug(&request.brief, 40)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "loop".to_owned());
        let view = views::loop_view(session);
        let LoopRequest { brief, promise, strategy, needs_oracle } = request;
        let needs_oracle = needs_oracle && self.settings.loop_review;
        let source = Source::Loop(Loop { brief, promise, strategy, needs_oracle, view });
        let mut run = Run::new(&name, self.loop_workspace()?, source, Timestamp::now());
        run.owner = session.map(str::to_owned);
        self.create(run)
    }

    /// A bare `$ulw-loop`: this session's open loop, else the project's newest, else one that a peer left open.
    pub fn resume_loop(&self, session: &str) -> Result<Started<'a>> {
        let root = self.loop_workspace()?;
        let _deciding = self.store().lock()?;
        let open: Vec<_> =
            self.store().runs().filter(|(_, run)| run.state.is_open() && run.as_loop().is_some()).collect();
        if let Some((slot, _)) = open.iter().find(|(_, run)| run.owner.as_deref() == Some(session)).or(open.first()) {
            return self.drive(slot.clone()).resume_for(session);
        }
        let foreign = self.foreign_loops(&root)?;
        let found = foreign.iter().find(|run| run.owner.as_deref() == Some(session)).or(foreign.first());
        let run =
            found.context("there is no open loop to resume; give the task, as in $ulw-loop \"fix the login test\"")?;
        self.adopt(run.clone())?.resume_for(session)
    }

    /// Loops that exist only as files in the project, newest first.
    pub fn foreign_loops(&self, root: &Path) -> Result<Vec<Run>> {
        let ours: Vec<_> = self.store().runs().map(|(_, run)| run).collect();
        Ok(views::foreign(&Workspace::open(root)?, &ours).into_iter().filter(|run| run.as_loop().is_some()).collect())
    }

    /// Takes a run that was read from a peer's files into the store.
    pub fn adopt(&self, found: Run) -> Result<Driver<'a>> {
        let fresh = Run::new(&found.name, found.workspace, found.source, Timestamp::now());
        let (tasks, owner, reason) = (found.tasks, found.owner, "taken over from the project's files".to_owned());
        Ok(self.create(Run { tasks, owner, state: State::Paused, reason, ..fresh })?.driver)
    }

    fn loop_workspace(&self) -> Result<PathBuf> {
        let around = Workspace::around(self.cwd)?.root().to_owned();
        let root = if self.shell.can_write(&around)? { around } else { self.cwd.to_owned() };
        self.ensure_writable(&root)?;
        Ok(root)
    }

    fn create(&self, run: Run) -> Result<Started<'a>> {
        let driver = self.drive(Store::of(self.layout, &run.workspace).create(&run)?);
        let ((), run) =
            driver.update(|run| run.log(EventKind::RunStarted, None, format!("{} tasks", run.tasks.len())))?;
        Ok(Started { driver, run, resumed: false, notes: Vec::new() })
    }

    fn ensure_writable(&self, root: &Path) -> Result<()> {
        ensure!(
            self.shell.can_write(root)?,
            "this session cannot write {}, so it could not do the work. Start Codex with: codex --sandbox workspace-write -C {}",
            root.display(),
            shell_word(root)
        );
        Ok(())
    }

    fn open_worktree(&self, path: &Path) -> Result<Workspace> {
        let path = self.cwd.join(path);
        let Ok(worktree) = Workspace::open(&path) else {
            bail!("there is no worktree at {}. Make it with: git worktree add {}", path.display(), shell_word(&path));
        };
        ensure!(
            self.shell.can_write(worktree.root())?,
            "this session's sandbox cannot write the worktree {}. Start Codex with: codex --sandbox workspace-write --add-dir {}",
            worktree.root().display(),
            shell_word(worktree.root())
        );
        Ok(worktree)
    }
}

impl<'a> Driver<'a> {
    /// The user's explicit resuming: it moves the run to their session, and accepts what waited for them.
    pub fn resume_for(self, session: &str) -> Result<Started<'a>> {
        self.caller.ensure_writable(&self.slot.load()?.folder)?;
        let (accepted, run) = self.try_update(|run| {
            let accepted = accept(run)?;
            run.owner = Some(session.to_owned());
            run.resume();
            Ok(accepted)
        })?;
        let notes = (!accepted.is_empty())
            .then(|| format!("You accepted: {}", text::listed(accepted, 8)))
            .into_iter()
            .collect();
        Ok(Started { driver: self, run, resumed: true, notes })
    }
}

fn plan_name(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}
