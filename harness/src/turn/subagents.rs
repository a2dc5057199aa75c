//! Which subagents are at work, and what reviewers conclude.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Reply, Session, Turn};
use crate::run::REVIEWERS;

/// As much of a transcript as is read at once. The event that ends a task holds the whole last message.
const WINDOW: u64 = 128 * 1024;

impl Turn<'_> {
    pub fn subagent_started(&self, agent: &str, transcript: Option<PathBuf>) -> Result<Reply> {
        self.update_session(|session| {
            session
                .subagents
                .insert(agent.to_owned(), Subagent { transcript, began: Some(SystemTime::now()), stopped_at: None })
        })?;
        Ok(Reply::default())
    }

    /// A subagent is never continued for the run.
    pub fn subagent_stopped(&self, agent: &str, role: &str, last_message: &str) -> Result<Reply> {
        let (began, session) = self.update_session(|session| {
            let mut began = None;
            if let Some(subagent) = session.subagents.get_mut(agent) {
                subagent.stopped_at = Some(subagent.length());
                began = subagent.began.take();
                session.told_to_wait = false;
            }
            (began, session.clone())
        })?;
        let turn = Turn { from_subagent: true, ..*self };
        match turn.active_run(&session)?.filter(|_| REVIEWERS.contains(&role)) {
            Some((driver, _)) => {
                Ok(Reply::message(format!("omo: {role}: {}", driver.record_review(role, last_message, began)?)))
            }
            None => Ok(Reply::default()),
        }
    }
}

impl Session {
    pub(super) fn has_live_subagents(&self) -> bool {
        self.subagents.values().any(Subagent::is_live)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    transcript: Option<PathBuf>,
    /// Known only for its first task.
    began: Option<SystemTime>,
    /// The transcript's length at its last stop.
    stopped_at: Option<u64>,
}

impl Subagent {
    fn length(&self) -> u64 {
        self.transcript.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len())
    }

    /// Codex fires no hook for a subagent that is interrupted, fails or gets another task, so its transcript is asked.
    fn is_live(&self) -> bool {
        let last = |text: &str, event: &str| text.rfind(&format!("\"type\":\"{event}\""));
        let read_from =
            |offset| self.transcript.as_ref().and_then(|path| window(path, offset).ok()).unwrap_or_default();
        if self.stopped_at.is_some_and(|offset| last(&read_from(offset), "task_started").is_none()) {
            return false;
        }
        let tail = read_from(self.length().saturating_sub(WINDOW));
        last(&tail, "task_complete").max(last(&tail, "turn_aborted")) <= last(&tail, "task_started")
    }
}

fn window(transcript: &Path, offset: u64) -> std::io::Result<String> {
    let mut file = fs_err::File::open(transcript)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.take(WINDOW).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
