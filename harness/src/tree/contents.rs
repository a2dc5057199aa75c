//! Hashing the files that the cache does not know.

use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use cap_std::fs::Dir;
use omo_host::digest;
use sha2::{Digest, Sha256};

use super::Name;
use super::cache::{self, Cache, Known};
use super::cursor::{Root, open_regular};
use super::scan::Found;
use super::stat::{Kind, Stat};

/// A larger file counts by its metadata, so that a disk image cannot hold up the gate.
const MAX_READ: u64 = 256 << 20;

pub type Hash = [u8; 16];

#[derive(Debug)]
pub struct File {
    pub name: Name,
    pub stat: Stat,
    pub hash: Hash,
}

pub fn hash(bytes: &[u8]) -> Hash {
    let full = Sha256::digest(bytes);
    std::array::from_fn(|index| full[index])
}

/// `found` is sorted by name, and was looked at after `started`.
pub fn identify(root: &Root, found: Vec<Found>, cache: &Cache, started: SystemTime) -> Result<Vec<File>> {
    let stored = cache.read();
    let mut known = cache::decode(&stored).unwrap_or_default().into_iter().peekable();
    let (mut files, mut unknown) = (Vec::with_capacity(found.len()), Vec::new());
    for Found { name, stat } in found {
        while known.next_if(|known| known.name < &name[..]).is_some() {}
        let hash = known.next_if(|known| known.name == name && known.stat == stat).map(|known| known.hash);
        if hash.is_none() {
            unknown.push(files.len());
        }
        files.push(File { name, stat, hash: hash.unwrap_or_default() });
    }

    let to_read: Vec<_> = unknown.iter().map(|index| &files[*index]).collect();
    let hashes = root.visit(&to_read, |file| &file.name, |file, folder, leaf| read(&file.stat, folder, leaf))?;
    let mut worth_keeping = vec![true; files.len()];
    for (index, read) in unknown.iter().zip(hashes) {
        let (file, read) = (&mut files[*index], read.flatten());
        worth_keeping[*index] = read.is_some() && file.stat.settled_by(started);
        // A file that cannot be read still counts, by all that can be seen of it.
        file.hash = match read {
            Some(hash) => hash,
            None => hash(&postcard::to_stdvec(&file.stat)?),
        };
    }

    if unknown.iter().any(|index| worth_keeping[*index]) {
        let kept = files.iter().zip(worth_keeping).filter(|(_, keep)| *keep);
        let known = kept.map(|(file, _)| Known { name: &file.name, stat: file.stat, hash: file.hash });
        cache.write(&known.collect::<Vec<_>>());
    }
    Ok(files)
}

fn read(stat: &Stat, folder: &Dir, leaf: &Path) -> io::Result<Option<Hash>> {
    let contents = || match stat.kind {
        Kind::Link => Ok(hash(folder.read_link_contents(leaf)?.as_os_str().as_encoded_bytes())),
        _ => Ok(hash(digest::of_reader(open_regular(folder, leaf)?.take(stat.size))?.as_bytes())),
    };
    match (stat.size <= MAX_READ).then(contents).transpose() {
        // It became another kind of file a moment ago.
        Err(_) if Stat::at(folder, leaf)? != *stat => Ok(None),
        read => read,
    }
}
