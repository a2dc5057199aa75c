//! Reaching a file one folder at a time, so that no link on the way is followed.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};
use rayon::prelude::*;

use super::{Name, parts};

/// Enough neighbours to share their open folders, and few enough to spread over the cores.
const BATCH: usize = 256;

pub struct Root {
    path: PathBuf,
    folder: Dir,
}

impl Root {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority())
            .with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { path: path.to_owned(), folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name_of(&self, path: &Path) -> Option<Name> {
        let inside = path.strip_prefix(&self.path).ok()?;
        Some(inside.iter().map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/'))
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { root: &self.folder, open: Vec::new() }
    }

    /// Calls `look` in parallel with each item's folder and file name. An item that is out of reach gives `None`.
    pub fn visit<I: Sync, T: Send>(
        &self,
        items: &[I],
        name_of: impl Fn(&I) -> &[u8] + Sync,
        look: impl Fn(&I, &Dir, &Path) -> io::Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let mut seen: Vec<_> = items.iter().map(|_| None).collect();
        items.par_chunks(BATCH).zip(seen.par_chunks_mut(BATCH)).try_for_each(|(items, seen)| {
            let mut cursor = self.cursor();
            for (item, seen) in items.iter().zip(seen) {
                let name = name_of(item);
                let (folder, leaf) = name.split_at(name.iter().rposition(|byte| *byte == b'/').map_or(0, |at| at + 1));
                let Some(folder) = cursor.enter(folder)? else { continue };
                *seen = reachable(look(item, folder, &as_path(leaf)))
                    .with_context(|| format!("cannot read {}", self.path.join(as_path(name)).display()))?;
            }
            anyhow::Ok(())
        })?;
        Ok(seen)
    }
}

/// Keeps the folders on the way to the last file open, because the next file is usually near.
pub struct Cursor<'a> {
    root: &'a Dir,
    open: Vec<(Name, Dir)>,
}

impl Cursor<'_> {
    /// `None` if the folder is gone, closed to us, or behind a link.
    pub fn enter(&mut self, folder: &[u8]) -> Result<Option<&Dir>> {
        let shared = parts(folder).zip(&self.open).take_while(|(part, (open, _))| part == open).count();
        self.open.truncate(shared);
        for part in parts(folder).skip(shared) {
            let (parent, path) = (self.innermost(), as_path(part));
            let opened = match parent.open_dir_nofollow(&path) {
                // Systems disagree on the error for a link.
                Err(_) if !parent.symlink_metadata(&path).is_ok_and(|found| found.is_dir()) => None,
                opened => reachable(opened).with_context(|| format!("cannot open {}", as_path(folder).display()))?,
            };
            let Some(opened) = opened else { return Ok(None) };
            self.open.push((part.to_vec(), opened));
        }
        Ok(Some(self.innermost()))
    }

    fn innermost(&self) -> &Dir {
        self.open.last().map_or(self.root, |(_, folder)| folder)
    }
}

/// Opens a file that was just seen to be regular. It may have been swapped since, so this checks again.
pub fn open_regular(folder: &Dir, leaf: &Path) -> io::Result<File> {
    let file = folder.open_with(leaf, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(ErrorKind::NotFound.into()) }
}

/// Turns "gone" and "not allowed" into `None`. Any other fault must not pass for a missing file.
pub fn reachable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename) => Ok(None),
        // Another program has the file to itself, or has locked a part of it.
        Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33)) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(unix)]
pub fn as_path(name: &[u8]) -> Cow<'_, Path> {
    Cow::Borrowed(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name)))
}

#[cfg(not(unix))]
pub fn as_path(name: &[u8]) -> Cow<'_, Path> {
    Cow::Owned(String::from_utf8_lossy(name).into_owned().into())
}
