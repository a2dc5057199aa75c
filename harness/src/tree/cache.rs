//! Remembered content hashes. Losing them only costs time, so no fault here is reported.

use std::path::{Path, PathBuf};

use omo_host::{digest, files};
use serde::{Deserialize, Serialize};

use super::contents::{Hash, hash};
use super::stat::Stat;

const FORMAT: &[u8] = b"omo tree cache 1\n";

#[derive(Serialize, Deserialize)]
pub struct Known<'a> {
    pub name: &'a [u8],
    pub stat: Stat,
    pub hash: Hash,
}

pub struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: &Path, root: &Path) -> Self {
        Self(folder.join(format!("{}.tree", &digest::of_bytes(root.as_os_str().as_encoded_bytes())[..32])))
    }

    pub fn read(&self) -> Vec<u8> {
        files::read(&self.0, files::STATE_MEGABYTES).unwrap_or_default()
    }

    /// `known` is sorted by name.
    pub fn write(&self, known: &[Known]) {
        if let Ok(body) = postcard::to_stdvec(known) {
            let _ = files::write_atomic(&self.0, [FORMAT, &hash(&body), &body].concat());
        }
    }
}

/// `None` for a damaged cache, or one in another format.
pub fn decode(bytes: &[u8]) -> Option<Vec<Known<'_>>> {
    let (checksum, body) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
    let (intact, known) = rayon::join(|| hash(body) == *checksum, || postcard::from_bytes(body).ok());
    known.filter(|_| intact)
}
