//! `ulw-loop`: a loop's goals, from a terminal or a script.

mod goals;
mod reply;
mod steer;

use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, ValueEnum};
use omo_harness::engine::goals::{Progress, Refusal};
use omo_harness::engine::{Caller, Driver};
use omo_harness::run::steering::Goal;
use omo_harness::run::{SetAside, TaskState, brief};
use omo_harness::views::{Note, NoteStatus};
use serde_json::json;

use super::input;
use super::output::Output;
use super::runs::Here;
use goals::Goals;
use reply::Reply;
use steer::Steer;

const SESSION_VARIABLES: [&str; 3] = ["OMO_ULW_LOOP_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"];

#[derive(Args)]
pub struct UlwLoop {
    /// The Codex session whose loop is meant (default: $OMO_ULW_LOOP_SESSION_ID, Codex's own, or the newest open loop)
    #[arg(long, global = true, value_name = "ID")]
    session_id: Option<String>,
    #[command(flatten)]
    ignored: Ignored,
    #[command(subcommand)]
    verb: Verb,
}

/// With these the peers' callers vouch for their own work.
#[derive(Args)]
struct Ignored {
    #[arg(long, global = true, hide = true)]
    codex_goal_json: Option<String>,
    #[arg(long, global = true, hide = true)]
    quality_gate_json: Option<String>,
    #[arg(long, global = true, hide = true)]
    codex_goal_mode: Option<String>,
    #[arg(long, global = true, hide = true)]
    validation_batch_json: Option<String>,
    #[arg(long, global = true, hide = true)]
    strict: bool,
}

#[derive(Subcommand)]
enum Verb {
    /// Make a loop from a brief, or from named goals
    #[command(alias = "create")]
    CreateGoals(Create),
    /// Start the next goal; with none left, complete the loop
    #[command(aliases = ["complete", "next", "start-next"])]
    CompleteGoals {
        /// Take up a failed or blocked goal again
        #[arg(long)]
        retry_failed: bool,
    },
    /// Add a goal, or with --goal-id add checks to one
    AddGoal {
        /// An existing goal, to add the checks to
        #[arg(long, value_name = "ID", requires = "check", conflicts_with_all = ["title", "objective"])]
        goal_id: Option<String>,
        #[command(flatten)]
        goal: NewGoal,
        /// Why it is needed
        #[arg(long, allow_hyphen_values = true)]
        evidence: Option<String>,
    },
    /// Note what you saw of a criterion; one that is a check is run before it may pass
    RecordEvidence {
        #[command(flatten)]
        goal: GoalId,
        /// As `criteria` lists it, such as C001
        #[arg(long, value_name = "ID")]
        criterion_id: String,
        /// What came of it
        #[arg(long, value_name = "pass|fail|blocked", value_parser = note_status)]
        status: NoteStatus,
        /// What you saw
        #[arg(long, allow_hyphen_values = true)]
        evidence: String,
        /// Anything else worth keeping
        #[arg(long, allow_hyphen_values = true)]
        notes: Option<String>,
    },
    /// Close a goal by running its checks, or set it aside
    Checkpoint(Checkpoint),
    /// Reopen a goal until a new goal has mended what a review found
    RecordReviewBlockers {
        #[command(flatten)]
        blocked: GoalId,
        #[command(flatten)]
        goal: NewGoal,
        /// What the review found
        #[arg(long, allow_hyphen_values = true)]
        evidence: String,
    },
    /// Add, split, reorder, reword or supersede goals, with a reason
    Steer(Box<Steer>),
    /// Show the loop and its goals
    Status,
    /// Show a goal's criteria
    Criteria(GoalId),
}

#[derive(Args)]
struct GoalId {
    /// In full, or its number alone, such as G001
    #[arg(long, value_name = "ID")]
    goal_id: String,
}

#[derive(Args)]
struct NewGoal {
    /// The new goal, in a few words
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// What must be true once it is met
    #[arg(long, allow_hyphen_values = true)]
    objective: Option<String>,
    /// A shell command that exits 0 once the goal is met (repeatable)
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
}

#[derive(Args)]
struct Create {
    /// The brief. Its list items become the goals
    #[arg(group = "source")]
    text: Vec<String>,
    /// The same, as one argument
    #[arg(long, group = "source", allow_hyphen_values = true)]
    brief: Option<String>,
    /// Read the brief from a file
    #[arg(long, group = "source", value_name = "PATH")]
    brief_file: Option<String>,
    /// Read the brief from stdin
    #[arg(long, group = "source")]
    from_stdin: bool,
    #[command(flatten)]
    goals: Goals,
    /// Replace an open loop. Its files are kept under other names
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
struct Checkpoint {
    #[command(flatten)]
    goal: GoalId,
    /// `complete` runs its checks; the others set it aside
    #[arg(long)]
    status: Ending,
    /// For the ledger; for failed or blocked, the reason
    #[arg(long, allow_hyphen_values = true)]
    evidence: Option<String>,
    /// Do not start the next goal
    #[arg(long)]
    no_advance: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Ending {
    Complete,
    Failed,
    Blocked,
}

fn note_status(word: &str) -> Result<NoteStatus> {
    word.parse().ok().context("expected pass, fail or blocked")
}

impl UlwLoop {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        self.ignored.mention();
        let candidates =
            self.session_id.into_iter().chain(SESSION_VARIABLES.iter().filter_map(|name| env::var(name).ok()));
        let session = candidates.map(|id| id.trim().to_owned()).find(|id| !id.is_empty());
        match self.verb.run(here.caller(), session.as_deref()) {
            Ok(Reply { json, text }) => output.print(&json, |_| text).map(|()| true),
            Err(error) if output.json => output.print(&reply::error(&error), |_| String::new()).map(|()| false),
            Err(error) => Err(error),
        }
    }
}

/// Does so only where a loop's verb was asked for JSON, and says whether it did.
pub fn print_usage_as_json(usage: &clap::Error) -> bool {
    let (json_flags, others): (Vec<_>, Vec<_>) = env::args_os().skip(1).partition(|argument| argument == "--json");
    let is_loop = others.first().is_some_and(|command| command == "ulw-loop" || command == "ultragoal");
    let result = reply::error(&Refusal::error("usage", usage.to_string().trim(), Vec::new()));
    is_loop
        && !json_flags.is_empty()
        && usage.use_stderr()
        && Output { json: true }.print(&result, |_| String::new()).is_ok()
}

impl Ignored {
    fn mention(&self) {
        let flags = [
            ("--codex-goal-json", self.codex_goal_json.is_some()),
            ("--quality-gate-json", self.quality_gate_json.is_some()),
            ("--codex-goal-mode", self.codex_goal_mode.is_some()),
            ("--validation-batch-json", self.validation_batch_json.is_some()),
            ("--strict", self.strict),
        ];
        let given: Vec<_> = flags.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag)).collect();
        if !given.is_empty() {
            eprintln!("note: ignoring {}; omo runs each goal's checks instead", given.join(", "));
        }
    }
}

impl Verb {
    fn run(self, caller: Caller, session: Option<&str>) -> Result<Reply> {
        let drive = || caller.drive_loop(session);
        match self {
            Self::CreateGoals(create) => create.run(caller, session),
            Self::Status => Ok(reply::status(&caller.find_loop(session)?.1)),
            Self::Criteria(goal) => reply::criteria(&caller.find_loop(session)?.1, &goal.goal_id),
            Self::CompleteGoals { retry_failed } => {
                let driver = drive()?;
                match driver.next_goal(retry_failed)? {
                    Progress::Stuck(missing) => Err(not_complete(missing)),
                    progress => reply::progress(&driver.slot.load()?, &progress),
                }
            }
            Self::AddGoal { goal_id, goal, evidence } => {
                let (goal, driver) = (goal.into_goal(goal_id)?, drive()?);
                let id = driver.change_loop(|run| run.declare(vec![goal], caller.actor))?.concat();
                evidence.map(|words| driver.note(&id, &words)).transpose()?;
                reply::goal(&driver.slot.load()?, &id, &[])
            }
            Self::RecordEvidence { goal, criterion_id, status, evidence, notes } => {
                let evidence = notes.into_iter().fold(evidence, |evidence, notes| format!("{evidence} ({notes})"));
                let driver = drive()?;
                let checks =
                    driver.record_evidence(&goal.goal_id, Note { criterion: criterion_id, status, evidence })?;
                let mut reply = reply::goal(&driver.slot.load()?, &goal.goal_id, &checks)?;
                reply.text += "Noted. Only `checkpoint --status complete`, which runs the checks, closes a goal.";
                Ok(reply)
            }
            Self::Checkpoint(checkpoint) => checkpoint.run(&drive()?),
            Self::RecordReviewBlockers { blocked, goal, evidence } => {
                let (goal, driver) = (goal.into_goal(None)?, drive()?);
                let added = driver.block_on_review(&blocked.goal_id, goal, &evidence)?;
                let run = driver.slot.load()?;
                let blocked = reply::goal(&run, &blocked.goal_id, &[])?;
                let added = reply::goal(&run, &added, &[])?;
                let json = json!({ "blockedGoal": blocked.json["goal"], "addedGoal": added.json["goal"] });
                Ok(reply::of(&run, json, blocked.text + &added.text))
            }
            Self::Steer(steer) => {
                let (batch, driver) = (steer.into_batch()?, drive()?);
                let results = driver.steer_all(batch)?;
                Ok(reply::of(&driver.slot.load()?, json!({ "accepted": true, "results": results }), results.join("\n")))
            }
        }
    }
}

fn not_complete(missing: Vec<String>) -> anyhow::Error {
    Refusal::error("loop_incomplete", "the loop is not complete, and no goal can be started:", missing)
}

impl NewGoal {
    fn into_goal(self, id: Option<String>) -> Result<Goal> {
        let title = self.title.or_else(|| self.objective.clone());
        ensure!(title.is_some() || id.is_some(), "a new goal needs --title");
        Ok(Goal {
            id,
            title: title.unwrap_or_default(),
            objective: self.objective,
            checks: self.check,
            ..Goal::default()
        })
    }
}

impl Create {
    fn run(self, caller: Caller, session: Option<&str>) -> Result<Reply> {
        let Goals { mut named, shared_checks } = self.goals;
        let mut brief = match (self.brief, self.brief_file) {
            (Some(brief), _) => brief,
            (_, Some(path)) => input::read_file(&path)?,
            _ if self.from_stdin => input::read_text(io::stdin()).context("cannot read the brief from stdin")?,
            _ => self.text.join(" "),
        };
        match (brief.trim().is_empty(), named.is_empty()) {
            (true, true) => bail!("give a brief (as text, --brief-file or --from-stdin), or name goals with --goal"),
            (true, false) => brief = named.iter().map(|goal| format!("- {}\n", goal.title)).collect(),
            (false, true) => named = brief::goals(&brief)?,
            (false, false) => {}
        }
        named.iter_mut().for_each(|goal| goal.checks.extend(shared_checks.iter().cloned()));
        Ok(reply::status(&caller.create_loop(session, brief, named, self.force)?))
    }
}

impl Checkpoint {
    fn run(self, driver: &Driver) -> Result<Reply> {
        let id = &self.goal.goal_id;
        if self.status != Ending::Complete {
            let reason = self.evidence.context("say what stands in the way, with --evidence")?;
            driver.change_loop(|run| run.set_aside(id, SetAside { failed: self.status == Ending::Failed, reason }))?;
            return reply::goal(&driver.slot.load()?, id, &[]);
        }
        let checks = driver.close_goal(id)?;
        self.evidence.map(|words| driver.note(id, &words)).transpose()?;
        let progress = if self.no_advance { driver.finish_loop()? } else { driver.next_goal(false)? };
        let run = driver.slot.load()?;
        // After the last goal every check runs on the final tree, where an earlier goal may have been broken.
        let was_last = run.ordered().iter().all(|task| task.claimed && task.set_aside.is_none());
        let is_broken = run.tasks.iter().any(|task| task.state(&run.evidence) == TaskState::Failed);
        let next = match progress {
            Progress::Stuck(missing) if was_last && is_broken => return Err(not_complete(missing)),
            progress => reply::progress(&run, &progress)?,
        };
        let mut reply = reply::goal(&run, id, &checks)?;
        reply.json["done"] = next.json["done"].clone();
        reply.json["next"] = next.json["goal"].clone();
        reply.json["remaining"] = next.json["remaining"].clone();
        reply.text += &format!("\n{}", next.text);
        Ok(reply)
    }
}
