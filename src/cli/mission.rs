//! `omo mission`: a team of one, over a checklist.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use omo_harness::run::team::Work;
use omo_harness::run::{Run, TaskState};
use omo_harness::team::{Changes, Mark, mission};
use omo_harness::text;
use serde_json::json;
use strum::VariantNames;

use super::output::Output;
use super::runs::Here;
use super::team::{Terms, coordinate, show};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Mission {
    #[command(subcommand)]
    verb: Option<Verb>,
    #[command(flatten)]
    start: Start,
}

#[derive(Subcommand)]
enum Verb {
    /// Show a file's tasks and checks, and run nothing
    Plan { file: PathBuf },
    /// Run each line in turn
    Run(Start),
    /// Show each line's state and answer
    Status(Named),
    /// Go on with the lines that are not done
    Resume {
        #[command(flatten)]
        mission: Named,
        #[command(flatten)]
        terms: MissionTerms,
    },
    /// Do one line again, then go on
    Rerun {
        #[command(flatten)]
        mission: Named,
        /// Its id or number
        #[arg(long)]
        task: String,
        #[command(flatten)]
        terms: MissionTerms,
    },
    /// Set a line aside, or say that one with no check is done
    Mark {
        #[command(flatten)]
        mission: Named,
        /// Its id or number
        #[arg(long)]
        task: String,
        /// `pending` brings a line back
        #[arg(long, value_parser = PossibleValuesParser::new(Mark::VARIANTS).try_map(|name| name.parse::<Mark>()))]
        status: Mark,
        /// Why, for the record
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
    },
}

#[derive(Args)]
struct Start {
    /// One task on each line
    #[arg(required = true)]
    file: Option<PathBuf>,
    /// Same as `plan`
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    terms: MissionTerms,
}

#[derive(Args)]
struct Named {
    /// The mission's file or name (default: the newest)
    mission: Option<String>,
}

#[derive(Args)]
struct MissionTerms {
    /// Go on to the next line after one fails
    #[arg(long)]
    continue_on_error: bool,
    #[command(flatten)]
    terms: Terms,
}

impl MissionTerms {
    fn changes(self, here: &Here) -> Result<Changes> {
        Ok(Changes { continue_on_error: self.continue_on_error, ..self.terms.changes(here)? })
    }
}

impl Mission {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let caller = here.caller();
        let find = |named: Named| caller.find_team(named.mission.as_deref(), true).map(|(slot, _)| slot);
        let held = match self.verb.unwrap_or(Verb::Run(self.start)) {
            Verb::Plan { file } => return preview(file, output),
            Verb::Run(Start { file, dry_run: true, .. }) => return preview(file.unwrap_or_default(), output),
            Verb::Run(Start { file, terms, .. }) => {
                let work = Work::Mission { file: resolve(file.unwrap_or_default())?, continues_on_error: false };
                caller.start_team(work, terms.changes(here)?)?
            }
            Verb::Status(mission) => return show(&find(mission)?, output).map(|()| true),
            Verb::Resume { mission, terms } => caller.hold(find(mission)?)?.resume(terms.changes(here)?)?,
            Verb::Rerun { mission, task, terms } => caller.hold(find(mission)?)?.rerun(&task, terms.changes(here)?)?,
            Verb::Mark { mission, task, status, reason } => {
                let held = caller.hold(find(mission)?)?;
                held.mark(&task, status, &reason)?;
                return show(&held.driver.slot, output).map(|()| true);
            }
        };
        Ok(has_succeeded(&coordinate(&held, output)?))
    }
}

/// Every line ran and no check fails. Lines with no check leave it short of `complete`.
fn has_succeeded(run: &Run) -> bool {
    use omo_harness::run::State::{Complete, NeedsDecision};
    let is_only_unchecked = run.tasks.iter().any(|task| task.spec.checks.is_empty())
        && run.tasks.iter().all(|task| task.claimed && task.state(&run.evidence) != TaskState::Failed);
    run.state == Complete || (run.state == NeedsDecision && is_only_unchecked)
}

fn resolve(file: PathBuf) -> Result<PathBuf> {
    dunce::canonicalize(&file).with_context(|| format!("cannot open the mission {}", file.display()))
}

fn preview(file: PathBuf, output: Output) -> Result<bool> {
    let tasks = mission::read(&resolve(file)?)?;
    let rows = tasks.iter().map(|task| {
        let checks: String = task.checks.iter().map(|it| format!("\n{:10}$ {}", "", text::line(it, 200))).collect();
        let checks = if checks.is_empty() { "  (no check: stays unverified)" } else { &checks };
        format!("{}  {}{checks}\n", task.id, text::line(&task.title, 200))
    });
    let listed: Vec<_> =
        tasks.iter().map(|it| json!({ "id": it.id, "title": it.title, "checks": it.checks })).collect();
    output.print(&json!({ "tasks": listed }), |_| rows.collect()).map(|()| true)
}
