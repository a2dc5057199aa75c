//! Reading a source file on a caller's behalf.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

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

    /// The text as it is on disk, with any BOM and carriage returns.
    pub fn read_source(&self, path: &Path) -> io::Result<String> {
        let resolved = self.resolve(path)?;
        let refused = |why: &str| io::Error::new(io::ErrorKind::InvalidData, format!("{} {why}", path.display()));
        let parts = resolved.parent().zip(resolved.file_name().and_then(|name| name.to_str()));
        let (folder, name) = parts.ok_or_else(|| refused("is not a file"))?;
        let file = Workspace::open(folder)?.open_file(name)?;
        if file.metadata()?.len() > MAX_BYTES {
            return Err(refused(&format!("is larger than the limit of {} MB", MAX_BYTES >> 20)));
        }
        let text = io::read_to_string(file.take(MAX_BYTES)).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| refused("is binary, or not UTF-8 text"))
    }
}
