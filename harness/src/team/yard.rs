//! Makes a team's worktrees, each with the project's dependencies.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, ensure};
use omo_host::locked;

use super::dependencies;
use super::git::Git;
use super::worktree::{Changes, Worktree};
use crate::check::{self, Outcome, Shell};
use crate::engine::{Interrupted, wording};
use crate::run::team::Team;

const SETUP_LIMIT: Duration = Duration::from_secs(3600);

pub struct Yard<'a> {
    pub git: &'a Git,
    pub team: Team,
    pub terminal: &'a dyn Shell,
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
    /// Git cannot add two at once.
    pub adding: Mutex<()>,
}

impl Yard<'_> {
    pub fn worktree(&self, name: &str) -> Result<Worktree> {
        let path = self.team.home.join(name);
        if let Some(worktree) = Worktree::open(self.git, &path)? {
            return Ok(worktree);
        }
        // At the user's own commit, since the set-up command runs outside the sandbox.
        let adding = locked(&self.adding);
        Worktree::add(self.git, &path, &self.team.base)?;
        drop(adding);
        let ignored = if self.team.terms.setup.is_some() { Vec::new() } else { Changes::of(self.git)?.ignored };
        dependencies::copy(&self.git.folder, &ignored, &path)?;
        if let Some(setup) = &self.team.terms.setup {
            let ran = check::run(self.terminal, setup, &path, SETUP_LIMIT, self.is_stopped)?.ok_or(Interrupted)?;
            let (how, output) = (wording::outcome(&ran), &ran.output);
            ensure!(ran.outcome == Outcome::Passed, "the set-up command failed ({how}); mend --setup:\n{output}");
        }
        Worktree::ready(self.git, &path)
    }
}
