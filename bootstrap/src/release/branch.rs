//! The bundle as a git branch, in a repository of its own so that no checkout is touched.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use omo_host::process;

use super::is_program;

pub const BRANCH: &str = "release";

/// Commits on top of the last release in `repository`, unless that has the same files.
pub fn commit(bundle: &Path, paths: &[String], release: &str, repository: &Path) -> Result<()> {
    let git = |arguments: &[&str]| -> Result<String> {
        let mut command = Command::new("git");
        // Under a git hook these point into the user's own repository.
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
            command.env_remove(name);
        }
        command.current_dir(bundle).env("GIT_DIR", repository);
        command.args(["-c", "user.name=omo bundle", "-c", "user.email=omo@localhost"]).args(arguments);
        let output = process::run(command, Duration::from_secs(600))?;
        ensure!(output.succeeded(), "git failed in {}: {}", repository.display(), output.complaint());
        Ok(output.stdout_text())
    };
    git(&["init", "--bare", "--template=", "--initial-branch", BRANCH])?;
    git(&["read-tree", "--empty"])?;
    for (mode, executable) in [("--chmod=+x", true), ("--chmod=-x", false)] {
        let mut add = vec!["--work-tree=.", "update-index", "--add", mode, "--"];
        add.extend(paths.iter().map(String::as_str).filter(|path| is_program(path) == executable));
        git(&add)?;
    }
    let tree = git(&["write-tree"])?;

    let (branch, subject) = (format!("refs/heads/{BRANCH}"), format!("Release {release}"));
    let last = git(&["for-each-ref", "--format=%(objectname) %(tree)", &branch])?;
    let mut commit = vec!["commit-tree", &tree, "-m", &subject];
    match last.split_once(' ') {
        Some((_, last_tree)) if last_tree == tree => return Ok(()),
        Some((parent, _)) => commit.extend(["-p", parent]),
        None => {}
    }
    git(&["update-ref", &branch, &git(&commit)?]).map(drop)
}
