//! A tree's files at one moment, and what can be asked of them. Paths in and out are relative to the tree's folder.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use omo_host::locked;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::contents::File;
use super::inputs::Selector;
use super::test_names::is_test;
use super::{Name, parts};

const SHORT_BYTES: usize = 12;

#[derive(Debug)]
pub struct Snapshot {
    /// Sorted by name.
    files: Vec<File>,
    folder: Name,
    selector: Selector,
    whole: OnceLock<String>,
    narrowed: Mutex<HashMap<Vec<String>, String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Removed,
}

impl Snapshot {
    pub(super) fn new(files: Vec<File>, folder: Name) -> Self {
        Self { files, folder, selector: Selector::default(), whole: OnceLock::new(), narrowed: Mutex::default() }
    }

    /// A digest of the names, contents, executable bits and link targets of the files that `inputs` match. It covers
    /// the whole tree if there are no inputs, or if one matches nothing: a typo must not keep a receipt for ever.
    pub fn fingerprint(&self, inputs: &[String]) -> String {
        let whole = || self.whole.get_or_init(|| digest(self.files.iter())).clone();
        let mut narrowed = locked(&self.narrowed);
        let compute = || match self.matching(inputs) {
            Some(chosen) => digest(chosen.into_iter().map(|index| &self.files[index])),
            None => whole(),
        };
        narrowed.entry(inputs.to_vec()).or_insert_with(compute).clone()
    }

    /// Sorted by path.
    pub fn changes_since(&self, earlier: &Snapshot) -> Vec<Change> {
        let current = self.files.iter().filter_map(|file| match earlier.find(&file.name) {
            None => Some((file, ChangeKind::Added)),
            Some(old) => {
                ((old.hash, old.stat.kind) != (file.hash, file.stat.kind)).then_some((file, ChangeKind::Modified))
            }
        });
        let removed = earlier.files.iter().filter(|old| self.find(&old.name).is_none());
        let all = current.chain(removed.map(|old| (old, ChangeKind::Removed)));
        let mut changes: Vec<_> = all.map(|(file, kind)| Change { path: self.path(file), kind }).collect();
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes
    }

    /// The latest modification time among the files whose path `ignoring` does not claim.
    pub fn newest_change(&self, ignoring: &dyn Fn(&str) -> bool) -> Option<SystemTime> {
        self.files.iter().fold(None, |newest, file| match file.stat.modified() {
            modified if modified > newest && !ignoring(&self.path(file)) => modified,
            _ => newest,
        })
    }

    /// The path and a short content hash of each file that is named like a test.
    pub fn test_files(&self) -> BTreeMap<String, String> {
        let tests = self.files.iter().filter(|file| is_test(&file.name));
        tests.map(|file| (self.path(file), hex::encode(&file.hash[..SHORT_BYTES]))).collect()
    }

    fn matching(&self, inputs: &[String]) -> Option<Vec<usize>> {
        let select = |input: &String| self.selector.select(&self.files, &self.folder, input);
        let each = inputs.iter().map(|input| Some(select(input)).filter(|chosen| !chosen.is_empty()));
        let mut chosen = each.collect::<Option<Vec<_>>>()?.concat();
        chosen.sort_unstable();
        chosen.dedup();
        (!chosen.is_empty()).then_some(chosen)
    }

    fn find(&self, name: &Name) -> Option<&File> {
        self.files.binary_search_by(|file| file.name.cmp(name)).ok().map(|index| &self.files[index])
    }

    fn path(&self, file: &File) -> String {
        let shared = parts(&self.folder).zip(parts(&file.name)).take_while(|(one, other)| one == other).count();
        let up = parts(&self.folder).skip(shared).map(|_| &b".."[..]);
        String::from_utf8_lossy(&up.chain(parts(&file.name).skip(shared)).collect::<Vec<_>>().join(&b'/')).into_owned()
    }
}

fn digest<'a>(files: impl Iterator<Item = &'a File>) -> String {
    let mut hasher = Sha256::new();
    for file in files {
        hasher.update(&file.name);
        hasher.update([0, file.stat.kind as u8]);
        hasher.update(file.hash);
    }
    hex::encode(&hasher.finalize()[..SHORT_BYTES])
}
