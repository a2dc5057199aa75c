//! Goals that are named by flags.

use clap::{ArgMatches, Args, Command, FromArgMatches};
use omo_harness::run::steering::Goal;

#[derive(Args)]
struct GoalFlags {
    /// A goal, in place of those in the brief (repeatable)
    #[arg(long, value_name = "TITLE[::OBJECTIVE]")]
    goal: Vec<String>,
    /// A shell command that exits 0 once the --goal before it is met; with none before it, for every goal (repeatable)
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
}

/// `--goal` and `--check`, whose order says which belong together.
pub struct Goals {
    pub named: Vec<Goal>,
    pub shared_checks: Vec<String>,
}

impl FromArgMatches for Goals {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let GoalFlags { goal, check } = GoalFlags::from_arg_matches(matches)?;
        let places = |flag| matches.indices_of(flag).into_iter().flatten();
        let named = goal.iter().map(|text| {
            let (title, objective) = text.split_once("::").unwrap_or((text, text));
            Goal { title: title.trim().to_owned(), objective: Some(objective.trim().to_owned()), ..Goal::default() }
        });
        let mut goals = Self { named: named.collect(), shared_checks: Vec::new() };
        for (place, command) in places("check").zip(check) {
            match places("goal").filter(|earlier| *earlier < place).count().checked_sub(1) {
                Some(index) => goals.named[index].checks.push(command),
                None => goals.shared_checks.push(command),
            }
        }
        Ok(goals)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|goals| *self = goals)
    }
}

impl Args for Goals {
    fn augment_args(command: Command) -> Command {
        GoalFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        GoalFlags::augment_args_for_update(command)
    }
}
