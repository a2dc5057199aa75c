//! A line of a run's ledger.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Set by the store, when the event is committed.
    pub at: Timestamp,
    pub kind: EventKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    RunStarted,
    RunResumed,
    /// A pause, or any ending but `complete`.
    RunStopped,
    RunCompleted,
    TaskAdded,
    TaskChanged,
    TaskStarted,
    TaskVerified,
    TaskReopened,
    TaskBlocked,
    TaskFailed,
    /// The message is the command.
    CheckPassed,
    CheckFailed,
    Attested,
    /// Words, which close nothing.
    Noted,
    Reviewed,
    ReviewBlocked,
    /// A change that waits for the user.
    Proposed,
    SteeringAccepted,
    SteeringRejected,
}
