//! `install`, `uninstall` and `bootstrap`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use clap::Args;
use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::setup::{self, Step};
use omo_bootstrap::{binaries, describe_tool, install, uninstall};
use omo_host::Layout;
use serde_json::json;

use super::output::{Output, section, status_row};
use super::progress::Bar;

#[derive(Args)]
pub struct Install {
    /// Ask nothing and show no progress bars
    #[arg(long)]
    no_tui: bool,
    /// Turn off Codex's sandbox and approval prompts; uninstall restores them
    #[arg(long, overrides_with = "no_codex_autonomous")]
    codex_autonomous: bool,
    /// Leave Codex's permissions as they are (the default)
    #[arg(long)]
    no_codex_autonomous: bool,
    /// Print the changes and make none
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub fn run(self, layout: &Layout, dry_run: bool, output: Output) -> Result<bool> {
        let options = install::Options { autonomous: self.codex_autonomous };
        if dry_run || self.dry_run {
            let changes = install::preview(layout, options)?;
            output
                .print(&json!({ "dry_run": true, "changes": changes }), |_| section("omo install would:", &changes))?;
            return Ok(true);
        }
        if !self.no_tui && !output.json && io::stdin().is_terminal() && io::stderr().is_terminal() {
            eprint!("{}", section("omo install will:", &install::preview(layout, options)?));
            if !dialoguer::Confirm::new().with_prompt("Go ahead?").default(true).interact()? {
                eprintln!("Nothing was changed.");
                return Ok(false);
            }
        }
        let summary = install::run(layout, options, &Bar::new(!self.no_tui))?;
        output.print(&summary, |summary| {
            let login = summary.login.map_or_else(|| "Codex did not say".to_owned(), |login| login.to_string());
            let next: Vec<_> = (1..).zip(&summary.next).map(|(number, step)| format!("{number}. {step}")).collect();
            format!(
                "omo {} is installed.\n\nCodex: {}\nLogin: {login}\n\n{}{}\n{}",
                omo_bootstrap::VERSION,
                describe_tool(&summary.codex),
                section("Changed", &summary.changes),
                steps_table(&summary.steps),
                section("Next", &next)
            )
        })?;
        Ok(true)
    }
}

#[derive(Args)]
pub struct Uninstall {
    /// Print the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Accepted for scripts: uninstall never asks anything
    #[arg(long, hide = true)]
    no_tui: bool,
}

impl Uninstall {
    pub fn run(self, layout: &Layout, dry_run: bool, output: Output) -> Result<bool> {
        let dry_run = dry_run || self.dry_run;
        output.print(&uninstall::run(layout, dry_run)?, |summary| {
            let (removed, kept) = if dry_run { ("Would remove", "Would keep") } else { ("Removed", "Kept") };
            let nothing =
                if summary.removed.is_empty() { "omo is not installed; there is nothing to remove.\n" } else { "" };
            format!("{nothing}{}{}", section(removed, &summary.removed), section(kept, &summary.kept))
        })?;
        Ok(true)
    }
}

#[derive(Args)]
pub struct Bootstrap {
    /// As the background worker: do nothing unless a pass is due
    #[arg(long, hide = true)]
    if_due: bool,
}

impl Bootstrap {
    pub fn run(self, layout: &Layout, output: Output) -> Result<bool> {
        let _in_use = binaries::hold_own(layout);
        let report =
            if self.if_due { setup::run_if_due(layout, &Unwatched) } else { setup::run(layout, &Bar::new(true)) }?;
        output.print(&report, |report| steps_table(&report.steps))?;
        Ok(report.degraded().is_empty())
    }
}

fn steps_table(steps: &[Step]) -> String {
    steps
        .iter()
        .map(|step| status_row(step.status, step.component, &step.detail, step.hint.as_deref().unwrap_or_default()))
        .collect()
}
