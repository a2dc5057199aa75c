//! What `ulw-loop` reads: briefs, named goals, and steering in each of the peers' spellings.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use omo_harness::run::steering::{Goal, Kind, Steering};
use omo_harness::text;
use omo_host::saved::as_unix_text;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use strum::VariantNames;

const MAX_INPUT: usize = 256 * 1024;

pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_INPUT, "it is longer than {} KB", MAX_INPUT / 1024);
    let text = io::read_to_string(bytes.as_slice()).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    Ok(as_unix_text(&text))
}

pub fn read_file(path: &str) -> Result<String> {
    let text = File::open(path).map_err(Into::into).and_then(read_text);
    text.with_context(|| format!("cannot read {}", text::line(path, 200)))
}

pub fn json_flag<T: DeserializeOwned + Default>(flag: &str, value: Option<&str>) -> Result<T> {
    let Some(value) = value else { return Ok(T::default()) };
    let text = if value.trim_start().starts_with(['{', '[']) { Ok(value.to_owned()) } else { read_file(value) };
    let parsed = text.and_then(|text| Ok(serde_json::from_str(&text)?));
    parsed.with_context(|| format!("{flag} takes JSON, or the path of a JSON file"))
}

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

#[derive(Args)]
pub struct Steer {
    /// add_subgoal, split_subgoal, reorder_pending, revise_pending_wording, annotate_ledger or mark_blocked_superseded
    #[arg(long, required_unless_present_any = ["directive_json", "proposals_json"])]
    kind: Option<String>,
    /// What was observed
    #[arg(long, allow_hyphen_values = true)]
    evidence: Option<String>,
    /// Why that calls for this change
    #[arg(long, allow_hyphen_values = true)]
    rationale: Option<String>,
    /// The goal to split, reword or supersede
    #[arg(long, value_name = "ID", aliases = ["target-goal-id", "target-goal-ids"], value_delimiter = ',')]
    goal_id: Vec<String>,
    /// The new or reworded goal's title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// What must be true once that goal is met
    #[arg(long, allow_hyphen_values = true)]
    objective: Option<String>,
    /// The goals to split into or to put in its place: [{"title", "objective", "checks"}]
    #[arg(long, visible_alias = "replacements", value_name = "JSON")]
    children: Option<String>,
    /// Goal ids, first to last: G002,G001 or JSON
    #[arg(long)]
    order: Option<String>,
    /// A check for each goal that this adds (repeatable)
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// {"title", "objective", "children", "pendingGoalIds"}
    #[arg(long, value_name = "JSON")]
    after_json: Option<String>,
    /// Steering that repeats a key changes nothing
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// The whole steering as one object
    #[arg(long, value_name = "JSON", conflicts_with_all = ["kind", "proposals_json"])]
    directive_json: Option<String>,
    /// A list of such objects, applied together or not at all
    #[arg(long, value_name = "JSON", conflicts_with = "kind")]
    proposals_json: Option<String>,
    /// Where the peers' steering came from, and the flags of `revise_criterion`, which is refused by name.
    #[arg(long, hide = true, aliases = ["criterion-id", "scenario", "expected-evidence", "user-model"])]
    source: Vec<String>,
}

/// Any other key, such as `status`, is refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Directive {
    kind: String,
    evidence: String,
    rationale: String,
    #[serde(alias = "targetGoalId")]
    goal_id: Option<String>,
    target_goal_ids: Vec<String>,
    #[serde(alias = "revisedTitle")]
    title: Option<String>,
    #[serde(alias = "revisedObjective")]
    objective: Option<String>,
    #[serde(alias = "childGoals", alias = "replacements")]
    children: Vec<Goal>,
    #[serde(alias = "pendingOrder", alias = "pendingGoalIds")]
    order: Vec<String>,
    checks: Vec<String>,
    idempotency_key: Option<String>,
    after: Option<Box<Directive>>,
    #[serde(rename = "source")]
    _source: IgnoredAny,
}

impl Steer {
    pub fn into_batch(self) -> Result<Vec<Steering>> {
        let mut directives: Vec<Directive> = json_flag("--proposals-json", self.proposals_json.as_deref())?;
        directives.extend(json_flag::<Option<_>>("--directive-json", self.directive_json.as_deref())?);
        if let Some(kind) = self.kind {
            let order = match self.order.as_deref() {
                Some(ids) if !ids.contains(['[', '/', '.']) => ids.split(',').map(str::to_owned).collect(),
                json => json_flag("--order", json)?,
            };
            directives.push(Directive {
                kind,
                evidence: self.evidence.unwrap_or_default(),
                rationale: self.rationale.unwrap_or_default(),
                target_goal_ids: self.goal_id,
                title: self.title,
                objective: self.objective,
                children: json_flag("--children", self.children.as_deref())?,
                order,
                checks: self.check,
                idempotency_key: self.idempotency_key,
                after: json_flag("--after-json", self.after_json.as_deref())?,
                ..Directive::default()
            });
        }
        ensure!(!directives.is_empty(), "no steering was given");
        directives.into_iter().map(Directive::into_steering).collect()
    }
}

impl Directive {
    fn into_steering(self) -> Result<Steering> {
        let Ok(kind) = self.kind.trim().to_lowercase().replace('-', "_").parse() else {
            bail!(
                "`{}` is no kind of steering; the kinds are {}. A criterion is a check: add one with add-goal --goal-id",
                text::line(&self.kind, 80),
                Kind::VARIANTS.join(", ")
            );
        };
        let after = self.after.unwrap_or_default();
        let (mut title, objective) = (self.title.or(after.title), self.objective.or(after.objective));
        let mut targets: Vec<_> = self.goal_id.into_iter().chain(self.target_goal_ids).collect();
        targets.dedup();
        let (mut goals, mut order) = ([self.children, after.children].concat(), [self.order, after.order].concat());
        match kind {
            Kind::AddSubgoal => {
                goals.extend(title.take().map(|title| Goal { title, objective: objective.clone(), ..Goal::default() }));
            }
            Kind::ReorderPending if order.is_empty() => order = std::mem::take(&mut targets),
            Kind::ReorderPending | Kind::AnnotateLedger => {}
            _ => ensure!(targets.len() <= 1, "{kind} takes one goal; steer each in turn, or use --proposals-json"),
        }
        let checks = [self.checks, after.checks].concat();
        ensure!(checks.is_empty() || !goals.is_empty(), "this steering adds no goal to check; use add-goal --goal-id");
        goals.iter_mut().for_each(|goal| goal.checks.extend(checks.iter().cloned()));
        let Self { evidence, rationale, idempotency_key, .. } = self;
        let goal = targets.into_iter().next();
        Ok(Steering { kind, evidence, rationale, goal, title, objective, goals, order, idempotency_key })
    }
}
