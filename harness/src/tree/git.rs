//! Asking git which files belong to a repository whose config cannot be trusted.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use omo_host::process::{self, Output};

use super::{Name, join, parts};
use crate::workspace::repository_root;

const LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Listing {
    Tracked,
    /// Less the ignored files.
    Untracked,
}

/// Names with `prefix` before them. A submodule or a nested repository is one name.
pub fn list(repository: &Path, prefix: &[u8], listing: Listing) -> Result<Vec<Name>> {
    let arguments: &[&str] = match listing {
        Listing::Tracked => &["ls-files", "-z", "--cached"],
        Listing::Untracked => &["ls-files", "-z", "--others", "--exclude-standard", "--exclude=.omo/"],
    };
    let output = git(repository, arguments)?;
    ensure!(output.succeeded(), "git cannot list the files of {}: {}", repository.display(), output.complaint());
    let names = output.stdout.split(|byte| *byte == 0).map(|name| name.strip_suffix(b"/").unwrap_or(name));
    Ok(names.filter(|name| belongs(name)).map(|name| join(prefix, name)).collect())
}

pub fn is_repository(folder: &Path) -> bool {
    repository_root(folder) == Some(folder)
}

pub fn ignores(repository: &Path, folder: &Path) -> Result<bool> {
    Ok(git(repository, &["check-ignore".as_ref(), "--quiet".as_ref(), folder.as_os_str()])?.succeeded())
}

/// An index is only a file, and can name anything.
fn belongs(name: &[u8]) -> bool {
    let has_other_separator = cfg!(windows) && name.iter().any(|byte| b"\\:".contains(byte));
    !name.is_empty()
        && !has_other_separator
        && parts(name).all(|part| !matches!(part, b"." | b".." | b".git" | b".omo"))
}

/// For reading: git sees none of its own variables, and reaches no other repository.
pub fn git(repository: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Output> {
    let variables = std::env::vars_os().map(|(name, _)| name);
    let mut command = command(repository, variables.filter(|name| name.as_encoded_bytes().starts_with(b"GIT_")));
    // A partial clone fetches what it lacks, through a program that its config names.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    command.arg("--work-tree=.").args(arguments);
    process::run(command, LIMIT).with_context(|| format!("omo needs git to read {}", repository.display()))
}

/// Git in a checkout that the model can write, up to its subcommand. It does not see the variables in `hidden`.
pub fn command(checkout: &Path, hidden: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new("git");
    for variable in hidden {
        command.env_remove(variable);
    }
    // A broken checkout must not pass for a repository around it.
    command.envs(checkout.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent))).env("GIT_TERMINAL_PROMPT", "0");
    command.arg("-C").arg(checkout).args(["--no-optional-locks", "-c", "core.fsmonitor="]);
    command
}
