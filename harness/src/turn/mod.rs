//! What omo does at each point of a Codex turn, and for each of the model's tools.

mod delivery;
mod diagnostics;
mod edits;
mod guards;
mod memory;
mod opening;
mod prompt;
mod session;
mod stop;
mod subagents;
mod team;
mod tools;
mod transcript;

use anyhow::{Context, Result};

pub use opening::{Opening, Start};
pub use session::Session;
pub use tools::Ending;

use crate::engine::{Caller, Driver, Started};
use crate::run::{Run, State};

/// One event or tool call of a session.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub caller: Caller<'a>,
    pub session: &'a str,
    pub thread: &'a str,
    pub from_subagent: bool,
}

#[derive(Debug, Default)]
pub struct Reply {
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub messages: Vec<String>,
    /// Keeps the turn from stopping, and tells the model why.
    pub continue_with: Option<String>,
}

impl Reply {
    pub fn message(text: impl Into<String>) -> Self {
        Self { messages: vec![text.into()], ..Self::default() }
    }

    fn continuing(text: impl Into<String>) -> Self {
        Self { continue_with: Some(text.into()), ..Self::default() }
    }
}

impl<'a> Turn<'a> {
    fn read_session(&self) -> Result<Session> {
        Session::read(self.caller.layout, self.session)
    }

    fn update_session<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        Session::update(self.caller.layout, self.session, change)
    }

    /// The run that this session owns. One that cannot be used is reported once, and then let go.
    fn own_run(&self, session: &Session) -> Result<Option<(Driver<'a>, Run)>> {
        let Some(slot) = &session.run else { return Ok(None) };
        let usable = slot.load().and_then(|run| {
            let is_here = [&run.workspace, &run.folder].iter().any(|folder| self.caller.cwd.starts_with(folder));
            anyhow::ensure!(
                is_here || self.from_subagent || !run.state.is_open(),
                "it belongs to {}",
                run.workspace.display()
            );
            Ok(run)
        });
        if usable.is_err() {
            self.update_session(|session| session.run = None)?;
        }
        let run = usable
            .context("this session's run cannot be used, so its work is not verified; $start-work arms it again")?;
        Ok((run.owner.as_deref() == Some(self.session)).then(|| (self.caller.drive(slot.clone()), run)))
    }

    fn active_run(&self, session: &Session) -> Result<Option<(Driver<'a>, Run)>> {
        Ok(self.own_run(session)?.filter(|(_, run)| run.state == State::Active))
    }

    /// Makes a started run this session's one, pausing the one it had.
    fn take_on(&self, started: &Started) -> Result<()> {
        let session = self.read_session()?;
        if let Ok(Some((earlier, _))) = self.active_run(&session)
            && earlier.slot != started.driver.slot
        {
            earlier.pause("the session went on to another run")?;
        }
        if session.ultrawork {
            started.driver.update(|run| run.ultrawork = true)?;
        }
        self.update_session(|session| {
            (session.run, session.leads_a_team) = (Some(started.driver.slot.clone()), false);
            (session.unwatched, session.question, session.autopilot) = (None, None, false);
        })
    }
}
