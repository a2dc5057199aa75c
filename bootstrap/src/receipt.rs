//! What omo wrote outside its data folder, so that uninstall can take back that and no more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use omo_host::stored::Stored;
use omo_host::{Layout, digest, files};
use serde::{Deserialize, Serialize};

use crate::fault::{Fault, Reason};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// Each file's possible digests. An entry is saved before its file, so after a kill either one may be on disk.
    pub files: BTreeMap<PathBuf, BTreeSet<String>>,
    pub links: BTreeSet<PathBuf>,
    /// Folders that did not exist before.
    pub folders: BTreeSet<PathBuf>,
    /// Root keys of Codex's config that omo set.
    pub config: BTreeMap<String, ConfigChange>,
    pub created_config: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConfigChange {
    /// The earlier value as it was spelled, or `None` if the key was absent.
    pub before: Option<String>,
    pub written: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Absent,
    Ours,
    Edited,
    Foreign,
}

impl Stored for Receipt {
    const FORMAT: u32 = 1;
}

impl Receipt {
    fn path(layout: &Layout) -> PathBuf {
        layout.bootstrap().join("receipt.json")
    }

    /// A receipt that cannot be read owns nothing, which errs towards keeping files.
    pub fn of(layout: &Layout) -> Self {
        Self::load(&Self::path(layout)).ok().flatten().unwrap_or_default()
    }

    pub fn store(&self, layout: &Layout) -> Result<(), Fault> {
        self.save(&Self::path(layout)).map_err(|error| Fault::new(Reason::WriteFailed, error))
    }

    pub fn ownership(&self, file: &Path) -> Ownership {
        let Ok(found) = fs_err::symlink_metadata(file) else { return Ownership::Absent };
        match self.files.get(file) {
            None => Ownership::Foreign,
            Some(ours) if found.is_file() && digest::of_file(file).is_ok_and(|now| ours.contains(&now)) => {
                Ownership::Ours
            }
            Some(_) => Ownership::Edited,
        }
    }

    pub fn note_new_folders(&mut self, folder: &Path) {
        self.folders.extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
    }

    /// Records a file, then writes it. Returns whether its bytes changed.
    pub fn write_file(&mut self, layout: &Layout, file: &Path, contents: &[u8]) -> Result<bool, Fault> {
        self.note_new_folders(file.parent().unwrap_or(file));
        if self.files.entry(file.to_owned()).or_default().insert(digest::of_bytes(contents)) {
            self.store(layout)?;
        }
        let changed = !files::holds(file, contents);
        if changed {
            files::write_atomic(file, contents)?;
        }
        Ok(changed)
    }
}
