//! Unpacks the wanted part of a tar.gz or zip archive, and nothing outside its folder.

use std::fmt::Display;
use std::io::{BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;
use omo_host::files;
use tar::EntryType;
use zip::ZipArchive;

use super::Pin;
use crate::fault::{Fault, Reason};

pub(super) fn unpack(pin: &Pin, archive: &Path, root: &Path) -> Result<(), Fault> {
    fs_err::create_dir(root)?;
    let file = fs_err::File::open(archive)?;
    let mut tree = Tree { pin, root, bytes: 0, entries: 0 };
    if pin.archive.ends_with(".zip") { read_zip(file, &mut tree) } else { read_tar(file, &mut tree) }
}

enum Entry<'a> {
    Folder,
    File { contents: &'a mut dyn Read, executable: bool },
    Symlink(PathBuf),
    HardLink(PathBuf),
    Special,
}

fn read_tar(file: fs_err::File, tree: &mut Tree) -> Result<(), Fault> {
    let mut archive = tar::Archive::new(GzDecoder::new(file));
    for member in archive.entries().map_err(damaged)? {
        let mut member = member.map_err(damaged)?;
        let (name, size) = (member.path().map_err(damaged)?.into_owned(), member.size());
        let target = member.link_name().map_err(damaged)?.unwrap_or_default().into_owned();
        let executable = member.header().mode().is_ok_and(is_executable);
        let entry = match member.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => Entry::Folder,
            EntryType::Regular => Entry::File { contents: &mut member, executable },
            EntryType::Symlink => Entry::Symlink(target),
            EntryType::Link => Entry::HardLink(target),
            _ => Entry::Special,
        };
        tree.add(&name, size, entry)?;
    }
    Ok(())
}

fn read_zip(file: fs_err::File, tree: &mut Tree) -> Result<(), Fault> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(damaged)?;
        let (name, size) = (PathBuf::from(&*member.name().map_err(damaged)?), member.size());
        let executable = member.unix_mode().is_some_and(is_executable);
        let entry = if member.is_dir() {
            Entry::Folder
        } else if member.is_symlink() {
            // Zips are for Windows, where links cannot be relied on.
            Entry::Special
        } else {
            Entry::File { contents: &mut member, executable }
        };
        tree.add(&name, size, entry)?;
    }
    Ok(())
}

/// The folder being filled, and how much of the limits is used.
struct Tree<'a> {
    pin: &'a Pin,
    root: &'a Path,
    bytes: u64,
    entries: usize,
}

impl Tree<'_> {
    fn add(&mut self, name: &Path, size: u64, entry: Entry) -> Result<(), Fault> {
        self.count(size)?;
        let Some(relative) = self.place(name, matches!(entry, Entry::Folder))? else { return Ok(()) };
        let path = self.root.join(&relative);
        fs_err::create_dir_all(path.parent().unwrap_or(self.root))?;
        let links_outside = || refused(name, "links outside its folder");
        match entry {
            Entry::Folder => fs_err::create_dir_all(&path)?,
            Entry::File { contents, executable } => {
                write_file(contents.take(size), &path)?;
                if executable || relative == Path::new(&self.pin.program) {
                    files::make_executable(&path)?;
                }
            }
            Entry::Symlink(target) if stays_inside(&relative, &target) => symlink(&target, &path)?,
            Entry::Symlink(_) => return Err(links_outside()),
            Entry::HardLink(target) => {
                let original = self.place(&target, false)?.ok_or_else(links_outside)?;
                fs_err::hard_link(self.root.join(original), &path)?;
            }
            Entry::Special => return Err(refused(name, "is not a plain file or folder")),
        }
        Ok(())
    }

    fn count(&mut self, size: u64) -> Result<(), Fault> {
        let (bytes, entries) = (self.pin.limits.unpacked_bytes, self.pin.limits.entries);
        self.bytes = self.bytes.saturating_add(size);
        self.entries += 1;
        if self.bytes > bytes || self.entries > entries {
            let detail = format!("{} unpacks to more than {bytes} bytes or {entries} entries", self.pin.archive);
            return Err(Fault::new(Reason::TooLarge, detail));
        }
        Ok(())
    }

    /// Where an entry goes under the root, or `None` if it is not wanted.
    fn place(&self, name: &Path, is_folder: bool) -> Result<Option<PathBuf>, Fault> {
        let parts = name.components().filter(|part| *part != Component::CurDir);
        if !parts.clone().all(is_plain) {
            return Err(refused(name, "is outside its folder"));
        }
        let relative = match parts.collect::<PathBuf>().strip_prefix(&self.pin.keep) {
            Ok(rest) if rest.as_os_str().is_empty() && !is_folder => PathBuf::from(&self.pin.program),
            Ok(rest) => rest.to_owned(),
            Err(_) => return Ok(None),
        };
        if relative.ancestors().any(|step| self.root.join(step).is_symlink()) {
            return Err(refused(name, "is reached through a link"));
        }
        Ok(Some(relative))
    }
}

/// A link may climb first, no higher than the root, and then only descend: `..` after another link could go anywhere.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let mut parts = target.components().filter(|part| *part != Component::CurDir).peekable();
    let climbs = std::iter::from_fn(|| parts.next_if_eq(&Component::ParentDir)).count();
    climbs < link.components().count() && parts.all(is_plain)
}

/// Windows reads a backslash as a separator, and a colon as a drive or a stream.
fn is_plain(part: Component) -> bool {
    matches!(part, Component::Normal(name) if !name.to_string_lossy().contains(['\\', ':']))
}

fn is_executable(mode: u32) -> bool {
    mode & 0o111 != 0
}

/// Not `io::copy`, which would not tell a damaged archive from a full disk.
fn write_file(mut contents: impl Read, path: &Path) -> Result<(), Fault> {
    let mut file = fs_err::File::create(path)?;
    let mut buffer = [0; 64 * 1024];
    loop {
        match contents.read(&mut buffer).map_err(damaged)? {
            0 => return Ok(()),
            length => file.write_all(&buffer[..length])?,
        }
    }
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> Result<(), Fault> {
    Ok(fs_err::os::unix::fs::symlink(target, link)?)
}

/// Making one takes a privilege there, and no tool's Windows archive has any.
#[cfg(windows)]
fn symlink(_: &Path, link: &Path) -> Result<(), Fault> {
    Err(refused(link, "is a symbolic link"))
}

fn damaged(cause: impl Display) -> Fault {
    Fault::new(Reason::ExtractFailed, format!("the archive cannot be read: {cause}"))
}

fn refused(name: &Path, why: &str) -> Fault {
    Fault::new(Reason::UnsafeArchive, format!("the archive's entry {name:?} {why}"))
}
