//! Turns a pin into a working folder: lock, look again, download, unpack, run, rename.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use omo_host::Layout;
use omo_host::lock::Lock;

use super::download::Download;
use super::store::Store;
use super::{Found, Origin, Pin, Settings, Tool, identify, lookup, source, unpack};
use crate::fault::{Fault, Reason};
use crate::progress::Progress;

impl Pin {
    /// The installed copy if it works, or else a new one.
    pub fn ensure(&self, layout: &Layout, settings: &Settings, progress: &dyn Progress) -> Result<Found, Fault> {
        let store = Store::of(self.tool, layout);
        if let Some(found) = self.installed(layout) {
            store.tidy(Some(self));
            return Ok(found);
        }
        let held = store.lock()?;
        // Whoever held the lock may have done the work.
        if self.installed(layout).is_none() {
            store.sweep(&held, None);
            let download =
                Download { pin: self, silence: settings.silence()?, address: source::address(self, layout, settings)? };
            self.install(&download, &store, &held, progress)?;
        }
        store.sweep(&held, Some(self));
        Ok(self.found(layout))
    }

    /// The installed copy, if it works.
    pub fn installed(&self, layout: &Layout) -> Option<Found> {
        self.check(&self.home(layout)).is_ok().then(|| self.found(layout))
    }

    pub(super) fn home(&self, layout: &Layout) -> PathBuf {
        self.tool.folder(layout).join(&self.folder)
    }

    pub(super) fn program_in(&self, tree: &Path) -> PathBuf {
        tree.join(self.program.split('/').collect::<PathBuf>())
    }

    fn install(&self, download: &Download, store: &Store, held: &Lock, progress: &dyn Progress) -> Result<(), Fault> {
        let staging = store.stage(held)?;
        let (archive, tree) = (staging.path().join("archive"), staging.path().join("tree"));
        download.save(&archive, progress)?;
        unpack::unpack(self, &archive, &tree)?;
        if !self.program_in(&tree).is_file() {
            return Err(Fault::new(Reason::ExtractFailed, format!("{} does not hold the program", self.archive)));
        }
        self.check(&tree).map_err(|cause| {
            let (name, version) = (self.tool.name(), &self.version);
            let detail = format!("the pinned {name} {version} cannot run here: {cause:#}; put a working one on PATH");
            Fault::new(Reason::CannotRun, detail)
        })?;
        Ok(store.commit(held, self, &tree)?)
    }

    fn check(&self, tree: &Path) -> Result<()> {
        let program = self.program_in(tree);
        let version = identify::version(self.tool, &program)?;
        ensure!(version.to_string() == self.version, "it says that it is version {version}");
        ensure!(self.tool != Tool::Node || lookup::npm_beside(&program).is_some(), "it has no npm");
        Ok(())
    }

    fn found(&self, layout: &Layout) -> Found {
        Found { path: self.program_in(&self.home(layout)), version: self.version.clone(), origin: Origin::Pinned }
    }
}
