//! What the root thread is told when it starts, and again after compaction.

use std::path::Path;

use anyhow::Result;
use omo_host::Layout;
use omo_settings::Settings;

use super::memory::{self, Memory};
use super::{Reply, Session, delivery};
use crate::engine::wording;
use crate::run::State;
use crate::skills::Skills;
use crate::text;

const AGREEMENT: &str = "You are Hephaestus, the one deep worker: you own the goal. Explore, plan what is not small, \
    implement, verify, then try it as its user would. Answer a question or a request to plan without editing. \
    Check what subagents report. Say what you ran, and what you could not.";
const MAX_ADDITION: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    New,
    /// A new process, with the conversation intact.
    Resumed,
    /// The same process, with all that hooks said gone.
    Compacted,
}

/// SessionStart is a command hook, so it has no sandbox: it reads, and runs nothing.
pub struct Opening<'a> {
    pub layout: &'a Layout,
    pub session: &'a str,
    pub cwd: &'a Path,
    pub settings: &'a Settings,
    pub skills: &'a Skills<'a>,
}

impl Opening<'_> {
    pub fn reply(&self, start: Start) -> Result<Reply> {
        let Self { layout, session: id, skills, settings, .. } = *self;
        let session = Session::read(layout, id)?;
        let run = session.run.as_ref().and_then(|slot| slot.load().ok());
        let run = run.filter(|run| run.state.is_open() && run.owner.as_deref() == Some(id));
        let mut reply = Reply::default();
        if start != Start::Compacted {
            reply.messages.extend(
                settings.problems.iter().cloned().chain(skills.problems()).map(|problem| format!("omo: {problem}")),
            );
            memory::sweep_now_and_then(layout, id);
        }
        if start != Start::Compacted && session != Session::default() {
            Session::update(layout, id, |session| {
                session.subagents.clear();
                session.question = None;
            })?;
        }

        Memory::update(layout, id, id, |memory| {
            if start != Start::Resumed {
                memory.forget();
            }
            if !memory.briefed {
                reply.context.push(self.agreement());
                delivery::standing_rules(self.cwd, settings, &|_| true, memory, &mut reply);
            }
            if session.ultrawork && start == Start::Compacted {
                reply.context.push(delivery::ultrawork(skills, memory));
            }
        })?;
        if let Some(run) = run {
            reply.context.push(wording::briefing(&run));
            let alone = if run.as_loop().is_some() { "ulw-loop" } else { "start-work" };
            let skill = if session.leads_a_team { "teammode" } else { alone };
            if start == Start::Compacted && run.state == State::Active && !session.ultrawork {
                reply.context.push(format!("Its playbook is {}.", skills.file(skill).display()));
            }
        }
        Ok(reply)
    }

    fn agreement(&self) -> String {
        let additions = self.settings.agreement.iter().map(|addition| text::clip(addition.trim(), MAX_ADDITION));
        let index = Some(self.skills.index()).filter(|index| !index.is_empty()).map(|index| {
            format!(
                "omo's skills; when one fits, first read {}/<name>/SKILL.md\n{index}",
                self.skills.folder().display()
            )
        });
        [AGREEMENT.to_owned()].into_iter().chain(additions).chain(index).collect::<Vec<_>>().join("\n")
    }
}
