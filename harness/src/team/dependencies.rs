//! Copies what a project needs and git does not carry into a worktree.

use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

const MAX_BYTES: u64 = 10 << 30;
/// The project's sandbox and rules hold for workers too, committed or not.
const SETTINGS: [&str; 2] = [".codex", ".omo/rules"];
const NOT_DEPENDENCIES: [&str; 4] = [".omo", ".omx", ".lazybuddy", "__pycache__"];

/// `ignored` are relative to `checkout`. Nothing that the worktree has is replaced.
pub fn copy(checkout: &Path, ignored: &[String], worktree: &Path) -> Result<()> {
    let roots = ignored.iter().map(String::as_str).chain(SETTINGS).map(|name| checkout.join(name));
    let roots = roots.filter(|root| root.symlink_metadata().is_ok() && !worktree.starts_with(root));
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for entry in roots.flat_map(|root| WalkDir::new(root).follow_root_links(false).into_iter().filter_entry(is_needed))
    {
        let entry = entry?;
        bytes += entry.metadata()?.len();
        ensure!(
            bytes <= MAX_BYTES,
            "the ignored files are over {} GB, too much to copy for each worker; name a command that prepares a \
             worktree instead, as in --setup \"npm ci\"",
            MAX_BYTES >> 30
        );
        entries.push(entry);
    }
    for entry in entries {
        let target = worktree.join(entry.path().strip_prefix(checkout)?);
        if target.symlink_metadata().is_ok() {
            continue;
        }
        fs_err::create_dir_all(if entry.file_type().is_dir() { &target } else { target.parent().unwrap_or(worktree) })?;
        if entry.file_type().is_symlink() {
            let points_to = fs_err::read_link(entry.path())?;
            let moved = points_to.strip_prefix(checkout).map(|inside| worktree.join(inside));
            link(&moved.unwrap_or(points_to), &target, entry.path().is_dir())?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), &target)?;
            if may_name_the_checkout(entry.path()) {
                relocate(&target, checkout, worktree)?;
            }
        }
    }
    Ok(())
}

/// Not a build cache, and not another worktree.
fn is_needed(entry: &DirEntry) -> bool {
    let has = |name: &str| entry.file_type().is_dir() && entry.path().join(name).is_file();
    let is_cache = has("CACHEDIR.TAG") && !has("pyvenv.cfg");
    !is_cache && !has(".git") && !NOT_DEPENDENCIES.iter().any(|name| entry.file_name() == *name)
}

/// A Python environment names itself in its scripts, and the project in an editable install. Left so, the checks would
/// test the user's checkout.
fn may_name_the_checkout(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_script = || {
        file.parent().is_some_and(|folder| {
            (folder.ends_with("bin") || folder.ends_with("Scripts")) && folder.with_file_name("pyvenv.cfg").is_file()
        })
    };
    name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with("__editable__") || is_script()
}

fn relocate(file: &Path, from: &Path, to: &Path) -> Result<()> {
    if let Ok(text) = omo_host::files::read_settings(file) {
        // Not where it is only the start of a neighbour's name.
        let from = regex::Regex::new(&format!(r"{}([^\w.-]|$)", regex::escape(&from.to_string_lossy())))?;
        let moved = from.replace_all(&text, |found: &regex::Captures| format!("{}{}", to.display(), &found[1]));
        fs_err::write(file, moved.as_ref())?;
    }
    Ok(())
}

#[cfg(unix)]
fn link(points_to: &Path, link: &Path, _is_folder: bool) -> std::io::Result<()> {
    fs_err::os::unix::fs::symlink(points_to, link)
}

#[cfg(windows)]
fn link(points_to: &Path, link: &Path, is_folder: bool) -> std::io::Result<()> {
    use fs_err::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(points_to, link) } else { symlink_file(points_to, link) }
}
