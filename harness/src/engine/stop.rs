//! The model has stopped: run what is due, then continue the turn or end the run.

use anyhow::Result;

use super::checking::{Checking, Interrupted};
use super::{Driver, report, wording};
use crate::run::gate::{Next, Obstacle};
use crate::run::{Fingerprints, Run, State};

const DEFAULT_PROMISE: &str = "<promise>DONE</promise>";

#[derive(Debug, Default)]
pub struct Stop {
    /// Continues the turn, with this for the model.
    pub continue_with: Option<String>,
    pub for_user: Option<String>,
}

impl Driver<'_> {
    pub fn stop(&self, last_message: &str) -> Result<Stop> {
        let mut checking = Checking::begin(self)?;
        if checking.run.state != State::Active {
            return self.announce();
        }
        if checking
            .run
            .as_loop()
            .is_some_and(|it| last_message.contains(it.promise.as_deref().unwrap_or(DEFAULT_PROMISE)))
        {
            checking.update(|run| run.tasks.iter_mut().for_each(|task| task.claimed = true))?;
        }
        self.drop_changed_artifacts(&mut checking)?;
        match self.pass_through_gate(&mut checking) {
            Ok(Some(continue_with)) => Ok(Stop { continue_with: Some(continue_with), for_user: None }),
            Ok(None) if checking.run.state == State::Complete => {
                Ok(Stop { continue_with: None, for_user: Some(report::plain(&checking.run)) })
            }
            Ok(None) => self.announce(),
            Err(error) if error.is::<Interrupted>() => {
                self.pause("interrupted")?;
                self.announce()
            }
            Err(error) => Err(error),
        }
    }

    /// Returns what to tell the model, or `None` once the run has ended.
    fn pass_through_gate(&self, checking: &mut Checking) -> Result<Option<String>> {
        loop {
            let run = &checking.run;
            let (state, reason) = match run.next(&checking.tree) {
                Next::Check { task, command } if checking.has_time_for(&task.spec) => {
                    let (spec, command) = (task.spec.clone(), command.to_owned());
                    checking.check(&spec, &command)?;
                    continue;
                }
                Next::Check { .. } => (State::NeedsDecision, wording::OUT_OF_TIME.to_owned()),
                Next::Continue(Obstacle::Failure { command, receipt, .. }) if receipt.was_refused() => {
                    (State::NeedsDecision, wording::refused(run, command, receipt))
                }
                Next::Continue(obstacle) if !self.caller.settings.auto_continue => {
                    (State::NeedsDecision, format!("{}, and auto_continue is off", obstacle.signature()))
                }
                Next::Continue(obstacle) => {
                    let message = wording::continuation(run, &obstacle, checking.plan_problem.as_deref());
                    let (signature, tree) = (obstacle.signature(), checking.tree.whole());
                    match checking.update(|run| run.count_stop(&signature, &tree, &self.caller.settings.caps))? {
                        None => return Ok(Some(message)),
                        Some(ending) => ending,
                    }
                }
                Next::AskToAccept(tasks) => {
                    let (reason, ids) =
                        (wording::unproven(&tasks), tasks.iter().map(|task| task.spec.id.clone()).collect());
                    checking.update(|run| run.awaiting_acceptance = ids)?;
                    (State::NeedsDecision, reason)
                }
                Next::End(state, reason) => (state, reason),
            };
            checking.end(state, reason)?;
            return Ok(None);
        }
    }

    /// `codex exec` shows only the model's last message, so an ending continues the turn once to have it said.
    pub fn announce(&self) -> Result<Stop> {
        let (unannounced, run): (bool, Run) = self.update(|run| std::mem::take(&mut run.unannounced))?;
        if run.state == State::Complete {
            return Ok(Stop { continue_with: None, for_user: unannounced.then(|| report::plain(&run)) });
        }
        Ok(Stop {
            continue_with: unannounced.then(|| wording::state_the_ending(&run)),
            for_user: unannounced.then(|| wording::ending(&run)),
        })
    }
}
