//! File operations that a kill cannot leave half done.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// How the name of a file or folder starts until it is renamed into place.
pub const STAGED: &str = ".omo-staged-";

/// For a file of settings or instructions, whether Codex's, the user's or another tool's.
pub const SETTINGS_MEGABYTES: u64 = 8;
/// For a file that a program keeps: a state, a cache or a log.
pub const STATE_MEGABYTES: u64 = 256;

/// A whole file. One that says it is over the limit is refused unread.
pub fn read(path: &Path, most_megabytes: u64) -> io::Result<Vec<u8>> {
    let (file, limit) = (fs_err::File::open(path)?, most_megabytes << 20);
    let size = file.metadata()?.len();
    if size <= limit {
        // A device or a growing file holds more than it says.
        let mut bytes = Vec::with_capacity(size as usize);
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let path = path.display();
    Err(io::Error::other(format!("{path} is larger than {most_megabytes} MB; shorten it, or move it away")))
}

pub fn read_settings(path: &Path) -> io::Result<String> {
    String::from_utf8(read(path, SETTINGS_MEGABYTES)?)
        .map_err(|_| io::Error::other(format!("{} is not UTF-8 text; save it as UTF-8", path.display())))
}

pub fn holds(path: &Path, contents: &[u8]) -> bool {
    read(path, (contents.len() as u64 >> 20) + 1).is_ok_and(|bytes| bytes == contents)
}

/// Replaces a file in one step. A link keeps pointing where it did, and the mode is kept.
pub fn write_atomic(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(STAGED);
    #[cfg(unix)]
    let mut staged = builder.tempfile_in(folder)?;
    // Not `tempfile_in`, whose file Windows would go on treating as temporary.
    #[cfg(windows)]
    let mut staged = builder.make_in(folder, |path| std::fs::File::create_new(path))?;
    staged.write_all(contents.as_ref())?;
    if let Ok(existing) = fs_err::metadata(&target) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    let mut staged = staged.into_temp_path();
    patiently(|| std::fs::rename(&staged, &target))
        .map_err(|error| io::Error::new(error.kind(), format!("failed to replace `{}`: {error}", target.display())))?;
    staged.disable_cleanup(true);
    Ok(())
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| std::fs::rename(from, to)).map_err(|error| {
        io::Error::new(error.kind(), format!("failed to rename `{}` to `{}`: {error}", from.display(), to.display()))
    })
}

/// On Windows, a virus scanner or an indexer holds a new file for a moment.
fn patiently(action: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let mut retries = 0..if cfg!(windows) { 200 } else { 0 };
    loop {
        match action() {
            Err(error)
                if matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
                    && retries.next().is_some() =>
            {
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            other => return other,
        }
    }
}

/// Windows can move a running program or a held lock, but cannot remove it or the folders above it.
/// So this moves such files from a folder that is about to go into the system's temporary one.
pub fn evict_running(folder: &Path) {
    if !cfg!(windows) || folder.is_symlink() {
        return;
    }
    for path in children(folder) {
        if path.is_dir() {
            evict_running(&path);
        } else if path.extension().is_some_and(|extension| extension == "exe" || extension == "lock")
            && let Ok(aside) = tempfile::Builder::new().prefix(STAGED).tempdir()
        {
            // If it cannot be moved, removing the folder says so.
            let _ = std::fs::rename(&path, aside.path().join("old"));
        }
    }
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
