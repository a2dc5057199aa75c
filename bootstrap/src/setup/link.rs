//! The `omo` command in the user's bin folder.

use std::env;
use std::path::{Path, PathBuf};

use omo_host::{Layout, files};

use super::shim;
use crate::binaries::same_file;
use crate::fault::Fault;
use crate::receipt::Receipt;

fn chosen_folder() -> Option<PathBuf> {
    std::path::absolute(env::var_os("CODEX_LOCAL_BIN_DIR")?).ok()
}

fn users_folder(layout: &Layout) -> Option<PathBuf> {
    let is_default_home = Layout::default_codex_home()? == layout.codex_home();
    // Only Linux has a standard one.
    let standard = || directories::BaseDirs::new()?.executable_dir().map(Path::to_owned);
    is_default_home.then(|| standard().or_else(|| Some(env::home_dir()?.join(".local").join("bin"))))?
}

/// Most wanted first. A second Codex home keeps to itself, so that it cannot take over the first one's command.
pub fn possible_folders(layout: &Layout) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        [chosen_folder(), users_folder(layout), Some(layout.codex_home().join("bin"))].into_iter().flatten().collect();
    folders.dedup();
    folders
}

pub fn path(layout: &Layout) -> PathBuf {
    possible_folders(layout).swap_remove(0).join(if cfg!(windows) { "omo.cmd" } else { "omo" })
}

pub fn is_ours(layout: &Layout, link: &Path) -> bool {
    target(link).is_some_and(|target| target.starts_with(layout.binaries()))
}

pub fn target(link: &Path) -> Option<PathBuf> {
    if cfg!(windows) { shim::target(link) } else { fs_err::read_link(link).ok() }
}

pub fn is_on_path(link: &Path) -> bool {
    let folder = link.parent().unwrap_or(link);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|entry| same_file(&entry, folder))
}

pub fn install(layout: &Layout, binary: &Path, receipt: &mut Receipt) -> Result<String, Fault> {
    let link = path(layout);
    let folder = link.parent().unwrap_or(&link);
    // An earlier pass may have seen another bin folder, and its link must not be left dangling.
    for earlier in receipt.links.iter().filter(|earlier| is_ours(layout, earlier)) {
        point(earlier, binary)?;
    }
    if fs_err::symlink_metadata(&link).is_ok() && !is_ours(layout, &link) {
        return Ok(format!("kept {}, which is not omo's", link.display()));
    }
    receipt.note_new_folders(folder);
    receipt.links.insert(link.clone());
    receipt.store(layout)?;
    fs_err::create_dir_all(folder)?;
    point(&link, binary)?;
    let note = if is_on_path(&link) { String::new() } else { format!("; {} is not on PATH", folder.display()) };
    Ok(format!("{}{note}", link.display()))
}

fn point(link: &Path, binary: &Path) -> std::io::Result<()> {
    if target(link).is_some_and(|target| target == binary) {
        return Ok(());
    }
    if cfg!(windows) {
        return shim::write(link, binary);
    }
    let staged = link.with_file_name(".omo-link");
    files::remove(&staged)?;
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(binary, &staged)?;
    fs_err::rename(staged, link)
}
