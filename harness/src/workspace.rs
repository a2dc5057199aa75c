//! A project's folder, which the model can write too. omo runs outside the sandbox, so its reads never follow a link
//! out of the folder and its writes follow no link at all.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf, is_separator};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};
use omo_host::files;
pub use omo_host::files::repository_root;

#[derive(Debug)]
pub struct Workspace {
    root: PathBuf,
    folder: Dir,
}

/// The repository's root. Outside git, the nearest folder that holds `.omo`, else `start`.
pub fn project_root(start: &Path) -> &Path {
    // A home folder's `.omo` is another program's, and anyone can put one in a folder such as /tmp.
    let home = std::env::home_dir();
    let mut own = start.ancestors().take_while(|folder| Some(*folder) != home.as_deref() && !is_shared(folder));
    repository_root(start).or_else(|| own.find(|folder| folder.join(".omo").is_dir())).unwrap_or(start)
}

#[cfg(unix)]
fn is_shared(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o002 != 0)
}

#[cfg(not(unix))]
fn is_shared(folder: &Path) -> bool {
    folder.parent().is_none()
}

impl Workspace {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = named(root, dunce::canonicalize(root))?;
        let folder = named(&root, Dir::open_ambient_dir(&root, cap_std::ambient_authority()))?;
        Ok(Self { root, folder })
    }

    /// Opens a root that was resolved earlier, unless a link has since been put in its way.
    pub fn reopen(root: &Path) -> io::Result<Self> {
        let workspace = Self::open(root)?;
        if workspace.root == root { Ok(workspace) } else { named(root, Err(io::Error::other("is now a link"))) }
    }

    /// The nearest folder from `start` up to its project's root that holds `.omo`, else `start` itself.
    pub fn around(start: &Path) -> io::Result<Self> {
        let start = named(start, dunce::canonicalize(start))?;
        let top = project_root(&start);
        let mut inside = start.ancestors().take_while(|folder| folder.starts_with(top));
        Self::open(inside.find(|folder| folder.join(".omo").is_dir()).unwrap_or(&start))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path as given by a user, made relative with forward slashes. `None` if it lies outside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let full = self.root.join(path);
        let resolved = dunce::canonicalize(&full).unwrap_or(full);
        let inside = resolved.strip_prefix(&self.root).ok()?;
        let parts =
            inside.components().map(|part| matches!(part, Component::Normal(_)).then(|| part.as_os_str().to_str())?);
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// Opens a regular file, without waiting on a pipe that stands in its place.
    pub fn open_file(&self, path: &str) -> io::Result<std::fs::File> {
        let file = named(path, self.folder.open_with(path, OpenOptions::new().read(true).nonblock(true)))?;
        named(path, regular(file)).map(File::into_std)
    }

    /// `None` if there is no such file. One over `limit` bytes is refused unread.
    pub fn read_text(&self, path: &str, limit: u64) -> io::Result<Option<String>> {
        let Some(file) = files::optional(self.open_file(path))? else { return Ok(None) };
        if file.metadata()?.len() > limit {
            return named(path, Err(io::Error::other(format!("larger than the limit of {} KB", limit / 1024))));
        }
        let text = io::read_to_string(file.take(limit)).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => io::Error::new(error.kind(), "not UTF-8 text; save it as UTF-8"),
            _ => error,
        });
        named(path, text).map(Some)
    }

    /// The names in a folder, sorted. A folder that cannot be listed holds nothing.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.folder.read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// Replaces a file in one step, keeping its mode.
    pub fn write(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        let replace = || {
            let (folder, name) = self.parent_of(path)?;
            let staged = format!(".{name}.omo-staged");
            files::optional(folder.remove_file(&staged))?;
            let mut file = folder.open_with(&staged, OpenOptions::new().write(true).create_new(true))?;
            file.write_all(contents)?;
            if let Some(old) = folder.symlink_metadata(name).ok().filter(|old| old.is_file()) {
                file.set_permissions(old.permissions())?;
            }
            folder.rename(&staged, &folder, name)
        };
        named(path, replace())
    }

    pub fn append(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        named(path, self.open_to_append(path)?.write_all(contents))
    }

    /// Creates the file if need be.
    pub fn open_to_append(&self, path: &str) -> io::Result<std::fs::File> {
        let open = || {
            let (folder, name) = self.parent_of(path)?;
            let mut options = OpenOptions::new();
            // Windows locks a file only through a handle that can read it.
            options.read(true).append(true).create(true).follow(FollowSymlinks::No).nonblock(true);
            let file = regular(folder.open_with(name, &options)?)?;
            if file.metadata()?.nlink() > 1 {
                return Err(io::Error::other("a hard link, which omo does not write through"));
            }
            Ok(file.into_std())
        };
        named(path, open())
    }

    /// Renames a file within its folder.
    pub fn add_suffix(&self, path: &str, suffix: &str) -> io::Result<()> {
        let (folder, name) = named(path, self.parent_of(path))?;
        named(path, folder.rename(name, &folder, format!("{name}{suffix}")))
    }

    fn parent_of<'a>(&self, path: &'a str) -> io::Result<(Dir, &'a str)> {
        let (parents, name) = path.rsplit_once(is_separator).unwrap_or(("", path));
        let mut folder = self.folder.try_clone()?;
        for part in parents.split(is_separator).filter(|part| !part.is_empty()) {
            // If this fails for any reason but "it exists", so does the next line.
            let _ = folder.create_dir(part);
            folder = folder.open_dir_nofollow(part)?;
        }
        Ok((folder, name))
    }
}

fn regular(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

fn named<T>(path: impl AsRef<Path>, result: io::Result<T>) -> io::Result<T> {
    result.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.as_ref().display())))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_give_no_way_out() {
        let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let secret = outside.path().join("secret");
        fs_err::write(&secret, "kept").unwrap();
        fs_err::create_dir(inside.path().join(".git")).unwrap();
        symlink(outside.path(), inside.path().join("out")).unwrap();
        symlink(".git", inside.path().join("protected")).unwrap();
        symlink(&secret, inside.path().join("soft")).unwrap();
        fs_err::hard_link(&secret, inside.path().join("hard")).unwrap();
        let workspace = Workspace::open(inside.path()).unwrap();

        for path in ["out/secret", "soft", "../x"] {
            assert!(workspace.read_text(path, 100).is_err(), "{path}");
        }
        for path in ["out/secret", "soft", "hard", "protected/config"] {
            assert!(workspace.append(path, b"x").is_err(), "{path}");
        }
        assert!(workspace.write("out/secret", b"x").is_err() && workspace.write("protected/config", b"x").is_err());
        workspace.write("soft", b"x").unwrap();
        assert_eq!(fs_err::read_to_string(secret).unwrap(), "kept");
        assert_eq!(workspace.relative(Path::new("out/secret")), None);
    }
}
