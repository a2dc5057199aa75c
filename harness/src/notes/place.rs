//! Where a project keeps one kind of notes, and access to it with no more power than the caller's shell has.

use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use omo_host::files;
use omo_host::lock::Lock;

use crate::engine::Caller;
use crate::text;
use crate::workspace::{Workspace, project_root};

/// In the project, so that a command in the sandbox takes the same lock as one outside it.
const LOCK: &str = ".omo/memory.lock";
const LOCK_WAIT: Duration = Duration::from_secs(30);

pub struct Place<'a> {
    caller: Caller<'a>,
    workspace: Workspace,
    /// The file or folder, from the workspace's root.
    pub home: &'static str,
}

impl<'a> Place<'a> {
    /// The nearest of `own` and `peers`, from the caller's folder up to the project's root. Else where `own` will go.
    pub fn find(caller: Caller<'a>, own: &'static str, peers: &'static str) -> Result<Self> {
        let top = project_root(caller.cwd);
        let at = |folder, home| Ok(Self { caller, workspace: Workspace::open(folder)?, home });
        for folder in caller.cwd.ancestors().take_while(|folder| folder.starts_with(top)) {
            match [own, peers].map(|home| folder.join(home).symlink_metadata().is_ok()) {
                [true, true] => bail!("both {own} and {peers} exist; move the contents into one, and remove the other"),
                [true, false] => return at(folder, own),
                [false, true] => return at(folder, peers),
                [false, false] => {}
            }
        }
        at(if caller.shell.can_write(&top.join(own))? { top } else { caller.cwd }, own)
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// The names in the home folder, sorted.
    pub fn list(&self) -> Result<Vec<String>> {
        self.ensure_readable(self.home)?;
        // The listing itself would pass off a folder that cannot be read as an empty one.
        files::optional(fs_err::read_dir(self.root().join(self.home)))?;
        Ok(self.workspace.list(self.home))
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: &str, most_megabytes: u64) -> Result<Option<Vec<u8>>> {
        self.ensure_readable(path)?;
        let Some(file) = files::optional(self.workspace.open_file(path))? else { return Ok(None) };
        let (size, limit) = (file.metadata()?.len(), most_megabytes << 20);
        ensure!(size <= limit, "{path} is over the limit of {most_megabytes} MB; move part of it to another file");
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(limit).read_to_end(&mut bytes).with_context(|| path.to_owned())?;
        Ok(Some(bytes))
    }

    /// Keeps other writers out, from before a read until after the write that depends on it.
    pub fn lock(&self) -> Result<Lock> {
        self.ensure_writable(LOCK)?;
        let deadline = Instant::now() + LOCK_WAIT;
        loop {
            if let Some(lock) = Lock::try_on(self.workspace.open_to_append(LOCK)?)? {
                return Ok(lock);
            }
            let may_wait = Instant::now() < deadline && !(self.caller.cancelled)();
            ensure!(may_wait, "another process holds {LOCK}, so nothing was written; try again once it has ended");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn write(&self, path: &str, contents: &[u8]) -> Result<()> {
        self.ensure_writable(path)?;
        Ok(self.workspace.write(path, contents)?)
    }

    /// Returns once the bytes are on the disk.
    pub fn append(&self, path: &str, contents: &[u8]) -> Result<()> {
        self.ensure_writable(path)?;
        let mut file = self.workspace.open_to_append(path)?;
        file.write_all(contents).and_then(|()| file.sync_data()).with_context(|| path.to_owned())
    }

    fn ensure_readable(&self, path: &str) -> Result<()> {
        let shown = || text::line(path, 300);
        let Some(resolved) = self.workspace.relative(Path::new(path)) else {
            bail!("{} is behind a link that leads out of the project; put a copy in its place", shown())
        };
        ensure!(self.caller.shell.can_read(&self.root().join(resolved)), "{} may not be read in this sandbox", shown());
        Ok(())
    }

    fn ensure_writable(&self, path: &str) -> Result<()> {
        if let Some(link) = Path::new(path).ancestors().find(|part| self.root().join(part).is_symlink()) {
            let link = text::line(&link.to_string_lossy(), 300);
            bail!("{link} is a link, which omo does not write through; put a copy in its place");
        }
        self.caller.resolve_for_writing(&self.root().join(path)).context("nothing was written")?;
        Ok(())
    }
}
