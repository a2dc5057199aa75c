//! Makes a release: a binary for each platform, and the forms that a bundle is shipped in.

mod branch;
pub mod build;
mod platform;
mod tarballs;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub use branch::BRANCH;
pub use platform::Platform;

use crate::VERSION;
use crate::bundle::{ENTRIES, slashed};
use crate::plugin::LAUNCHER;

#[derive(Debug, Serialize)]
pub struct Packs {
    pub archive: PathBuf,
    pub npm: PathBuf,
    /// A bare repository with the branch [`BRANCH`].
    pub repository: PathBuf,
}

/// Packs the bundle in the folder `bundle` into the folder `out`.
pub fn pack(bundle: &Path, release: &str, out: &Path) -> Result<Packs> {
    fs_err::create_dir_all(out)?;
    let out = dunce::canonicalize(out)?;
    let packs = Packs {
        archive: out.join(format!("omo-{VERSION}.tar.gz")),
        npm: out.join(format!("{}-{VERSION}.tgz", tarballs::NPM_NAME)),
        repository: out.join("omo.git"),
    };
    let paths = files_of(bundle)?;
    tarballs::archive(bundle, &paths, &packs.archive)?;
    tarballs::npm(bundle, &paths, &packs.npm)?;
    branch::commit(bundle, &paths, release, &packs.repository)?;
    Ok(packs)
}

/// Leaves out whatever else the user keeps in the folder.
fn files_of(bundle: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in ENTRIES.iter().flat_map(|name| walkdir::WalkDir::new(bundle.join(name)).sort_by_file_name()) {
        let entry = entry?;
        if entry.file_type().is_file() {
            paths.push(slashed(entry.path().strip_prefix(bundle)?));
        }
    }
    Ok(paths)
}

/// By name, since a bundle that was made on Windows has no modes.
fn is_program(path: &str) -> bool {
    path.starts_with("dist/") || path.strip_prefix("plugin/") == Some(LAUNCHER)
}
