//! The latest deliveries, and why any failed.

use anyhow::Result;
use jiff::Timestamp;
use omo_host::Layout;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use omo_settings::notify::Channel;
use serde::{Deserialize, Serialize};

use super::folder;

const FILE: &str = "log.json";
const KEPT: usize = 50;

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// Newest first.
    pub deliveries: Vec<Delivery>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub at: Timestamp,
    pub channel: Channel,
    pub headline: String,
    /// The cause and the remedy.
    pub failure: Option<String>,
}

impl Stored for Journal {
    const FORMAT: u32 = 1;
}

impl Delivery {
    pub fn new(channel: Channel, text: &str, failure: Option<String>) -> Self {
        Self { at: Timestamp::now(), channel, headline: text.lines().next().unwrap_or_default().to_owned(), failure }
    }
}

impl Journal {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(Self::load(&folder(layout).join(FILE))?.unwrap_or_default())
    }

    /// Starts afresh if the file is damaged.
    pub fn record(layout: &Layout, delivery: &Delivery) -> Result<()> {
        let _lock = Lock::exclusive(&folder(layout).join("log.lock"))?;
        let mut journal = Self::read(layout).unwrap_or_default();
        journal.deliveries.insert(0, delivery.clone());
        journal.deliveries.truncate(KEPT);
        journal.save(&folder(layout).join(FILE))
    }
}
