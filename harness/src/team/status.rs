//! A team as it is now, which is not always as it last reported.

use jiff::Timestamp;
use omo_host::lock::Lock;
use omo_host::process;
use serde::Serialize;

use super::commands::COORDINATOR_LOCK;
use crate::engine::Slot;
use crate::run::team::{Doing, Member, Role, Team};
use crate::run::{Run, State};

#[derive(Debug, Serialize)]
pub struct TeamStatus {
    pub branch: String,
    pub is_mission: bool,
    pub tokens: u64,
    pub token_budget: Option<u64>,
    pub workers: Vec<WorkerStatus>,
}

#[derive(Debug, Serialize)]
pub struct WorkerStatus {
    pub name: String,
    pub role: Role,
    pub state: WorkerState,
    pub task: Option<String>,
    pub since: Option<Timestamp>,
    /// Only of a process that is alive.
    pub pid: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkerState {
    Idle,
    /// With its team.
    Stopped,
    /// Its process ended without a word.
    Dead,
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Busy(Doing),
}

/// A killed coordinator could not say that it had stopped.
pub fn notice_a_lost_coordinator(run: &mut Run, slot: &Slot) {
    if run.as_team().is_some() && run.state == State::Active && !Lock::is_held(&slot.file(COORDINATOR_LOCK)) {
        (run.state, run.reason) = (State::Paused, "its coordinator is gone".to_owned());
    }
}

impl TeamStatus {
    pub fn of(team: &Team, state: State) -> Self {
        let worker = |member: &Member| {
            let activity = member.activity.as_ref();
            let reported = activity.and_then(|activity| activity.process);
            let pid = reported.filter(|pid| state == State::Active && process::is_alive(*pid));
            WorkerStatus {
                name: member.name.clone(),
                role: member.role,
                state: match activity {
                    Some(_) if reported != pid => WorkerState::Dead,
                    _ if state != State::Active => WorkerState::Stopped,
                    Some(activity) => WorkerState::Busy(activity.doing),
                    None => WorkerState::Idle,
                },
                task: activity.and_then(|activity| activity.task.clone()),
                since: activity.map(|activity| activity.since),
                pid,
            }
        };
        Self {
            branch: team.branch.clone(),
            is_mission: team.is_mission(),
            tokens: team.tokens,
            token_budget: team.terms.token_budget,
            workers: team.members.iter().map(worker).collect(),
        }
    }
}
