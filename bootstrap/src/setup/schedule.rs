//! When a session should start the bootstrap.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use omo_host::Layout;
use omo_host::stored::Stored;
use serde::{Deserialize, Serialize};

use crate::fault::Component;
use crate::git_bash;

/// The wait after each failed pass in a row, in minutes. The last one repeats.
const BACK_OFF: [i64; 6] = [0, 5, 30, 120, 480, 1440];

#[derive(Debug, PartialEq, Eq)]
pub enum Due {
    /// No pass has finished for this release.
    First,
    Retry(Vec<Component>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LastPass {
    release: String,
    /// An older binary may have made the pass, with its older pins.
    by_version: String,
    pub finished_at: Timestamp,
    pub degraded: Vec<Component>,
    failures_in_a_row: usize,
}

impl Stored for LastPass {
    const FORMAT: u32 = 1;
}

impl LastPass {
    pub fn for_release(layout: &Layout, release: &str) -> Option<Self> {
        Self::load(&path(layout)).ok()?.filter(|pass| pass.release == release && pass.by_version == crate::VERSION)
    }

    fn retry_is_due(&self, now: Timestamp) -> bool {
        let Some(failures_before) = self.failures_in_a_row.checked_sub(1) else { return false };
        let waited = now.duration_since(self.finished_at);
        // A clock that was set back must not put the retry off.
        waited.is_negative() || waited >= SignedDuration::from_mins(BACK_OFF[failures_before.min(BACK_OFF.len() - 1)])
    }
}

fn path(layout: &Layout) -> PathBuf {
    layout.bootstrap().join("last-pass.json")
}

pub fn due(layout: &Layout, release: &str) -> Option<Due> {
    match LastPass::for_release(layout, release) {
        None => Some(Due::First),
        Some(_) if git_bash::override_is_new(layout) => Some(Due::Retry(vec![Component::GitBash])),
        Some(pass) => pass.retry_is_due(Timestamp::now()).then_some(Due::Retry(pass.degraded)),
    }
}

pub fn record(layout: &Layout, release: &str, degraded: &[Component]) -> anyhow::Result<()> {
    let earlier = LastPass::for_release(layout, release).map_or(0, |pass| pass.failures_in_a_row);
    let pass = LastPass {
        release: release.to_owned(),
        by_version: crate::VERSION.to_owned(),
        finished_at: Timestamp::now(),
        degraded: degraded.to_vec(),
        failures_in_a_row: if degraded.is_empty() { 0 } else { earlier + 1 },
    };
    pass.save(&path(layout))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_back_off_to_once_a_day() {
        for (failures_in_a_row, minutes_later, expected) in [
            (0, 9999, false),
            (1, 0, true),
            (2, 4, false),
            (2, 5, true),
            (50, 1439, false),
            (50, 1440, true),
            (3, -1, true),
        ] {
            let finished_at = Timestamp::UNIX_EPOCH;
            let pass = LastPass {
                release: String::new(),
                by_version: String::new(),
                finished_at,
                degraded: vec![],
                failures_in_a_row,
            };
            let now = finished_at + SignedDuration::from_mins(minutes_later);
            assert_eq!(pass.retry_is_due(now), expected, "{failures_in_a_row} failures, {minutes_later} minutes later");
        }
    }
}
