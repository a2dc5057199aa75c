//! `doctor`.

use anyhow::Result;
use omo_bootstrap::doctor::{self, Status};
use omo_host::Layout;

use super::output::{Output, status_row};

pub fn run(layout: &Layout, output: Output) -> Result<bool> {
    let mut diagnosis = doctor::run(layout);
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
