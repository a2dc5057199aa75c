//! JSON files that carry their format's version.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{self, STATE_MEGABYTES};

pub trait Stored: Serialize + DeserializeOwned {
    const FORMAT: u32;

    fn load(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let Some(bytes) = files::optional(files::read(path, STATE_MEGABYTES))? else {
            return Ok(None);
        };
        let damaged = || format!("{} is damaged", path.display());
        let header: Header = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(
            header.format <= Self::FORMAT,
            "{} was written by a newer omo (format {}); upgrade omo to read it",
            path.display(),
            header.format
        );
        serde_json::from_slice(&bytes).with_context(damaged)
    }

    fn save(&self, path: &Path) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            format: u32,
            #[serde(flatten)]
            value: &'a T,
        }
        let versioned = Versioned { format: Self::FORMAT, value: self };
        let bytes = serde_json::to_vec(&versioned)?;
        let could_be_loaded = bytes.len() as u64 <= STATE_MEGABYTES << 20;
        ensure!(could_be_loaded, "{} would be larger than {STATE_MEGABYTES} MB, and stays as it was", path.display());
        Ok(files::write_atomic(path, bytes)?)
    }
}
