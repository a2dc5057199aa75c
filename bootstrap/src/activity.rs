//! When a hook last really ran, which is what tells "installed" from "seen working".

use std::path::PathBuf;

use jiff::Timestamp;
use omo_host::Layout;

fn marker(layout: &Layout, release: &str) -> PathBuf {
    layout.binaries().join(release).join("hook-ran")
}

/// No hook fails for want of this note.
pub fn record_hook(layout: &Layout, release: &str) {
    let file = std::fs::OpenOptions::new().create(true).append(true).open(marker(layout, release));
    let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
}

pub fn last_hook(layout: &Layout, release: &str) -> Option<Timestamp> {
    std::fs::metadata(marker(layout, release)).ok()?.modified().ok()?.try_into().ok()
}
