//! What one thread has been told since it began or was last compacted, so that nothing is said twice.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use omo_host::{Layout, digest, files};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::rules::Seen;
use crate::text;

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// It has the working agreement, if it is the root, and the standing rules.
    pub briefed: bool,
    pub skills: BTreeSet<String>,
    pub languages: BTreeSet<String>,
    pub rules: Seen,
    /// Why edited files could not be checked.
    pub unchecked: BTreeSet<String>,
}

impl Stored for Memory {
    const FORMAT: u32 = 1;
}

impl Memory {
    /// Compaction drops what the model was told, not what the user was.
    pub fn forget(&mut self) {
        self.rules.forget_rules();
        *self = Self { rules: std::mem::take(&mut self.rules), ..Self::default() };
    }

    pub fn update<T>(layout: &Layout, session: &str, thread: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let folder = Session::folder(layout, session);
        let path = folder.join(format!("told-{}.json", text::file_name(thread)));
        let _lock = Lock::exclusive(&folder.join("told.lock"))?;
        // Losing it costs only a repeat.
        let before = Self::load(&path).ok().flatten().unwrap_or_default();
        let mut memory = before.clone();
        let result = change(&mut memory);
        if memory != before {
            memory.save(&path)?;
        }
        Ok(result)
    }
}

/// One session in 256 clears out those that have been idle for months. Their runs stay, and can be resumed.
pub fn sweep_now_and_then(layout: &Layout, session: &str) {
    let own = Session::folder(layout, session);
    if let Some(all) = own.parent().filter(|_| digest::of_bytes(session).starts_with("00")) {
        let age = |folder: &std::path::Path| folder.metadata().ok()?.modified().ok()?.elapsed().ok();
        for idle in files::children(all).into_iter().filter(|folder| *folder != own && age(folder) > Some(KEPT_FOR)) {
            let _ = files::remove(&idle);
        }
    }
}
