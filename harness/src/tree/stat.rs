//! What the file system says about a file without opening it.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, Metadata};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File,
    Executable,
    Link,
    Folder,
    /// A pipe, socket or device.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    modified: Duration,
    /// The inode's change time, which no program can set back.
    changed: Duration,
    inode: u64,
}

impl Stat {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(|time| since_epoch(time.into_std())).unwrap_or_default();
        #[cfg(unix)]
        let (executable, changed, inode) = {
            use cap_std::fs::MetadataExt;
            let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (metadata.mode() & 0o100 != 0, changed, metadata.ino())
        };
        // The time of creation tells a file from one that took its place.
        #[cfg(not(unix))]
        let (executable, changed, inode) =
            (false, modified, metadata.created().map_or(0, |time| since_epoch(time.into_std()).as_nanos() as u64));
        let kind = match metadata.file_type() {
            found if found.is_symlink() => Kind::Link,
            found if found.is_dir() => Kind::Folder,
            found if !found.is_file() => Kind::Special,
            _ if executable => Kind::Executable,
            _ => Kind::File,
        };
        Self { kind, size: metadata.len(), modified, changed, inode }
    }

    /// Like `of`, but on Windows too it shows a write whose time was set back.
    pub fn at(folder: &Dir, leaf: &Path) -> io::Result<Self> {
        let stat = Self::of(&folder.symlink_metadata(leaf)?);
        #[cfg(windows)]
        let stat = Self { changed: change_time(folder, leaf).unwrap_or(stat.changed), ..stat };
        Ok(stat)
    }

    pub fn modified(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(self.modified)
    }

    /// Whether any write after `moment` must show here. One in the same tick of the file system's clock would not.
    pub fn settled_by(&self, moment: SystemTime) -> bool {
        let counts_whole_seconds = self.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if counts_whole_seconds { 2100 } else { 100 });
        self.changed.saturating_add(tick) < since_epoch(moment)
    }
}

/// `None` for a link or a folder, and on a file system that keeps no such time.
#[cfg(windows)]
fn change_time(folder: &Dir, leaf: &Path) -> Option<Duration> {
    use std::os::windows::io::AsRawHandle;

    use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
    use cap_std::fs::{OpenOptions, OpenOptionsExt};
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    /// Windows counts from 1601, in ticks of 100 ns.
    const UNIX_EPOCH_TICKS: i64 = 116_444_736_000_000_000;
    let mut options = OpenOptions::new();
    options.read(true).access_mode(FILE_READ_ATTRIBUTES).follow(FollowSymlinks::No);
    let file = folder.open_with(leaf, &options).ok()?;
    let (mut info, size) = (FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the handle is open, and the buffer has the type and the size that this class of information needs.
    let read =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut info).cast(), size) };
    let ticks = u64::try_from(info.ChangeTime.checked_sub(UNIX_EPOCH_TICKS)?).ok().filter(|_| read != 0)?;
    Some(Duration::from_nanos(ticks.saturating_mul(100)))
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
