//! Declaring and steering a loop's goals. Goals are never deleted, and the model cannot make the run ask less.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Actor, EventKind, Proposal, Run, SetAside, Task};
use crate::plan::{Spec, Tier};
use crate::text;

const MAX_GOALS: usize = 2000;
const MAX_TEXT: usize = 16 * 1024;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Goal {
    /// An existing goal, to add checks to. Leave out for a new goal.
    pub id: Option<String>,
    pub title: String,
    pub objective: Option<String>,
    /// Shell commands that fail now and exit 0 once the goal is met.
    pub checks: Vec<String>,
    /// Ids of earlier goals, such as G001.
    pub blocked_by: Vec<String>,
    pub tier: Option<Tier>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    AddSubgoal,
    SplitSubgoal,
    ReorderPending,
    RevisePendingWording,
    AnnotateLedger,
    MarkBlockedSuperseded,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Steering {
    pub kind: Kind,
    /// What was observed.
    pub evidence: String,
    /// Why that calls for this change.
    pub rationale: String,
    /// The goal to split, reword or supersede.
    pub goal: Option<String>,
    /// New wording, or the title of the goal to add.
    pub title: Option<String>,
    pub objective: Option<String>,
    /// The goals to add, to split into, or to put in its place.
    #[serde(default)]
    pub goals: Vec<Goal>,
    /// For reorder_pending: goal ids, first to last.
    #[serde(default)]
    pub order: Vec<String>,
    /// Steering that repeats a key changes nothing.
    pub idempotency_key: Option<String>,
}

impl Run {
    /// Adds goals, or checks to goals: all of them or none. Returns their ids.
    pub fn declare(&mut self, goals: Vec<Goal>, actor: Actor) -> Result<Vec<String>> {
        self.ensure_loop()?;
        ensure!(!goals.is_empty(), "no goal was given");
        let mut changed = self.clone();
        let ids = goals.into_iter().map(|goal| changed.declare_one(goal, actor)).collect::<Result<_>>()?;
        *self = changed;
        Ok(ids)
    }

    fn ensure_loop(&self) -> Result<()> {
        match self.plan_file() {
            Some(file) => bail!("this run follows a plan; edit {} instead", file.display()),
            None => Ok(()),
        }
    }

    fn declare_one(&mut self, goal: Goal, actor: Actor) -> Result<String> {
        let checks: Vec<String> = goal.checks.iter().map(|command| command.trim().to_owned()).collect();
        ensure!(checks.iter().all(|command| !command.is_empty()), "a check is empty; each is a shell command");
        let texts = checks.iter().chain(&goal.objective).chain([&goal.title]);
        ensure!(texts.map(String::len).sum::<usize>() <= MAX_TEXT, "a goal is longer than {} KB", MAX_TEXT / 1024);
        let id = match goal.id {
            Some(id) => self.task(&id)?.spec.id.clone(),
            None => {
                ensure!(!goal.title.trim().is_empty(), "a new goal needs a title");
                ensure!(self.tasks.len() < MAX_GOALS, "a run has at most {MAX_GOALS} goals");
                let blocked_by =
                    goal.blocked_by.iter().map(|id| Ok(self.task(id)?.spec.id.clone())).collect::<Result<_>>()?;
                let number = (self.tasks.len() + 1..)
                    .map(|number| format!("G{number:03}"))
                    .find(|id| self.position(id).is_err());
                let id = format!("{}-{}", number.unwrap_or_default(), text::slug(&goal.title, 36))
                    .trim_end_matches('-')
                    .to_owned();
                let title = text::line(&goal.title, 200);
                self.log(EventKind::TaskAdded, Some(&id), &title);
                let details = goal.objective.unwrap_or(goal.title);
                self.tasks.push(Task::new(
                    Spec { id: id.clone(), title, details, blocked_by, tier: goal.tier, ..Spec::default() },
                    actor,
                ));
                id
            }
        };
        for command in checks {
            let task = self.task_mut(&id)?;
            if actor == Actor::User {
                task.accepted.insert(command.clone());
            }
            if !task.spec.checks.contains(&command) {
                task.spec.checks.push(command.clone());
                task.checked = false;
                self.log(EventKind::TaskChanged, Some(&id), format!("check added: {command}"));
            }
        }
        Ok(id)
    }

    /// Says what happened. A refusal changes nothing but the ledger.
    pub fn steer(&mut self, steering: Steering, actor: Actor) -> Result<String> {
        if steering.idempotency_key.as_ref().is_some_and(|key| self.steering_keys.contains(key)) {
            return Ok("this steering was already applied".to_owned());
        }
        let mut changed = self.clone();
        let record = text::line(&format!("{}: {} ({})", steering.kind, steering.rationale, steering.evidence), 2000);
        let (goal, key) = (steering.goal.clone(), steering.idempotency_key.clone());
        let outcome = changed.apply_steering(steering, actor);
        match &outcome {
            Ok(_) => {
                *self = changed;
                self.steering_keys.extend(key);
                self.log(EventKind::SteeringAccepted, goal.as_deref(), record);
            }
            Err(why) => self.log(EventKind::SteeringRejected, goal.as_deref(), format!("{record}: {why}")),
        }
        outcome
    }

    fn apply_steering(&mut self, steering: Steering, actor: Actor) -> Result<String> {
        let Steering { kind, evidence, rationale, goal, title, objective, mut goals, order, .. } = steering;
        let needs_goal = matches!(kind, Kind::SplitSubgoal | Kind::RevisePendingWording | Kind::MarkBlockedSuperseded);
        let missing = [
            ("evidence", evidence.trim().is_empty()),
            ("a rationale", rationale.trim().is_empty()),
            ("a goal id", needs_goal && goal.is_none()),
            ("a title", kind == Kind::AddSubgoal && title.is_none() && goals.is_empty()),
            ("the goals to split into", kind == Kind::SplitSubgoal && goals.is_empty()),
            ("an order", kind == Kind::ReorderPending && order.is_empty()),
            ("a title or an objective", kind == Kind::RevisePendingWording && title.is_none() && objective.is_none()),
        ];
        let missing: Vec<_> = missing.into_iter().filter_map(|(what, is_missing)| is_missing.then_some(what)).collect();
        ensure!(missing.is_empty(), "{kind} needs {}", missing.join(", "));
        if kind != Kind::AnnotateLedger {
            self.ensure_loop()?;
        }
        let goal = goal.unwrap_or_default();
        Ok(match kind {
            Kind::AnnotateLedger => "noted in the ledger".to_owned(),
            Kind::AddSubgoal => {
                goals.extend(title.map(|title| Goal { title, objective, ..Goal::default() }));
                format!("added {}", self.declare(goals, actor)?.join(", "))
            }
            Kind::ReorderPending => {
                let mut ranks = Vec::new();
                for id in &order {
                    ranks.push(self.pending(id)?.spec.id.clone());
                }
                self.tasks.sort_by_key(|task| {
                    (!task.claimed, ranks.iter().position(|id| *id == task.spec.id).unwrap_or(usize::MAX))
                });
                "reordered".to_owned()
            }
            Kind::RevisePendingWording => {
                let spec = &mut self.pending(&goal)?.spec;
                spec.title = title.map_or(spec.title.clone(), |title| text::line(&title, 200));
                spec.details = objective.map_or(spec.details.clone(), |objective| text::clip(&objective, MAX_TEXT));
                format!("reworded {}; its checks are as they were", spec.id)
            }
            Kind::SplitSubgoal | Kind::MarkBlockedSuperseded => self.replace(&goal, goals, rationale, actor)?,
        })
    }

    fn pending(&mut self, id: &str) -> Result<&mut Task> {
        let task = self.task_mut(id)?;
        ensure!(!task.checked && !task.superseded, "{} is no longer pending", task.spec.id);
        Ok(task)
    }

    fn replace(&mut self, id: &str, successors: Vec<Goal>, reason: String, actor: Actor) -> Result<String> {
        let id = self.task(id)?.spec.id.clone();
        if successors.is_empty() {
            self.set_aside(&id, SetAside { failed: false, reason })?;
        }
        let added = if successors.is_empty() { Vec::new() } else { self.declare(successors, actor)? };
        let replaced = if added.is_empty() { String::new() } else { format!("added {}; ", added.join(", ")) };
        if actor == Actor::User {
            self.supersede(&id);
            return Ok(format!("{replaced}{id} is superseded"));
        }
        let proposal = Proposal { task: id.clone(), spec: None };
        if !self.proposals.contains(&proposal) {
            self.log(EventKind::Proposed, Some(&id), proposal.describe());
            self.proposals.push(proposal);
        }
        Ok(format!("{replaced}{id} and its checks still count until the user accepts, with `omo plan accept`"))
    }

    pub fn supersede(&mut self, id: &str) {
        self.tasks.iter_mut().filter(|task| task.spec.id == id).for_each(|task| task.superseded = true);
        self.log(EventKind::TaskChanged, Some(id), "superseded");
    }

    pub fn set_aside(&mut self, id: &str, aside: SetAside) -> Result<()> {
        ensure!(!aside.reason.trim().is_empty(), "say what stands in the way");
        let (kind, reason) = (
            if aside.failed { EventKind::TaskFailed } else { EventKind::TaskBlocked },
            text::line(&aside.reason, 1000),
        );
        let task = self.task_mut(id)?;
        task.set_aside = Some(SetAside { reason: reason.clone(), ..aside });
        let id = task.spec.id.clone();
        self.log(kind, Some(&id), reason);
        Ok(())
    }
}
