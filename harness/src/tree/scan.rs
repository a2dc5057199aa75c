//! Finding a tree's files, through its submodules and nested repositories.

use anyhow::Result;
use serde::Serialize;

use super::Name;
use super::cursor::{Root, as_path};
use super::git::{self, Listing};
use super::stat::{Kind, Stat};
use super::walk;

#[derive(Serialize)]
pub struct Found {
    pub name: Name,
    pub stat: Stat,
}

/// Regular files and links, sorted by name.
pub fn files(root: &Root) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    let mut pending = vec![Name::new()];
    while let Some(folder) = pending.pop() {
        let found = inside(root, &folder)?;
        for inner in found.iter().filter(|inner| inner.stat.kind == Kind::Folder && inner.name != folder) {
            // Where a tracked file became a folder, git has already listed what is in it.
            let prefix = [&inner.name[..], b"/"].concat();
            let next = found.get(found.partition_point(|other| other.name < prefix));
            if !next.is_some_and(|next| next.name.starts_with(&prefix)) {
                pending.push(inner.name.clone());
            }
        }
        files.extend(found.into_iter().filter(|file| !matches!(file.stat.kind, Kind::Folder | Kind::Special)));
    }
    Ok(sorted(files))
}

fn inside(root: &Root, folder: &[u8]) -> Result<Vec<Found>> {
    let path = root.path().join(as_path(folder));
    if git::is_repository(&path) {
        let listed = |listing| stat_all(root, git::list(&path, folder, listing)?);
        // Both mostly wait for git, so they stay off the pool that does the looking.
        let (tracked, untracked) = std::thread::scope(|scope| {
            let untracked = scope.spawn(|| listed(Listing::Untracked));
            (listed(Listing::Tracked), untracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        match (tracked, untracked) {
            (Ok(mut found), Ok(untracked)) => {
                found.extend(untracked);
                return Ok(sorted(found));
            }
            (Err(error), _) | (_, Err(error)) if folder.is_empty() => return Err(error),
            // A nested repository that git cannot read, such as a test fixture, still has files.
            _ => {}
        }
    }
    stat_all(root, walk::list(root, folder, walk::MAX_FILES)?).map(sorted)
}

fn stat_all(root: &Root, names: Vec<Name>) -> Result<Vec<Found>> {
    let stats = root.visit(&names, |name| name, |_, folder, leaf| Stat::at(folder, leaf))?;
    Ok(names.into_iter().zip(stats).filter_map(|(name, stat)| Some(Found { name, stat: stat? })).collect())
}

/// A file in a merge conflict is listed once for each side.
fn sorted(mut files: Vec<Found>) -> Vec<Found> {
    files.sort_by(|one, other| one.name.cmp(&other.name));
    files.dedup_by(|one, other| one.name == other.name);
    files
}
