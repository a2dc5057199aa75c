//! The model's tools for its session's run.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Turn;
use crate::engine::status::RunStatus;
use crate::engine::{Driver, LoopRequest, wording};
use crate::run::steering::{Goal, Steering};
use crate::run::{Actor, SetAside, State};
use crate::text;

const NO_RUN: &str = "this session has no run. Only the user starts one, with $start-work, $ulw-loop or ulw; \
    if they just did, omo's hooks are not running, and `omo doctor` says why";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Blocked,
    NeedsDecision,
}

impl<'a> Turn<'a> {
    pub fn driver(&self) -> Result<Driver<'a>> {
        Ok(self.own_run(&self.read_session()?)?.context(NO_RUN)?.0)
    }

    pub fn status(&self) -> Result<String> {
        let Some((_, run)) = self.own_run(&self.read_session()?)? else {
            return Ok(if self.from_subagent { "This session has no run." } else { NO_RUN }.to_owned());
        };
        let lacking = run.ordered().into_iter().filter(|task| task.claimed && !task.lacks().is_empty());
        let lacking = lacking.map(|task| {
            format!("\nTask {} lacks: {}", task.spec.id, text::listed(task.lacks().iter().map(ToString::to_string), 5))
        });
        Ok(lacking.take(60).fold(RunStatus::of(run.clone()).text, |status, line| status + &line))
    }

    /// Under a bare `ulw`, the first declaration opens the run.
    pub fn declare_goals(&self, goals: Vec<Goal>) -> Result<String> {
        self.ensure_root()?;
        let unchecked =
            goals.iter().filter(|goal| goal.checks.is_empty()).map(|goal| goal.id.as_ref().unwrap_or(&goal.title));
        let unchecked: Vec<_> = unchecked.collect();
        ensure!(
            unchecked.is_empty(),
            "each goal needs a check, a command that fails until it is met: {}",
            text::listed(unchecked, 20)
        );
        ensure!(!goals.is_empty(), "no goal was given");
        if let Some(work) = self.read_session()?.unwatched {
            self.take_on(&self.caller.start_loop(Some(self.session), LoopRequest::new(work.brief))?)?;
        }
        let (ids, run) = self.active_driver()?.try_update(|run| run.declare(goals, Actor::Model))?;
        Ok(format!("Declared {}.\n{}", text::listed(ids, 50), wording::briefing(&run)))
    }

    pub fn start_plan(&self, plan: &str) -> Result<String> {
        self.ensure_root()?;
        ensure!(
            self.read_session()?.autopilot,
            "only the user starts a plan, with $start-work, or by typing $autopilot beforehand"
        );
        let started = self.caller.start_plan(self.session, plan, None)?;
        self.take_on(&started)?;
        Ok([wording::briefing(&started.run)].into_iter().chain(started.notes).collect::<Vec<_>>().join("\n"))
    }

    pub fn steer(&self, steering: Steering) -> Result<String> {
        self.ensure_root()?;
        Ok(self.active_driver()?.try_update(|run| run.steer(steering, Actor::Model))?.0)
    }

    /// With a task, only that one is set aside, and the run ends once the others are done.
    pub fn end_run(&self, ending: Ending, reason: &str, task: Option<&str>) -> Result<String> {
        self.ensure_root()?;
        ensure!(!reason.trim().is_empty(), "the reason is empty; say what stands in the way, or ask the question");
        let driver = self.active_driver()?;
        if let Some(task) = task.filter(|_| ending == Ending::Blocked) {
            driver.try_update(|run| run.set_aside(task, SetAside { failed: false, reason: reason.to_owned() }))?;
            return Ok(format!(
                "Task {task} is set aside. Finish the tasks that do not depend on it; the run then ends `blocked`."
            ));
        }
        let state = if ending == Ending::Blocked { State::Blocked } else { State::NeedsDecision };
        driver.update(|run| run.end(state, text::line(reason, 1000)))?;
        Ok(format!("The run is {state}. End your turn."))
    }

    fn active_driver(&self) -> Result<Driver<'a>> {
        let (driver, run) = self.own_run(&self.read_session()?)?.context(NO_RUN)?;
        ensure!(run.state == State::Active, "{}", wording::ending(&run));
        Ok(driver)
    }

    fn ensure_root(&self) -> Result<()> {
        ensure!(!self.from_subagent, "a subagent cannot change the run; report to the agent that spawned you");
        Ok(())
    }
}
