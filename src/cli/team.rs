//! `omo team`.

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, value_parser};
use omo_harness::engine::Slot;
use omo_harness::engine::status::RunStatus;
use omo_harness::plan;
use omo_harness::prompt::arguments::head_count;
use omo_harness::run::team::{self, Member, Work};
use omo_harness::run::{Run, State};
use omo_harness::team::{Changes, Held, Surroundings};
use omo_harness::workspace::Workspace;

use super::output::Output;
use super::runs::Here;
use crate::signals;
use crate::team::{Arguments, Codex};

const MAX_WORKERS: usize = 20;
const EXECUTORS: [&str; 7] = ["executor", "worker", "team-executor", "debugger", "test-engineer", "designer", "writer"];
const VERIFIERS: [&str; 4] = ["verifier", "reviewer", "code-reviewer", "critic"];

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Team {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// How many of each role, as in `3:executor 1:verifier`; then a plan's name or path, or a task in words
    #[arg(required = true, value_name = "[N:ROLE]... PLAN|TASK")]
    words: Vec<String>,
    #[command(flatten)]
    terms: Terms,
}

#[derive(Subcommand)]
enum Verb {
    /// Show a team's tasks, workers and tokens
    Status {
        /// The team's name (default: the newest)
        name: Option<String>,
    },
    /// Go on with a team's unfinished tasks
    Resume {
        /// The team's name (default: the newest), and new counts of roles
        #[arg(value_name = "[N:ROLE]... NAME")]
        words: Vec<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Stop a team and remove its worktrees; all its work stays on branches
    Shutdown {
        /// The team's name (default: the newest)
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct Terms {
    /// Prepare each worktree with this command, instead of copying the ignored files
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// Stop once this many tokens are used
    #[arg(long, value_name = "TOKENS", value_parser = value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// How often a task may go to a worker [default: 4]
    #[arg(long, value_parser = value_parser!(u32).range(1..=100))]
    attempts: Option<u32>,
    /// The time limit of one attempt [default: 60]
    #[arg(long, value_name = "MINUTES", value_parser = value_parser!(u32).range(1..))]
    worker_minutes: Option<u32>,
    /// Arguments for `codex exec`
    #[arg(last = true)]
    codex: Vec<String>,
}

impl Terms {
    pub fn changes(self, here: &Here) -> Result<Changes> {
        Arguments::read(here.caller().layout, &self.codex)?;
        let Self { setup, budget, attempts, worker_minutes, codex } = self;
        Ok(Changes {
            attempts,
            worker_minutes,
            token_budget: budget,
            setup,
            codex_arguments: codex,
            ..Changes::default()
        })
    }
}

impl Team {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let caller = here.caller();
        let find = |name: Option<&str>| caller.find_team(name, false).map(|(slot, _)| slot);
        let held = match self.verb {
            Some(Verb::Status { name }) => return show(&find(name.as_deref())?, output).map(|()| true),
            Some(Verb::Shutdown { name }) => {
                let held = caller.shut_down_team(find(name.as_deref())?)?;
                held.notes.iter().for_each(|note| eprintln!("{note}"));
                return show(&held.driver.slot, output).map(|()| true);
            }
            Some(Verb::Resume { words, terms }) => {
                let (members, name) = split_roles(&words)?;
                let slot = find(Some(name.as_str()).filter(|name| !name.is_empty()))?;
                caller.hold(slot)?.resume(Changes { members, ..terms.changes(here)? })?
            }
            None => {
                let (members, wanted) = split_roles(&self.words)?;
                caller.start_team(work(here, wanted)?, Changes { members, ..self.terms.changes(here)? })?
            }
        };
        Ok(coordinate(&held, output)?.state == State::Complete)
    }
}

/// Works until the run ends or this process is asked to stop, and shows how it ended.
pub fn coordinate(held: &Held, output: Output) -> Result<Run> {
    // If a second signal ends us, the workers die too, and `resume` keeps their work.
    let interrupted = &signals::listen()?;
    let say = |line: &str| drop(std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes()));
    held.notes.iter().for_each(|note| say(note));
    let agency = &Codex::find(held.driver.caller.layout, &held.team()?.terms.codex_arguments)?;
    let run = held.coordinate(&Surroundings { agency, interrupted, say: &say })?;
    show(&held.driver.slot, output)?;
    Ok(run)
}

pub fn show(slot: &Slot, output: Output) -> Result<()> {
    output.print(&RunStatus::at(slot)?, |status| status.text.clone())
}

/// In a terminal a path starts at the current folder, and may lead out of the project.
fn work(here: &Here, wanted: String) -> Result<Work> {
    ensure!(!wanted.is_empty(), "name a plan, or give a task in words");
    let cwd = here.caller().cwd;
    let file = match cwd.join(&wanted) {
        file if file.is_file() && wanted.contains(['/', '\\', '.']) => file,
        _ => {
            let workspace = Workspace::around(cwd)?;
            if !plan::is_meant(&workspace, &wanted) {
                return Ok(Work::Request { text: wanted });
            }
            workspace.root().join(plan::find(&workspace, &wanted)?)
        }
    };
    Ok(Work::Plan { file: dunce::canonicalize(file)? })
}

/// The leading counts of roles, and the other words.
fn split_roles(words: &[String]) -> Result<(Option<Vec<Member>>, String)> {
    let (mut executors, mut verifiers, mut counted) = (None, 0_usize, 0);
    for (count, role) in words.iter().map_while(|word| head_count(word)) {
        let role = role.unwrap_or("executor");
        match role.to_lowercase().trim_end_matches('s') {
            role if EXECUTORS.contains(&role) => *executors.get_or_insert(0) += count,
            role if VERIFIERS.contains(&role) => verifiers += count,
            _ => bail!("a team has no role `{}`; it has executor and verifier", role.escape_debug()),
        }
        counted += 1;
    }
    let executors = executors.or((counted == 0).then_some(1)).filter(|count| *count > 0);
    let executors = executors.context("a team needs an executor, as in 3:executor 1:verifier")?;
    ensure!(executors + verifiers <= MAX_WORKERS, "a team has at most {MAX_WORKERS} workers");
    let members = (counted > 0).then(|| team::Team::members(executors, verifiers));
    Ok((members, words[counted..].join(" ").trim().to_owned()))
}
