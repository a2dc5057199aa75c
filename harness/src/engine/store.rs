//! Where runs are kept: in omo's data folder, which the model's shell cannot write.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use cap_std::fs::Metadata;
use jiff::Timestamp;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use omo_host::{Layout, digest, files, locked};
use serde::{Deserialize, Serialize};

use crate::run::{Event, Run};
use crate::tree::stat::Stat;
use crate::workspace::repository_root;

/// The runs of one project.
pub struct Store(PathBuf);

/// One run's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot(PathBuf);

/// A run that is looked at again and again. It is read only when its file has changed.
pub struct Watched<'a> {
    slot: &'a Slot,
    last: Mutex<Option<(Stat, Arc<Run>)>>,
}

/// The state carries its own last ledger lines, so one rename commits both, and a cut-off append is made again.
#[derive(Serialize, Deserialize)]
struct Committed {
    run: Run,
    ledger_length: u64,
    ledger_tail: String,
}

impl Stored for Committed {
    const FORMAT: u32 = 1;
}

impl Store {
    /// A project is a git repository, or outside git the folder that the work was started in.
    pub fn of(layout: &Layout, folder: &Path) -> Self {
        let root = dunce::simplified(repository_root(folder).unwrap_or(folder));
        Self(layout.data().join("runs").join(&digest::of_bytes(root.as_os_str().as_encoded_bytes())[..16]))
    }

    /// Newest first.
    pub fn slots(&self) -> Vec<Slot> {
        files::children(&self.0).into_iter().rev().map(Slot).filter(|slot| slot.state_file().is_file()).collect()
    }

    /// Newest first, read as they are asked for. Those that cannot be read are passed over.
    pub fn runs(&self) -> impl Iterator<Item = (Slot, Run)> + use<> {
        self.slots().into_iter().filter_map(|slot| slot.load().ok().map(|run| (slot, run)))
    }

    /// Held while deciding between resuming a run and creating one.
    pub fn lock(&self) -> Result<Lock> {
        Lock::exclusive(&self.0.join("lock")).context(UNWRITABLE)
    }

    /// Held while rewriting a file that several runs share.
    pub fn lock_views(&self) -> Result<Lock> {
        Lock::exclusive(&self.0.join("views.lock")).context(UNWRITABLE)
    }

    pub fn create(&self, run: &Run) -> Result<Slot> {
        let slot = Slot(self.0.join(&run.id));
        let committed = Committed { run: run.clone(), ledger_length: 0, ledger_tail: String::new() };
        committed.save(&slot.state_file()).context(UNWRITABLE)?;
        Ok(slot)
    }

    pub fn tree_cache(layout: &Layout) -> PathBuf {
        layout.data().join("trees")
    }
}

const UNWRITABLE: &str = "cannot write omo's record of runs; inside Codex's sandbox use omo's tools, or ask for approval to run this outside it";

impl Slot {
    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn lock(&self, name: &str) -> Result<Lock> {
        Lock::exclusive(&self.file(name)).context(UNWRITABLE)
    }

    pub fn remove(self) -> Result<()> {
        Ok(files::remove(&self.0)?)
    }

    pub fn written_at(&self) -> Result<Timestamp> {
        Ok(self.state_file().metadata()?.modified()?.try_into()?)
    }

    fn state_file(&self) -> PathBuf {
        self.file("run.json")
    }

    fn committed(&self) -> Result<Committed> {
        Committed::load(&self.state_file())?.with_context(|| format!("{} is gone", self.state_file().display()))
    }

    pub fn load(&self) -> Result<Run> {
        Ok(self.committed()?.run)
    }

    pub fn watch(&self) -> Watched<'_> {
        Watched { slot: self, last: Mutex::default() }
    }

    /// Changes the run under its lock. `publish` sees the result and the new events before the lock is let go.
    pub fn update<T>(
        &self,
        change: impl FnOnce(&mut Run) -> T,
        publish: impl FnOnce(&Run, &[Event]),
    ) -> Result<(T, Run)> {
        let _lock = self.lock("lock")?;
        let mut committed = self.committed()?;
        self.finish_append(&committed)?;
        let result = change(&mut committed.run);

        let mut events = std::mem::take(&mut committed.run.events);
        committed.ledger_length += committed.ledger_tail.len() as u64;
        committed.ledger_tail.clear();
        for event in &mut events {
            event.at = Timestamp::now();
            committed.run.updated_at = event.at;
            committed.ledger_tail += &(serde_json::to_string(event)? + "\n");
        }
        committed.save(&self.state_file())?;
        self.finish_append(&committed)?;
        if !events.is_empty() {
            publish(&committed.run, &events);
        }
        Ok((result, committed.run))
    }

    fn finish_append(&self, committed: &Committed) -> Result<()> {
        let mut ledger =
            fs_err::OpenOptions::new().create(true).write(true).truncate(false).open(self.file("events.jsonl"))?;
        if ledger.metadata()?.len() < committed.ledger_length + committed.ledger_tail.len() as u64 {
            ledger.seek(SeekFrom::Start(committed.ledger_length))?;
            ledger.write_all(committed.ledger_tail.as_bytes())?;
        }
        Ok(())
    }

    /// Every committed event, oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        let committed = self.committed()?;
        let file = self.file("events.jsonl");
        let damaged = || format!("{} is damaged", file.display());
        let mut ledger = files::optional(files::read(&file, files::STATE_MEGABYTES))?.unwrap_or_default();
        ensure!(ledger.len() as u64 >= committed.ledger_length, "{}: it is cut short", damaged());
        ledger.truncate(usize::try_from(committed.ledger_length)?);
        ledger.extend(committed.ledger_tail.bytes());
        serde_json::Deserializer::from_slice(&ledger).into_iter().collect::<Result<_, _>>().with_context(damaged)
    }
}

impl Watched<'_> {
    pub fn load(&self) -> Result<Arc<Run>> {
        let (mut last, now) = (locked(&self.last), SystemTime::now());
        let stat = self.slot.state_file().metadata().ok().map(|file| Stat::of(&Metadata::from_just_metadata(file)));
        if let Some((_, run)) = last.as_ref().filter(|(seen, _)| Some(*seen) == stat) {
            return Ok(run.clone());
        }
        let run = Arc::new(self.slot.load()?);
        *last = stat.filter(|stat| stat.settled_by(now)).map(|stat| (stat, run.clone()));
        Ok(run)
    }
}
