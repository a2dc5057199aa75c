//! Runs as files in the project, in the peers' shapes.

use crate::run::{Event, Run};
use crate::workspace::Workspace;

pub fn publish(_: &Workspace, _: &Run, _: &[Event]) -> anyhow::Result<()> {
    Ok(())
}

pub fn foreign(_: &Workspace, _: &[Run]) -> Vec<Run> {
    Vec::new()
}

pub fn plan_in_progress(_: &Workspace, _: &str) -> Option<String> {
    None
}
