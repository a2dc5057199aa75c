//! Steering, in each of the peers' spellings.

use anyhow::{Result, bail, ensure};
use clap::Args;
use omo_harness::run::steering::{Goal, Kind, Steering};
use omo_harness::text;
use serde::Deserialize;
use serde::de::IgnoredAny;
use strum::VariantNames;

use crate::cli::input::json_flag;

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
