//! `decisions`.

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use omo_harness::decisions::{self, Filter, NewDecision, Recalled, Request, Target};

use super::output::Output;
use super::runs::Here;

#[derive(Subcommand)]
pub enum DecisionsCommand {
    /// Record a decision
    #[command(alias = "add")]
    Record {
        /// What was decided, in one sentence
        summary: String,
        /// Why
        #[arg(long, visible_alias = "why", allow_hyphen_values = true)]
        rationale: String,
        /// The part of the project that it covers (default: project)
        #[arg(long)]
        scope: Option<String>,
        /// What it rests on: a file, a link or someone's words. Repeat it for more
        #[arg(long)]
        evidence: Vec<String>,
        /// Flag it as stale after this day
        #[arg(long, value_name = "YYYY-MM-DD")]
        review_by: Option<String>,
        /// The plan that it was made for
        #[arg(long)]
        plan: Option<String>,
        /// A decision that this one replaces
        #[arg(long, value_name = "ID")]
        supersedes: Option<String>,
    },
    /// Replace one recorded decision with another
    Supersede {
        /// The id of the decision that no longer holds
        old: String,
        /// The id of the one that takes its place
        new: String,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
    },
    /// Withdraw a decision, with nothing in its place
    Void {
        /// Its id, or the first four characters or more
        decision: String,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
    },
    /// Open or resolve a known defect in a decision or a task
    #[command(subcommand)]
    Correction(CorrectionCommand),
    /// Show decisions and open corrections
    List(Selection),
    /// Show them as the model gets them, in at most 8,000 characters
    Recall(Selection),
}

#[derive(Subcommand)]
pub enum CorrectionCommand {
    /// Record a defect
    #[command(group(ArgGroup::new("target").required(true).args(["decision", "task"])))]
    Open {
        /// The id of the decision that is at fault
        decision: Option<String>,
        /// A task that is at fault, in place of a decision
        #[arg(long)]
        task: Option<String>,
        /// The part of the project that it affects (default: the decision's scope)
        #[arg(long)]
        scope: Option<String>,
        /// What shows the defect. Repeat it for more
        #[arg(long, required = true)]
        evidence: Vec<String>,
    },
    /// Record that a defect is fixed
    Resolve {
        /// The correction's id
        correction: String,
        /// What shows the fix. Repeat it for more
        #[arg(long, required = true)]
        evidence: Vec<String>,
    },
}

#[derive(Args)]
pub struct Selection {
    /// Words to look for (default: everything, newest first)
    words: Vec<String>,
    /// Only this scope
    #[arg(long)]
    scope: Option<String>,
    /// Also what is superseded, void or resolved
    #[arg(long)]
    all: bool,
}

impl DecisionsCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let request = match self {
            Self::List(selection) => return selection.show(here, output, Recalled::for_person),
            Self::Recall(selection) => return selection.show(here, output, Recalled::for_model),
            Self::Record { summary, rationale, scope, evidence, review_by, plan, supersedes } => {
                Request::Record(NewDecision { summary, rationale, scope, evidence, review_by, plan, supersedes })
            }
            Self::Supersede { old, new, reason } => Request::Supersede { old, new, reason },
            Self::Void { decision, reason } => Request::Void { decision, reason },
            Self::Correction(CorrectionCommand::Open { decision, task, scope, evidence }) => {
                let target = task.map_or_else(|| Target::Decision(decision.unwrap_or_default()), Target::Task);
                Request::OpenCorrection { target, scope, evidence }
            }
            Self::Correction(CorrectionCommand::Resolve { correction, evidence }) => {
                Request::ResolveCorrection { correction, evidence }
            }
        };
        let outcome = decisions::change(here.caller(), request)?;
        outcome.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        output.print(&outcome, ToString::to_string).map(|()| true)
    }
}

impl Selection {
    fn show(self, here: &Here, output: Output, as_text: fn(&Recalled) -> String) -> Result<bool> {
        let filter = Filter { query: Some(self.words.join(" ")), scope: self.scope, all: self.all };
        let recalled = decisions::recall(here.caller(), &filter)?;
        recalled.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        output.print(&recalled, as_text).map(|()| true)
    }
}
