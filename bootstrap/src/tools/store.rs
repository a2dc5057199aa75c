//! One tool's folder under `runtime/`, which other installers may share with omo.

use std::io;
use std::path::{Path, PathBuf};

use omo_host::lock::Lock;
use omo_host::{Layout, files};
use semver::Version;
use tempfile::TempDir;

use super::{Pin, Tool};

const LOCK: &str = ".omo-lock";
const STAGING: &str = ".omo-staging-";
/// Holds an installed folder's version, and shows that omo put it there.
const MARK: &str = ".omo-pin";

pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn of(tool: Tool, layout: &Layout) -> Self {
        Self { folder: tool.folder(layout) }
    }

    pub fn lock(&self) -> io::Result<Lock> {
        Lock::exclusive(&self.folder.join(LOCK))
    }

    /// A scratch folder beside the target, so that a rename is one step.
    pub fn stage(&self, _held: &Lock) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix(STAGING).tempdir_in(&self.folder)
    }

    /// Puts a checked tree in place, instead of any broken one.
    pub fn commit(&self, held: &Lock, pin: &Pin, tree: &Path) -> io::Result<()> {
        let target = self.folder.join(&pin.folder);
        fs_err::write(tree.join(MARK), &pin.version)?;
        if target.symlink_metadata().is_ok() {
            self.discard(held, &target)?;
        }
        files::rename(tree, &target)
    }

    /// Takes the lock and sweeps. A store with nothing to sweep is not written to.
    pub fn tidy(&self, working: Option<&Pin>) {
        if !self.leftovers(working).is_empty()
            && let Ok(held) = self.lock()
        {
            self.sweep(&held, working);
        }
    }

    /// Removes what a kill left behind, and versions older than a pin that works.
    pub fn sweep(&self, held: &Lock, working: Option<&Pin>) {
        for leftover in self.leftovers(working) {
            // One that is still in use costs only space, and the next run tries again.
            let _ = self.discard(held, &leftover);
        }
    }

    pub fn clear(&self) -> io::Result<()> {
        if !self.folder.is_dir() {
            return Ok(());
        }
        let held = self.lock()?;
        for path in self.ours(|_| true)? {
            files::evict_running(&path);
            self.discard(&held, &path)?;
        }
        files::remove(&self.folder.join(LOCK))?;
        drop(held);
        // A link in the folder's place is the user's.
        if !self.folder.is_symlink() && fs_err::read_dir(&self.folder)?.next().is_none() {
            fs_err::remove_dir(&self.folder)?;
        }
        Ok(())
    }

    fn leftovers(&self, working: Option<&Pin>) -> Vec<PathBuf> {
        let current = working.and_then(|pin| Version::parse(&pin.version).ok());
        self.ours(|version| Some(version) < current.as_ref()).unwrap_or_default()
    }

    /// Staging folders, and the installed folders whose version is `chosen`.
    fn ours(&self, chosen: impl Fn(&Version) -> bool) -> io::Result<Vec<PathBuf>> {
        let mut paths =
            fs_err::read_dir(&self.folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| is_staging(path) || marked_version(path).is_some_and(|version| chosen(&version)));
        Ok(paths)
    }

    /// Moves a tool into staging before deleting it, so that a kill cannot leave half of one.
    fn discard(&self, held: &Lock, path: &Path) -> io::Result<()> {
        if is_staging(path) {
            return files::remove(path);
        }
        let staging = self.stage(held)?;
        files::rename(path, &staging.path().join("old"))?;
        staging.close()
    }
}

fn is_staging(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING))
}

fn marked_version(folder: &Path) -> Option<Version> {
    // A link to one of our folders is not ours.
    fs_err::read_to_string(folder.join(MARK)).ok().filter(|_| !folder.is_symlink())?.trim().parse().ok()
}
