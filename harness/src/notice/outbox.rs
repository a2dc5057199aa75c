//! A notice goes to a detached `omo notify send` by a file in the data folder, which the model's shell cannot write.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use omo_host::stored::Stored;
use omo_host::{Layout, files, process};
use omo_settings::notify::Notify;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Delivery, Journal};
use crate::run::Run;

#[derive(Serialize, Deserialize)]
struct Notice {
    text: String,
}

impl Stored for Notice {
    const FORMAT: u32 = 1;
}

pub fn folder(layout: &Layout) -> PathBuf {
    layout.data().join("notify")
}

fn file(layout: &Layout, id: Uuid) -> PathBuf {
    folder(layout).join("outbox").join(format!("{id}.json"))
}

/// Never waits for a service, and never fails the run: a fault goes into the journal.
pub fn post(layout: &Layout, notify: &Notify, run: &Run) {
    let channels = notify.channels();
    if channels.is_empty() {
        return;
    }
    let (id, notice) = (Uuid::new_v4(), Notice { text: super::describe(run, notify) });
    if let Err(error) = hand_over(layout, id, &notice) {
        let _ = files::remove(&file(layout, id));
        for channel in channels {
            let failure = format!("cannot start the sender: {error:#}; run `omo doctor`, and restart Codex");
            let _ = Journal::record(layout, &Delivery::new(channel, &notice.text, Some(failure)));
        }
    }
}

fn hand_over(layout: &Layout, id: Uuid, notice: &Notice) -> Result<()> {
    notice.save(&file(layout, id))?;
    let mut sender = Command::new(std::env::current_exe()?);
    sender.args(["notify", "send", &id.to_string()]);
    sender.env("CODEX_HOME", layout.codex_home()).current_dir(layout.codex_home());
    Ok(process::detach(sender)?)
}

/// The text of a posted notice. Removing the file is the claim, so nothing is sent twice.
pub fn take(layout: &Layout, id: &str) -> Result<String> {
    const UNKNOWN: &str = "no such notice waits; `omo notify test` sends a test message";
    let file = file(layout, id.parse().ok().context(UNKNOWN)?);
    let notice = Notice::load(&file)?.context(UNKNOWN)?;
    fs_err::remove_file(file)?;
    Ok(notice.text)
}
