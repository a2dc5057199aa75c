//! Git, for trees that a worker has written. It runs outside the sandbox, so it starts no program that a tree could
//! supply: no hook, and no filter or merge driver but those known to read nothing from it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use omo_host::process::{self, Output};

use crate::tree;

/// Set inside a git hook or alias, where they would point every command at the user's checkout.
pub const LOCATING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

const LIMIT: Duration = Duration::from_secs(30 * 60);
const SETTINGS: [&str; 6] = [
    "core.longpaths=true",
    "submodule.recurse=false",
    "rerere.enabled=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "merge.autoStash=false",
];
const KNOWN_FILTERS: [&str; 2] = ["git-lfs", "git-crypt"];

#[derive(Clone, Debug)]
pub struct Git {
    pub folder: PathBuf,
    settings: Vec<String>,
}

impl Git {
    /// Fails for a repository whose files need a filter that omo will not run.
    pub fn open(repository: &Path) -> Result<Self> {
        let no_hooks = format!("core.hooksPath={}", repository.join(".git/HEAD/no-hooks").display());
        let settings = SETTINGS.map(str::to_owned).into_iter().chain([no_hooks]).collect();
        let mut git = Self { folder: repository.to_owned(), settings };
        let programs = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|hook\..*\.command)$";
        let listed = git.try_run(&["config", "--null", "--get-regexp", programs], b"")?.stdout_text();
        for (key, program) in listed.split('\0').filter_map(|entry| entry.split_once('\n')) {
            let section = key.rsplit_once('.').map_or(key, |(section, _)| section);
            match section.split_once('.') {
                Some(("merge", _)) => git.settings.push(format!("{key}=git merge-file %A %O %B")),
                Some(("hook", _)) => git.settings.push(format!("{section}.enabled=false")),
                Some((_, name)) if !is_known_filter(program) => {
                    ensure!(
                        git.run(&["ls-files", "--", &format!(":(attr:filter={name})")])?.is_empty(),
                        "this repository's files pass through the git filter `{name}`, which would run outside the \
                         sandbox on what workers wrote; use $start-work or $teammode in Codex instead"
                    );
                    git.settings.extend([format!("{key}="), format!("{section}.required=false")]);
                }
                _ => {}
            }
        }
        Ok(git)
    }

    pub fn at(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), settings: self.settings.clone() }
    }

    pub fn try_run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        // The user's other variables stay: they name the committer, and let a partial clone fetch.
        let mut command = tree::git::command(&self.folder, LOCATING_VARIABLES);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        let git = process::start_gently(command, process::input(input)?).context("a team needs git")?;
        Ok(process::collect(git, LIMIT)?)
    }

    pub fn feed(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let output = self.try_run(arguments, input)?;
        let verb = arguments[0].as_ref().display();
        ensure!(output.succeeded(), "`git {verb}` failed in {}: {}", self.folder.display(), output.complaint());
        Ok(output)
    }

    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String> {
        Ok(self.feed(arguments, b"")?.stdout_text())
    }

    /// For a command that was given `-z`.
    pub fn names(&self, arguments: &[&str]) -> Result<Vec<Vec<u8>>> {
        let listed = self.feed(arguments, b"")?.stdout;
        Ok(listed.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect())
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let output = self.try_run(&["rev-parse", "--quiet", "--verify", revision], b"")?;
        Ok(output.succeeded().then(|| output.stdout_text()))
    }

    pub fn branch(&self, name: &str) -> Result<Option<String>> {
        self.resolve(&format!("refs/heads/{name}"))
    }

    /// Moves, makes or deletes a branch that is still at `from`, and that nobody has checked out.
    pub fn move_branch(&self, name: &str, from: Option<&str>, to: Option<&str>) -> Result<()> {
        let reference = format!("refs/heads/{name}");
        ensure!(
            self.run(&["for-each-ref", "--format=%(worktreepath)", &reference])?.is_empty(),
            "the branch {name} is checked out, and omo does not move it under you; switch to another and resume"
        );
        let from = from.unwrap_or_default();
        match to {
            Some(to) => self.run(&["update-ref", "-m", "omo team", &reference, to, from]),
            None => self.run(&["update-ref", "-d", &reference, from]),
        }
        .map(drop)
    }

    /// A commit on no branch.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let arguments: Vec<_> = ["commit-tree", tree].into_iter().chain(parents).collect();
        Ok(self.feed(&arguments, format!("{message}\n").as_bytes())?.stdout_text())
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.run(&["rev-parse", &format!("{commit}^{{tree}}")])
    }
}

fn is_known_filter(command: &str) -> bool {
    let words = shell_words::split(command).unwrap_or_default();
    let program = Path::new(words.first().map_or("", String::as_str));
    let is_outside_the_tree = program.is_absolute() || program.components().count() == 1;
    is_outside_the_tree && program.file_stem().is_some_and(|name| KNOWN_FILTERS.iter().any(|known| name == *known))
}
