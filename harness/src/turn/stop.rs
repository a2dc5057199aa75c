//! The model has stopped, or the user has interrupted it.

use anyhow::Result;

use super::session::{Question, Session, Unwatched};
use super::{Reply, Turn};
use crate::engine::{Driver, LoopRequest, Stop, wording};
use crate::run::{Actor, State};

const BACK_TO_WORK: &str = "omo: the user has their answer. Go on with the run.";
const WAIT: &str =
    "omo: subagents are still at work, so no check was run. Wait for them, or interrupt those you no longer need.";
const DECLARE: &str = "omo: files changed under ultrawork, and no check is declared. \
    Call mcp__omo__goals_declare({goals: [{title, checks: [command]}]}) with commands that fail without your work and pass with it. \
    Otherwise the work is shown as unverified.";

impl Turn<'_> {
    pub fn stop(&self, last_message: &str) -> Result<Reply> {
        self.gate(last_message).map(|reply| self.with_unheard_diagnostics(reply))
    }

    fn gate(&self, last_message: &str) -> Result<Reply> {
        let session = self.read_session()?;
        if self.from_subagent || session == Session::default() {
            return Ok(Reply::default());
        }
        let reply = self.decide_stop(&session, last_message).or_else(|error| self.stand_down(error));
        if !reply.as_ref().is_ok_and(|reply| reply.continue_with.is_some()) {
            self.update_session(|session| session.turn = None)?;
        }
        reply
    }

    fn decide_stop(&self, session: &Session, last_message: &str) -> Result<Reply> {
        match self.own_run(session)? {
            Some((driver, run)) if run.state == State::Active => self.stop_in_run(&driver, session, last_message),
            Some((driver, run)) if run.unannounced => {
                if run.state.is_open() {
                    driver.sync(Actor::Model)?;
                }
                Ok(driver.announce()?.into())
            }
            idle => {
                // Whatever is in the plan now must not pass for the user's edit later.
                if let Some((driver, _)) = idle.filter(|(_, run)| run.state.is_open()) {
                    driver.sync(Actor::Model)?;
                }
                session.unwatched.as_ref().map_or_else(|| Ok(Reply::default()), |work| self.stop_unwatched(work))
            }
        }
    }

    fn stop_in_run(&self, driver: &Driver, session: &Session, last_message: &str) -> Result<Reply> {
        let is_waiting = session.has_live_subagents();
        if session.question.is_none() && !is_waiting {
            return Ok(driver.stop(last_message)?.into());
        }
        let (_, run) = driver.sync(Actor::Model)?;
        let was_told = self.update_session(|session| {
            let is_answer = session.question.take().is_some();
            !is_answer && std::mem::replace(&mut session.told_to_wait, true)
        })?;
        Ok(match session.question {
            Some(Question::MidTurn) => Reply::continuing(BACK_TO_WORK),
            Some(Question::BetweenTurns) => Reply::message(wording::still_open(&run)),
            None if !was_told => Reply::continuing(WAIT),
            None => {
                driver.update(|run| {
                    run.end(State::NeedsDecision, "the model stopped while its subagents were still at work")
                })?;
                driver.announce()?.into()
            }
        })
    }

    fn stop_unwatched(&self, work: &Unwatched) -> Result<Reply> {
        if self.project_tree().stamp()? == work.stamp {
            return Ok(Reply::default());
        }
        if !work.asked_for_checks {
            self.update_session(|session| {
                session.unwatched = Some(Unwatched { asked_for_checks: true, ..work.clone() })
            })?;
            return Ok(Reply::continuing(DECLARE));
        }
        let started = self.caller.start_loop(Some(self.session), LoopRequest::new(&work.brief))?;
        self.take_on(&started)?;
        started.driver.update(|run| {
            run.end(State::Blocked, "the work is unverified: files changed, and no check was declared")
        })?;
        Ok(started.driver.announce()?.into())
    }

    /// A fault of omo's own ends the run as `blocked`, so that it neither traps the user nor passes for success.
    fn stand_down(&self, error: anyhow::Error) -> Result<Reply> {
        let Ok(Some((driver, _))) = self.read_session().and_then(|session| self.active_run(&session)) else {
            return Err(error);
        };
        driver.update(|run| run.end(State::Blocked, format!("omo could not run the checks: {error:#}")))?;
        Ok(driver.announce()?.into())
    }

    /// The user pressed Esc.
    pub fn interrupt(&self) -> Result<Reply> {
        let session = self.read_session()?;
        if self.from_subagent || session == Session::default() {
            return Ok(Reply::default());
        }
        let paused = match self.own_run(&session)?.filter(|(_, run)| run.state.is_open()) {
            Some((driver, _)) => Some(driver.pause("interrupted")?).filter(|run| run.state == State::Paused),
            None => None,
        };
        self.update_session(|session| {
            (session.turn, session.question, session.unwatched, session.autopilot) = (None, None, None, false)
        })?;
        Ok(paused.map(|run| Reply::message(wording::ending(&run))).unwrap_or_default())
    }
}

impl From<Stop> for Reply {
    fn from(stop: Stop) -> Self {
        Self { context: Vec::new(), messages: stop.for_user.into_iter().collect(), continue_with: stop.continue_with }
    }
}
