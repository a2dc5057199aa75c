//! File operations that a kill cannot leave half done.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// How the name of a file or folder starts until it is renamed into place.
pub const STAGED: &str = ".omo-staged-";

/// Replaces a file in one step. A link keeps pointing where it did, and the mode is kept.
pub fn write_atomic(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().prefix(STAGED).tempfile_in(folder)?;
    staged.write_all(contents.as_ref())?;
    if let Ok(existing) = fs_err::metadata(&target) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.persist(&target).map_err(|failure| {
        let message = format!("failed to replace `{}`: {}", target.display(), failure.error);
        io::Error::new(failure.error.kind(), message)
    })?;
    Ok(())
}

/// Removes what a killed writer left in a folder. The caller must keep that folder's other writers out.
pub fn sweep_staged(folder: &Path) {
    let is_staged = |path: &&PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED));
    for path in children(folder).iter().filter(is_staged) {
        // One that stays costs only space, and the next sweep tries again.
        let _ = remove(path);
    }
}

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Removes a file, link or folder if it is there. A link is not followed.
pub fn remove(path: &Path) -> io::Result<()> {
    match optional(fs_err::symlink_metadata(path))? {
        Some(found) if found.is_dir() => fs_err::remove_dir_all(path),
        Some(_) => fs_err::remove_file(path),
        None => Ok(()),
    }
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    #[cfg(not(unix))]
    let _ = path;
    Ok(())
}

/// What a folder holds, sorted. A folder that cannot be listed holds nothing.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The nearest folder at or above `start` that holds a `.git`.
pub fn repository_root(start: &Path) -> Option<&Path> {
    // Codex's sandbox leaves an empty `.git` in a folder that has none.
    start.ancestors().find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
}
