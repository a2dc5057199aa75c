//! Which subagents are at work, and what reviewers conclude.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::{Reply, Session, Turn};
use crate::run::REVIEWERS;

const TRANSCRIPT_TAIL: u64 = 32 * 1024;

impl Turn<'_> {
    pub fn subagent_started(&self, agent: &str, transcript: Option<PathBuf>) -> Result<Reply> {
        self.update_session(|session| {
            session.subagents.insert(agent.to_owned(), transcript);
            session.subagents_began.insert(agent.to_owned(), SystemTime::now());
        })?;
        Ok(Reply::default())
    }

    /// A subagent is never continued for the run.
    pub fn subagent_stopped(&self, agent: &str, role: &str, last_message: &str) -> Result<Reply> {
        let (began, session) = self.update_session(|session| {
            if session.subagents.remove(agent).is_some() {
                session.told_to_wait = false;
            }
            (session.subagents_began.remove(agent), session.clone())
        })?;
        let turn = Turn { from_subagent: true, ..*self };
        match turn.active_run(&session)?.filter(|_| REVIEWERS.contains(&role)) {
            Some((driver, _)) => {
                Ok(Reply::message(format!("omo: {role}: {}", driver.record_review(role, last_message, began)?)))
            }
            None => Ok(Reply::default()),
        }
    }

    /// Codex fires no hook for a subagent that is interrupted or fails, so the end of its transcript is asked too.
    pub(super) fn has_live_subagents(&self, session: &Session) -> Result<bool> {
        let is_live =
            |transcript: &Option<PathBuf>| !transcript.as_deref().is_some_and(|path| has_ended(path).unwrap_or(false));
        if session.subagents.values().all(is_live) {
            return Ok(!session.subagents.is_empty());
        }
        self.update_session(|session| {
            session.subagents.retain(|_, transcript| is_live(transcript));
            !session.subagents.is_empty()
        })
    }
}

fn has_ended(transcript: &Path) -> std::io::Result<bool> {
    let mut file = fs_err::File::open(transcript)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TRANSCRIPT_TAIL)))?;
    let mut tail = Vec::new();
    file.take(TRANSCRIPT_TAIL).read_to_end(&mut tail)?;
    let tail = String::from_utf8_lossy(&tail);
    let last = |event: &str| tail.rfind(&format!("\"type\":\"{event}\""));
    Ok(last("task_complete").max(last("turn_aborted")) > last("task_started"))
}
