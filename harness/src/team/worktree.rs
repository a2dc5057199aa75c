//! A checkout of the team's own, on no branch.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use omo_host::files;
use omo_host::stored::Stored;
use serde::{Deserialize, Serialize};

use super::git::Git;

pub struct Worktree {
    git: Git,
    prepared: Prepared,
}

/// Beside a worktree that is ready.
#[derive(Serialize, Deserialize)]
struct Prepared {
    /// What was put there for the work. It may hold secrets, so it is not committed even if a worker unignores it.
    provided: Vec<String>,
}

impl Stored for Prepared {
    const FORMAT: u32 = 1;
}

impl Worktree {
    /// `None` unless it is there and was prepared to the end.
    pub fn open(repository: &Git, path: &Path) -> Result<Option<Self>> {
        let prepared = Prepared::load(&marker(path))?.filter(|_| path.join(".git").exists());
        Ok(prepared.map(|prepared| Self { git: repository.at(path), prepared }))
    }

    /// Replaces whatever an interrupted start left there.
    pub fn add(repository: &Git, path: &Path, commit: &str) -> Result<()> {
        files::remove(&marker(path))?;
        files::remove(path)?;
        let flags = ["worktree", "add", "--quiet", "--force", "--force", "--detach"].map(OsStr::new);
        repository.run(&[&flags[..], &[path.as_os_str(), commit.as_ref()]].concat()).map(drop)
    }

    /// Takes all that git does not track there for what was provided.
    pub fn ready(repository: &Git, path: &Path) -> Result<Self> {
        let git = repository.at(path);
        let changes = Changes::of(&git)?;
        let prepared = Prepared { provided: [changes.ignored, changes.untracked].concat() };
        prepared.save(&marker(path))?;
        Ok(Self { git, prepared })
    }

    pub fn path(&self) -> &Path {
        &self.git.folder
    }

    /// A git that was killed leaves it. The caller knows that none is running.
    pub fn remove_stale_lock(&self) -> Result<()> {
        let lock = self.git.run(&["rev-parse", "--git-path", "index.lock"])?;
        Ok(files::remove(&self.path().join(lock))?)
    }

    /// Discards what is not committed, and keeps what git ignores.
    pub fn reset(&self, commit: &str) -> Result<()> {
        // Through the index, so that git itself removes the new files.
        self.stage()?;
        self.git.run(&["reset", "--quiet", "--hard", commit]).map(drop)
    }

    /// Removes the ignored files that checks have made, but for build caches, which notice what is out of date.
    pub fn remove_output(&self) -> Result<()> {
        let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        for name in self.git.names(&listing)? {
            let path = self.path().join(String::from_utf8_lossy(&name).trim_end_matches('/'));
            let mut provided = self.prepared.provided.iter().map(|name| self.path().join(name));
            let is_provided = provided.any(|provided| provided.starts_with(&path) || path.starts_with(&provided));
            if !is_provided && !path.join("CACHEDIR.TAG").is_file() {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Commits the files as they are, and returns the commit that holds them.
    pub fn commit(&self, message: &str) -> Result<String> {
        self.stage()?;
        let (head, tree) = (self.git.run(&["rev-parse", "HEAD"])?, self.git.run(&["write-tree"])?);
        if tree == self.git.tree_of(&head)? { Ok(head) } else { self.git.commit(&tree, &[&head], message) }
    }

    /// Merges `other` into `tip`, conflict markers and all. Returns that commit, and the files in conflict.
    pub fn merge(&self, tip: &str, other: &str) -> Result<(String, Vec<String>)> {
        self.reset(tip)?;
        if tip == other {
            return Ok((tip.to_owned(), Vec::new()));
        }
        let merge = self.git.try_run(&["merge", "--no-ff", "--no-commit", "--no-verify-signatures", other], b"")?;
        let mut conflicts: Vec<_> = (self.git.names(&["ls-files", "-z", "--unmerged"])?.iter())
            .filter_map(|entry| Some(String::from_utf8_lossy(entry).split_once('\t')?.1.to_owned()))
            .collect();
        conflicts.dedup();
        anyhow::ensure!(merge.succeeded() || !conflicts.is_empty(), "`git merge` failed: {}", merge.complaint());
        if !conflicts.is_empty() {
            self.stage()?;
        }
        let merged = self.git.commit(&self.git.run(&["write-tree"])?, &[tip, other], "Merge the team's branch")?;
        self.git.run(&["reset", "--quiet", "--hard", &merged])?;
        Ok((merged, conflicts))
    }

    /// Keeps one that holds work in a nested repository, which no commit has. Returns whether it is gone.
    pub fn remove(self, repository: &Git) -> Result<bool> {
        if self.changed()?.iter().any(|name| name.ends_with(b"/")) || self.has_work_in_a_submodule()? {
            return Ok(false);
        }
        files::remove(&marker(self.path()))?;
        files::remove(self.path())?;
        let flags = ["worktree", "remove", "--force"].map(OsStr::new);
        repository.run(&[&flags[..], &[self.path().as_os_str()]].concat()).map(|_| true)
    }

    /// By file times, because git would run under the submodule's own config.
    fn has_work_in_a_submodule(&self) -> Result<bool> {
        let prepared = fs_err::metadata(marker(self.path()))?.modified()?;
        let is_newer =
            |entry: walkdir::DirEntry| entry.metadata().ok().and_then(|it| it.modified().ok()) > Some(prepared);
        let entries = self.git.names(&["ls-files", "-z", "--stage"])?;
        let mut submodules = (entries.iter().filter(|entry| entry.starts_with(b"160000 ")))
            .filter_map(|entry| Some(self.path().join(String::from_utf8_lossy(entry).split_once('\t')?.1)));
        Ok(submodules.any(|folder| walkdir::WalkDir::new(folder).into_iter().flatten().any(is_newer)))
    }

    /// Not `git add`, which would run git inside a nested repository, under that one's config.
    fn stage(&self) -> Result<()> {
        let mut names = self.changed()?;
        // Git refuses these names, and drops them itself as it adds the link that took their folder's place.
        let is_behind_a_link = |name: &[u8]| {
            let name = PathBuf::from(String::from_utf8_lossy(name).as_ref());
            let mut folders = name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            folders.any(|folder| self.path().join(folder).is_symlink())
        };
        names.retain(|name| !name.ends_with(b"/") && !is_behind_a_link(name));
        if !names.is_empty() {
            let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            self.git.feed(&update, &names.join(&0))?;
        }
        Ok(())
    }

    /// A nested repository ends in a slash.
    fn changed(&self) -> Result<Vec<Vec<u8>>> {
        let is_provided = |name: &[u8]| {
            self.prepared.provided.iter().any(|it| {
                name.strip_prefix(it.as_bytes()).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
            })
        };
        let listing = ["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard", "--exclude=.omo/"];
        let mut entries = self.git.names(&listing)?;
        entries.retain(|entry| !(entry.starts_with(b"? ") && is_provided(&entry[2..])));
        // Tracked files first: one of them may have made way for a folder.
        entries.sort_by_key(|entry| entry.starts_with(b"? "));
        Ok(entries.into_iter().map(|entry| entry[2..].to_vec()).collect())
    }
}

/// What `git status` says of a checkout that no worker has written.
#[derive(Default)]
pub struct Changes {
    pub ignored: Vec<String>,
    pub untracked: Vec<String>,
    pub modified: Vec<String>,
}

impl Changes {
    pub fn of(git: &Git) -> Result<Self> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal"];
        let mut changes = Self::default();
        for entry in git.names(&status)? {
            let list = match &entry[..2] {
                b"!!" => &mut changes.ignored,
                b"??" => &mut changes.untracked,
                _ => &mut changes.modified,
            };
            list.push(String::from_utf8_lossy(&entry[3..]).trim_end_matches('/').to_owned());
        }
        Ok(changes)
    }
}

fn marker(worktree: &Path) -> PathBuf {
    worktree.with_extension("json")
}
