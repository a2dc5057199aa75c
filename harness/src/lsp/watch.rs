//! Which of a project's files changed on disk. Looking, unlike being notified, cannot lag behind a shell command.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::language;
use crate::tree::stat::Stat;

const MAX_ENTRIES: usize = 20_000;
const SKIPPED_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];
const GENERATED_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const PROJECT_FILES: [&str; 6] = ["json", "toml", "mod", "sum", "work", "lock"];

/// Numbered as in the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

#[derive(Default)]
pub struct Watch {
    folders: HashMap<PathBuf, Option<Stat>>,
    files: HashMap<PathBuf, Option<Stat>>,
}

pub fn stamp(path: &Path) -> Option<Stat> {
    Some(Stat::of(&cap_std::fs::Metadata::from_just_metadata(path.symlink_metadata().ok()?)))
}

impl Watch {
    /// Since the last look. The first finds none. `like` is a file of the server's own kind.
    pub fn changes(&mut self, root: &Path, like: &Path, can_read: &dyn Fn(&Path) -> bool) -> Vec<(PathBuf, Change)> {
        let is_first = self.folders.is_empty();
        let mut changes = Vec::new();
        self.files.retain(|path, seen| {
            let now = stamp(path);
            if std::mem::replace(seen, now) != now {
                changes.push((path.clone(), if now.is_some() { Change::Changed } else { Change::Deleted }));
            }
            now.is_some()
        });
        self.folders.entry(root.to_owned()).or_default();
        let mut unlisted: Vec<_> =
            self.folders.iter().filter(|(path, seen)| stamp(path) != **seen).map(|(path, _)| path.clone()).collect();
        while let Some(folder) = unlisted.pop() {
            self.folders.insert(folder.clone(), stamp(&folder));
            let is_generated = folder != root && GENERATED_MARKS.iter().any(|mark| folder.join(mark).exists());
            if is_generated || folder.is_symlink() || !can_read(&folder) {
                continue;
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(MAX_ENTRIES) {
                let (path, name) = (entry.path(), entry.file_name());
                let is_skipped =
                    name.as_encoded_bytes().starts_with(b".") || SKIPPED_FOLDERS.iter().any(|it| name == *it);
                let is_known = self.files.contains_key(&path) || self.folders.contains_key(&path);
                if is_skipped || is_known || self.files.len() + self.folders.len() >= MAX_ENTRIES {
                    continue;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.folders.insert(path.clone(), None);
                    unlisted.push(path);
                } else if matters(&path, like) {
                    self.files.insert(path.clone(), stamp(&path));
                    changes.push((path, Change::Created));
                }
            }
        }
        changes.retain(|(path, _)| !is_first && can_read(path));
        changes
    }
}

fn matters(path: &Path, like: &Path) -> bool {
    let is_listed = |extension| like.extension() == Some(extension) || PROJECT_FILES.iter().any(|it| extension == *it);
    language::of(path).is_some() || path.extension().is_some_and(is_listed)
}
