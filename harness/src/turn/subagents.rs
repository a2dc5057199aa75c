//! Which subagents are at work, and what reviewers conclude.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Reply, Session, Turn, guards, transcript};
use crate::run::REVIEWERS;

impl Turn<'_> {
    pub fn subagent_started(&self, agent: &str, role: &str, transcript: Option<PathBuf>) -> Result<Reply> {
        self.update_session(|session| {
            let subagent = Subagent { transcript, began: Some(SystemTime::now()), stopped_at: None };
            session.subagents.insert(agent.to_owned(), subagent);
            session.restricted.extend(guards::is_restricted(role).then(|| (agent.to_owned(), role.to_owned())));
        })?;
        Turn { thread: agent, ..*self }.brief_subagent()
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
        let reply = match turn.active_run(&session)?.filter(|_| REVIEWERS.contains(&role)) {
            Some((driver, _)) => {
                Reply::message(format!("omo: {role}: {}", driver.record_review(role, last_message, began)?))
            }
            None => Reply::default(),
        };
        Ok(self.with_unheard_diagnostics(reply))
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
        let Some(path) = &self.transcript else { return self.stopped_at.is_none() };
        self.stopped_at.is_none_or(|offset| transcript::starts_a_task(path, offset)) && !transcript::has_ended(path)
    }
}
