//! Keeps every omo process together within a service's rate: one request at a time, and a rest after each.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use omo_harness::notice;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use omo_host::{Layout, digest};
use omo_settings::notify::{Channel, Target};
use serde::{Deserialize, Serialize};

const LONGEST_QUEUE: Duration = Duration::from_secs(300);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_REST: Duration = Duration::from_secs(3600);
const UNWRITABLE: &str = "cannot write omo's data folder; run this in your own terminal, outside Codex's sandbox";

/// The right to send to one address.
pub struct Turn {
    file: PathBuf,
    gap: Duration,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Rest {
    since: SystemTime,
    length: Duration,
}

impl Stored for Rest {
    const FORMAT: u32 = 1;
}

impl Turn {
    pub fn take(layout: &Layout, target: &Target) -> Result<Self> {
        let name = format!("{}-{}.json", target.channel, &digest::of_bytes(target.address.as_str())[..8]);
        let file = notice::folder(layout).join("pace").join(name);
        let gap = Duration::from_secs(match target.channel {
            Channel::Slack => 1,
            // Discord states its limits in each answer; this is a floor under them.
            Channel::Discord => 2,
            // Twenty a minute, in a group.
            Channel::Telegram => 3,
        });
        let queued = Instant::now();
        loop {
            if let Some(lock) = Lock::try_exclusive(&file.with_extension("lock")).context(UNWRITABLE)? {
                return Ok(Self { file, gap, _lock: lock });
            }
            ensure!(queued.elapsed() < LONGEST_QUEUE, "earlier messages held it up; `omo notify log` shows them");
            thread::sleep(Duration::from_millis(100));
        }
    }

    /// Sits out the last rest, unless that is too long to wait for.
    pub fn wait(&self) -> Result<()> {
        // A damaged file, or a clock that was set back, costs one ordinary gap.
        let left = match Rest::load(&self.file) {
            Ok(None) => Duration::ZERO,
            Ok(Some(rest)) => rest.since.elapsed().map_or(self.gap, |passed| rest.length.saturating_sub(passed)),
            Err(_) => self.gap,
        };
        ensure!(left <= LONGEST_WAIT, "the service limits this sender for {} s more; try again then", left.as_secs());
        thread::sleep(left);
        Ok(())
    }

    pub fn rest(&self, asked: Option<Duration>) -> Result<()> {
        let length = asked.unwrap_or_default().clamp(self.gap, LONGEST_REST);
        Rest { since: SystemTime::now(), length }.save(&self.file).context(UNWRITABLE)
    }
}
