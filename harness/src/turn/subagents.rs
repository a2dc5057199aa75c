//! Which subagents are at work, and what reviewers conclude.

use std::path::PathBuf;

use anyhow::Result;

use super::transcript::has_ended;
use super::{Reply, Session, Turn, guards};
use crate::run::REVIEWERS;

impl Turn<'_> {
    pub fn subagent_started(&self, agent: &str, role: &str, transcript: Option<PathBuf>) -> Result<Reply> {
        self.update_session(|session| {
            session.subagents.insert(agent.to_owned(), transcript);
            session.restricted.extend(guards::is_restricted(role).then(|| (agent.to_owned(), role.to_owned())));
        })?;
        Ok(Reply::default())
    }

    /// A subagent is never continued for the run.
    pub fn subagent_stopped(&self, agent: &str, role: &str, last_message: &str) -> Result<Reply> {
        let session = self.update_session(|session| {
            if session.subagents.remove(agent).is_some() {
                session.told_to_wait = false;
            }
            session.clone()
        })?;
        let turn = Turn { from_subagent: true, ..*self };
        match turn.active_run(&session)?.filter(|_| REVIEWERS.contains(&role)) {
            Some((driver, _)) => {
                Ok(Reply::message(format!("omo: {role}: {}", driver.record_review(role, last_message)?)))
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
