//! Teams and missions: workers in worktrees of their own, and a branch that takes only what passes its checks.

mod briefs;
mod commands;
mod coordinator;
mod dependencies;
mod ending;
mod git;
mod mark;
mod merging;
pub mod mission;
mod planning;
mod shifts;
mod start;
pub mod status;
mod worktree;
mod yard;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

pub use commands::{Changes, Held};
pub use coordinator::Surroundings;
pub use git::LOCATING_VARIABLES;
pub use mark::Mark;

use crate::check::Shell;

/// Set for a worker's Codex, whose prompts are omo's and not the user's.
pub const WORKER_VARIABLE: &str = "OMO_TEAM_WORKER";

/// Where workers come from.
pub trait Agency: Sync {
    /// The sandbox that a worker in `folder` gets.
    fn sandbox(&self, folder: &Path) -> Result<Box<dyn Shell>>;

    /// One turn of a new worker. Nothing that it started is left when this returns.
    fn work(&self, shift: Shift) -> Result<Outcome>;
}

pub struct Shift<'a> {
    pub folder: &'a Path,
    pub prompt: &'a str,
    pub limit: Duration,
    pub cancelled: &'a dyn Fn() -> bool,
    pub progress: &'a dyn Fn(Progress),
}

pub enum Progress {
    Started {
        process: u32,
    },
    /// Since the last report.
    Tokens(u64),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Its last message, which proves nothing.
    Answered(String),
    Failed(String),
    RateLimited(String),
    /// No worker can get on until the user does something, such as log in.
    Barred(String),
    Cancelled,
}
