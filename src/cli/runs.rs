//! `status`, `verify`, `cancel` and `plan accept`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use omo_bootstrap::doctor;
use omo_harness::engine::{Caller, Verification, status, wording};
use omo_harness::run::{Actor, State};
use omo_host::Layout;
use omo_settings::Settings;
use serde_json::json;

use super::output::{Output, section};
use crate::shell::Terminal;

/// Where a command was typed.
pub struct Here<'a> {
    layout: &'a Layout,
    cwd: PathBuf,
    settings: Settings,
    terminal: Terminal<'a>,
}

impl<'a> Here<'a> {
    pub fn new(layout: &'a Layout) -> Result<Self> {
        let cwd = dunce::canonicalize(".")?;
        let settings = Settings::load(layout, Some(&cwd));
        settings.problems.iter().for_each(|problem| eprintln!("warning: {problem}"));
        Ok(Self { layout, cwd, settings, terminal: Terminal(layout) })
    }

    pub fn caller(&self) -> Caller<'_> {
        // Codex sets this for the model's commands, those that the user approves included.
        let actor = if env::var_os("CODEX_THREAD_ID").is_some() { Actor::Model } else { Actor::User };
        Caller {
            layout: self.layout,
            cwd: &self.cwd,
            shell: &self.terminal,
            actor,
            cancelled: &|| false,
            settings: &self.settings,
        }
    }
}

#[derive(Args)]
pub struct Status {
    /// Fail unless the newest run is complete
    #[arg(long)]
    check: bool,
}

impl Status {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let mut status = status::of_project(here.layout, &here.cwd)?;
        if status.runs.iter().any(|run| run.state == State::Active && run.session.is_some()) {
            status.warnings.extend(
                doctor::hooks_are_off(here.layout).map(|why| format!("no gate runs at the end of a turn: {why}")),
            );
        }
        output.print(&status, |status| {
            let Some((newest, earlier)) = status.runs.split_first() else {
                return "No runs here. Start one in Codex with $start-work or $ulw-loop, or run `omo verify <plan>`."
                    .to_owned();
            };
            let headlines: Vec<_> =
                earlier.iter().take(20).filter_map(|run| run.text.lines().next().map(str::to_owned)).collect();
            format!("{}\n\n{}", newest.text, section("Earlier", &headlines))
        })?;
        status.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(!self.check || status.is_complete)
    }
}

#[derive(Args)]
pub struct Verify {
    /// A plan's name or path, or an open run's name (default: the only open plan)
    plan: Vec<String>,
    /// Also run the checks whose receipts still hold
    #[arg(long)]
    force: bool,
}

impl Verify {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let driver = here.caller().run_to_verify(&self.plan.join(" "))?;
        let verification = driver.verify(self.force, &|task| eprintln!("checking task {task}"))?;
        output.print(&verification, describe)?;
        Ok(verification.passed)
    }
}

fn describe(verification: &Verification) -> String {
    let mut text = String::new();
    for check in verification.checks.iter().filter(|check| !check.passed()) {
        let (outcome, command) =
            (wording::outcome_of(check.outcome, check.exit_code), omo_harness::text::line(&check.command, 240));
        text += &format!("Task {} fails ({outcome}): {command}\n{}\n\n", check.task, check.output.trim_end());
    }
    if !verification.without_checks.is_empty() {
        text += &format!("These tasks have no check: {}\n\n", verification.without_checks.join(", "));
    }
    text + &verification.summary
}

#[derive(Args)]
pub struct RunName {
    /// The run's name (default: the newest open run)
    run: Option<String>,
}

impl RunName {
    pub fn cancel(self, here: &Here, output: Output) -> Result<bool> {
        let run = here.caller().find_run(self.run.as_deref())?.cancel()?;
        output
            .print(&json!({ "name": run.name, "state": run.state }), |_| format!("Cancelled {}.", run.name))
            .map(|()| true)
    }

    pub fn accept(self, here: &Here, output: Output) -> Result<bool> {
        let accepted = here.caller().find_run(self.run.as_deref())?.accept()?;
        let nothing = if accepted.is_empty() {
            "Nothing was waiting for you."
        } else {
            "Send `continue` in Codex, or run `omo verify`."
        };
        output.print(&json!({ "accepted": accepted }), |_| section("Accepted", &accepted) + nothing).map(|()| true)
    }
}
