//! The model's tools for looking at a project.

use omo_harness::check::Shell;
use omo_harness::survey;
use omo_harness::workspace::{Workspace, repository_root};

use super::tool::{Nothing, Tool};

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new(
            "repo_survey",
            "Rank the folders where an AGENTS.md would help, with their languages and builds.",
            |thread, Nothing {}| {
                let (cwd, sandbox) = (thread.turn()?.caller.cwd, thread.sandbox()?);
                let workspace = Workspace::open(repository_root(cwd).unwrap_or(cwd))?;
                Ok(survey::of(&workspace, &|path| sandbox.can_read(path)).to_string())
            },
        )
        .read_only(),
    ]
}
