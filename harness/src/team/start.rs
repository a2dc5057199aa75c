//! Starting a team: its name, its branch and its run.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use omo_host::digest;

use super::commands::{Changes, Held, MERGED, open_repository};
use super::git::Git;
use super::{planning, worktree};
use crate::engine::Caller;
use crate::run::team::{Team, Terms, Work};
use crate::run::{Actor, EventKind, Run, Source};
use crate::text;
use crate::workspace::Workspace;

const MAX_REQUEST: usize = 256 * 1024;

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
        let mut held = self.hold(self.store().create(&run)?)?;
        held.driver.update(|run| run.log(EventKind::RunStarted, None, format!("{} tasks", run.tasks.len())))?;
        held.notes = notes;
        Ok(held)
    }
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
