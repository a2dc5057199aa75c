//! What a working tree holds right now. This runs outside the sandbox on a folder that the model can write, so it
//! follows no link, opens only regular files and lets git start no other program.

mod cache;
mod contents;
mod cursor;
pub(crate) mod git;
mod inputs;
mod scan;
mod snapshot;
pub(crate) mod stat;
mod test_names;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use omo_host::digest;

use crate::workspace::repository_root;
use cursor::Root;
pub use snapshot::{Change, ChangeKind, Snapshot};

/// A path from the tree's root, with forward slashes. Not always UTF-8.
type Name = Vec<u8>;

/// The git repository around a folder, or the folder itself when no repository looks after it.
#[derive(Clone, Debug)]
pub struct Tree {
    folder: PathBuf,
    cache_folder: PathBuf,
    skip: Option<PathBuf>,
}

impl Tree {
    /// `skip` is the absolute path of one file to leave out.
    pub fn new(folder: &Path, cache_folder: &Path, skip: Option<&Path>) -> Self {
        Self { folder: folder.to_owned(), cache_folder: cache_folder.to_owned(), skip: skip.map(Path::to_owned) }
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let started = SystemTime::now();
        let (root, folder) = self.locate()?;
        let cache = cache::Cache::new(&self.cache_folder, root.path());
        let mut files = contents::identify(&root, scan::files(&root)?, &cache, started)?;
        let skipped = self.skipped(&root);
        files.retain(|file| !skipped.contains(&file.name));
        Ok(Snapshot::new(files, folder))
    }

    /// A digest of names and metadata, to tell whether anything was touched without reading a file.
    pub fn stamp(&self) -> Result<String> {
        let (root, _) = self.locate()?;
        let skipped = self.skipped(&root);
        let mut files = scan::files(&root)?;
        files.retain(|file| !skipped.contains(&file.name));
        Ok(digest::of_bytes(postcard::to_stdvec(&files)?))
    }

    /// The tree's root, and the folder's name under it.
    fn locate(&self) -> Result<(Root, Name)> {
        let folder =
            dunce::canonicalize(&self.folder).with_context(|| format!("cannot open {}", self.folder.display()))?;
        // A repository that ignores the folder, as one for dotfiles does, would never see the work in it.
        let top = match repository_root(&folder) {
            Some(top) if top == folder || !git::ignores(top, &folder)? => top,
            _ => &folder,
        };
        let root = Root::open(top)?;
        let name = root.name_of(&folder).unwrap_or_default();
        Ok((root, name))
    }

    /// The skipped file's own name and, if it is a link, its target's.
    fn skipped(&self, root: &Root) -> Vec<Name> {
        let Some(skip) = &self.skip else { return Vec::new() };
        let itself = || Some(dunce::canonicalize(skip.parent()?).ok()?.join(skip.file_name()?));
        [itself(), dunce::canonicalize(skip).ok()].iter().flatten().filter_map(|path| root.name_of(path)).collect()
    }
}

fn parts(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    name.split(|byte| *byte == b'/').filter(|part| !part.is_empty())
}

fn join(folder: &[u8], name: &[u8]) -> Name {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}
