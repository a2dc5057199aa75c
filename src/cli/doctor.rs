//! `doctor`.

use anyhow::Result;
use omo_bootstrap::doctor::{self, Status};
use omo_host::Layout;

use super::output::{Output, status_row};
use crate::other_hooks;

pub fn run(layout: &Layout, run_hooks: bool, output: Output) -> Result<bool> {
    let project = std::env::current_dir().unwrap_or_else(|_| layout.codex_home().to_owned());
    let mut diagnosis = doctor::run(layout, &project);
    let others = diagnosis.hooks.as_ref().map(|hooks| other_hooks::check(layout, &project, hooks, run_hooks));
    diagnosis.checks.extend(others);
    diagnosis.checks.extend(super::notify::check(layout));
    output.print(&diagnosis, |diagnosis| {
        let rows: String = diagnosis
            .checks
            .iter()
            .map(|check| status_row(check.status, check.id, &check.detail, &check.hint))
            .collect();
        let answer = |yes| if yes { "yes" } else { "no" };
        format!(
            "{rows}\nInstalled: {}\nSeen working in Codex: {}",
            answer(diagnosis.installed),
            answer(diagnosis.seen_working)
        )
    })?;
    Ok(diagnosis.checks.iter().all(|check| check.status != Status::Failed))
}
