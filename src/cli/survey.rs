//! `survey`.

use anyhow::Result;
use omo_harness::survey;
use omo_harness::workspace::{Workspace, repository_root};

use super::output::Output;

pub fn run(output: Output) -> Result<bool> {
    let cwd = dunce::canonicalize(".")?;
    let workspace = Workspace::open(repository_root(&cwd).unwrap_or(&cwd))?;
    output.print(&survey::of(&workspace, &|_| true), ToString::to_string).map(|()| true)
}
