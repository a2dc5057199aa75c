//! Writing, copying and comparing files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use omo_host::digest;
use walkdir::WalkDir;

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs_err::read_to_string(path).unwrap()
}

/// Makes the folders above the file too.
#[track_caller]
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs_err::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    // A hard link is shared with other tests, so it is replaced and not written through.
    if path.as_ref().metadata().is_ok_and(|file| file.nlink() > 1) {
        fs_err::remove_file(&path).unwrap();
    }
    fs_err::write(path, contents).unwrap();
}

pub fn write_program(path: impl AsRef<Path>, script: &str) {
    write(&path, format!("#!/bin/sh\n{script}\n"));
    fs_err::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

pub fn copy_tree(from: &Path, to: &Path) {
    for entry in WalkDir::new(from) {
        let entry = entry.unwrap();
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target).unwrap();
        } else {
            fs_err::copy(entry.path(), target).unwrap();
        }
    }
}

/// Every file, link and folder under a folder, with its contents and mode.
#[derive(Debug)]
pub struct Snapshot(BTreeMap<String, String>);

impl Snapshot {
    pub fn of(folder: &Path) -> Self {
        Self::without(folder, |_| false)
    }

    /// Leaves out each path, relative to `folder`, that `skip` accepts, and all below it.
    pub fn without(folder: &Path, skip: impl Fn(&str) -> bool) -> Self {
        let name = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().into_owned();
        let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| !skip(&name(entry.path())));
        Self(entries.map(Result::unwrap).map(|entry| (name(entry.path()), describe(entry.path()))).collect())
    }

    /// The paths that were added, removed or changed.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let paths: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        paths.into_iter().filter(|path| self.0.get(*path) != other.0.get(*path)).map(String::as_str).collect()
    }

    pub fn paths(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    #[track_caller]
    pub fn assert_same(&self, other: &Self) {
        let differences = self.differences(other);
        assert!(differences.is_empty(), "these files differ: {differences:#?}");
    }
}

fn describe(path: &Path) -> String {
    match path.read_link() {
        Ok(target) => format!("link to {}", target.display()),
        Err(_) if path.is_dir() => "folder".to_owned(),
        Err(_) => format!("{:o} {}", path.metadata().unwrap().permissions().mode(), digest::of_file(path).unwrap()),
    }
}
