//! Reading and writing a file on a caller's behalf.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::engine::Caller;
use crate::workspace::Workspace;

pub const MAX_BYTES: u64 = 2 << 20;

/// A file that a patch changed.
#[derive(Debug)]
pub struct Edit {
    pub path: PathBuf,
    /// Empty for a new file. `None` if omo did not see it before the patch.
    pub before: Option<String>,
    pub after: io::Result<String>,
}

impl Caller<'_> {
    /// The path with links resolved, if the caller's shell could read it and no link leads out of its project.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let named = self.cwd.join(path);
        let resolved = fs_err::canonicalize(&named).map(|resolved| dunce::simplified(&resolved).to_owned())?;
        let refused = |why| Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{} {why}", path.display())));
        let mut inside = named.ancestors().take_while(|part| part.starts_with(self.cwd));
        if !resolved.starts_with(self.cwd) && inside.any(Path::is_symlink) {
            return refused("is a link that leads out of the project; name its target");
        }
        if self.shell.can_read(&resolved) { Ok(resolved) } else { refused("may not be read in this sandbox") }
    }

    /// Like `resolve`, for a file that the caller's shell could write. Neither it nor its folder need exist.
    pub fn resolve_for_writing(&self, path: &Path) -> io::Result<PathBuf> {
        let refused = |why| Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{} {why}", path.display())));
        let named = self.cwd.join(path);
        let existing = named.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&named);
        let mut resolved = self.resolve(existing)?;
        for part in named.components().skip(existing.components().count()) {
            let Component::Normal(name) = part else { return refused("passes through a folder that does not exist") };
            resolved.push(name);
        }
        if !self.shell.can_write(&resolved).map_err(io::Error::other)? {
            return refused("may not be written in this sandbox");
        }
        match resolved.metadata() {
            Ok(found) if !found.is_file() => refused("is not a file"),
            Ok(found) if found.permissions().readonly() => refused("is read-only"),
            _ => Ok(resolved),
        }
    }

    /// Creates or replaces a file in one step, where the caller's shell could.
    pub fn write_file(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let resolved = self.resolve_for_writing(path)?;
        // From the root down, so that a folder swapped for a link since the check is not followed.
        let root = resolved.ancestors().last().unwrap_or(&resolved);
        let names: Option<Vec<_>> = resolved.iter().skip(root.iter().count()).map(|name| name.to_str()).collect();
        let names = names.ok_or_else(|| io::Error::other(format!("the path of {} is not UTF-8", path.display())))?;
        Workspace::open(root)?.write(&names.join("/"), contents)
    }

    pub fn open_file(&self, path: &Path) -> io::Result<std::fs::File> {
        let resolved = self.resolve(path)?;
        let parts = resolved.parent().zip(resolved.file_name().and_then(|name| name.to_str()));
        let (folder, name) = parts.ok_or_else(|| io::Error::other(format!("{} is not a file", path.display())))?;
        Workspace::open(folder)?.open_file(name)
    }

    /// The text as it is on disk, with any BOM and carriage returns.
    pub fn read_source(&self, path: &Path) -> io::Result<String> {
        let refused = |why: &str| io::Error::new(io::ErrorKind::InvalidData, format!("{} {why}", path.display()));
        let file = self.open_file(path)?;
        if file.metadata()?.len() > MAX_BYTES {
            return Err(refused(&format!("is larger than the limit of {} MB", MAX_BYTES >> 20)));
        }
        let text = io::read_to_string(file.take(MAX_BYTES)).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| refused("is binary, or not UTF-8 text"))
    }
}
