//! What omo remembers of a Codex session between hooks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use omo_host::Layout;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use serde::{Deserialize, Serialize};

use super::guards::Spawned;
use super::subagents::Subagent;
use crate::engine::Slot;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// The run that it last started or resumed.
    pub run: Option<Slot>,
    /// That run was armed with `$teammode`.
    pub leads_a_team: bool,
    pub ultrawork: bool,
    /// The user typed `$autopilot`, which lets the model start one plan.
    pub autopilot: bool,
    /// Work under ultrawork that no run covers yet.
    pub unwatched: Option<Unwatched>,
    /// The turn under way. A prompt with the same id was typed in the middle of it.
    pub turn: Option<String>,
    pub question: Option<Question>,
    /// By id. Those that have stopped are kept, since they can be given another task.
    pub subagents: BTreeMap<String, Subagent>,
    pub told_to_wait: bool,
    /// The role of each subagent that may not patch freely, by its id. Kept after it stops, for a follow-up task.
    pub restricted: BTreeMap<String, String>,
    pub spawned: Spawned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unwatched {
    pub brief: String,
    /// The tree when the prompt was sent.
    pub stamp: String,
    pub asked_for_checks: bool,
}

/// The next stop only ends the answer to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    MidTurn,
    BetweenTurns,
}

impl Stored for Session {
    const FORMAT: u32 = 1;
}

impl Session {
    pub(super) fn folder(layout: &Layout, id: &str) -> PathBuf {
        layout.data().join("threads").join(text::file_name(id))
    }

    fn path(layout: &Layout, id: &str) -> PathBuf {
        Self::folder(layout, id).join("session.json")
    }

    /// A damaged file is reported once, and set aside.
    pub fn read(layout: &Layout, id: &str) -> Result<Self> {
        let path = Self::path(layout, id);
        let loaded = Self::load(&path).inspect_err(|_| drop(fs_err::rename(&path, path.with_extension("unreadable"))));
        let lost = "omo has lost track of this session, so its work is not verified; $start-work resumes a run";
        Ok(loaded.context(lost)?.unwrap_or_default())
    }

    pub fn update<T>(layout: &Layout, id: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let path = Self::path(layout, id);
        let _lock = Lock::exclusive(&path.with_extension("lock"))?;
        let before = Self::read(layout, id)?;
        let mut session = before.clone();
        let result = change(&mut session);
        if session != before {
            session.save(&path)?;
        }
        Ok(result)
    }
}
