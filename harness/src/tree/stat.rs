//! What the file system says about a file without opening it.

use std::time::{Duration, SystemTime};

use cap_std::fs::Metadata;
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
        #[cfg(not(unix))]
        let (executable, changed, inode) = (false, modified, 0);
        let kind = match metadata.file_type() {
            found if found.is_symlink() => Kind::Link,
            found if found.is_dir() => Kind::Folder,
            found if !found.is_file() => Kind::Special,
            _ if executable => Kind::Executable,
            _ => Kind::File,
        };
        Self { kind, size: metadata.len(), modified, changed, inode }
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

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
