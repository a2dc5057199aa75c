//! The status that the user gives a task by hand.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::mission;
use crate::run::team::Stage;
use crate::run::{Attestation, EventKind, Gate, Run, SetAside, State};

pub const MARKED: &str = "marked ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Blocked,
    NeedsHumanReview,
    /// The user's word, which is shown as attested.
    Done,
    Pending,
}

pub fn mark(run: &mut Run, id: &str, status: Mark, reason: &str) -> Result<()> {
    let id = id.parse().map_or_else(|_| id.to_owned(), mission::task_id);
    let note = format!("{MARKED}{status} by the user{}{reason}", if reason.is_empty() { "" } else { ": " });
    let task = run.task_mut(&id)?;
    ensure!(
        status != Mark::Done || task.spec.checks.is_empty(),
        "{id} has a check, and only that closes it; mend the work or the check, and resume"
    );
    task.reopen();
    (task.claimed, task.set_aside, task.job.stage) = (status == Mark::Done, None, Stage::ToDo);
    task.spec.manual_qa = status == Mark::Done;
    match status {
        Mark::Blocked | Mark::NeedsHumanReview => run.set_aside(&id, SetAside { failed: false, reason: note })?,
        Mark::Done => {
            let attestation = Attestation { note, artifact: None, tree: String::new(), at: Timestamp::now() };
            task.attestations.insert(Gate::ManualQa, attestation);
            run.log(EventKind::Attested, Some(&id), "by the user");
        }
        Mark::Pending => run.log(EventKind::TaskReopened, Some(&id), note),
    }
    if run.state == State::Complete && status != Mark::Done {
        run.end(State::Paused, format!("{id} was marked {status}"));
    }
    Ok(())
}
