//! Brings a run in line with its edited plan. What asks more takes effect; what asks less waits for the user.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::task::requires;
use super::{Actor, EventKind, Gate, Run, Task};
use crate::plan::Spec;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub task: String,
    /// `None` drops the task.
    pub spec: Option<Spec>,
}

impl Proposal {
    pub fn describe(&self) -> String {
        match &self.spec {
            None => format!("drop task {}", self.task),
            Some(spec) => {
                let checks = text::listed(spec.checks.iter().map(|command| format!("`{command}`")), 3);
                format!("change the terms of task {} (checks: {checks})", self.task)
            }
        }
    }

    /// The same demand, whatever was reworded or renumbered since.
    fn matches(&self, task: &Task, spec: Option<&Spec>) -> bool {
        self.task == task.spec.id
            && match (&self.spec, spec) {
                (Some(proposed), Some(spec)) => same_terms(proposed, spec),
                (proposed, spec) => proposed.is_none() && spec.is_none(),
            }
    }
}

impl Run {
    /// `items` are the plan's boxes. Returns what the user's edits dropped or changed.
    ///
    /// Editing the plan does not accept what the model had proposed in it; clear `proposals` first for that.
    pub fn reconcile(&mut self, items: Vec<(Spec, bool)>, actor: Actor) -> Vec<String> {
        let proposed_before = std::mem::take(&mut self.proposals);
        let must_wait = |task: &Task, spec: Option<&Spec>| {
            actor == Actor::Model || proposed_before.iter().any(|proposal| proposal.matches(task, spec))
        };
        let pairs = pair_up(&self.tasks, &items);
        let mut old: Vec<_> = std::mem::take(&mut self.tasks).into_iter().map(Some).collect();
        let is_first_reading = old.is_empty();
        let (mut taken, mut changed) = (Vec::new(), HashSet::new());

        for ((mut spec, ticked), paired) in items.into_iter().zip(pairs) {
            let id = spec.id.clone();
            let mut task = paired.and_then(|index| old[index].take()).unwrap_or_else(|| {
                if !is_first_reading {
                    self.log(EventKind::TaskAdded, Some(&id), &spec.title);
                }
                Task::new(spec.clone(), actor)
            });
            if asks_less(&task.spec, &spec) {
                let proposal = Proposal { task: id.clone(), spec: Some(spec.clone()) };
                if must_wait(&task, Some(&spec)) {
                    self.proposals.push(proposal);
                    spec = with_terms_of(&task.spec, spec);
                } else {
                    taken.push(proposal.describe());
                    changed.insert(id.clone());
                }
            }
            let new_checks: Vec<_> =
                spec.checks.iter().filter(|command| !task.spec.checks.contains(command)).cloned().collect();
            task.checked &= new_checks.is_empty();
            if actor == Actor::User {
                task.accepted.extend(new_checks);
            }
            task.spec = spec;
            if ticked != task.ticked {
                (task.ticked, task.claimed) = (ticked, ticked);
                if !ticked {
                    task.reopen();
                    self.log(EventKind::TaskReopened, Some(&id), "its box was unticked");
                }
            }
            self.tasks.push(task);
        }

        for mut task in old.into_iter().flatten() {
            if !must_wait(&task, None) {
                taken.push(Proposal { task: task.spec.id, spec: None }.describe());
                continue;
            }
            while self.tasks.iter().any(|other| other.spec.id == task.spec.id) {
                task.spec.id.push_str("-old");
            }
            self.proposals.push(Proposal { task: task.spec.id.clone(), spec: None });
            self.tasks.push(task);
        }

        for proposal in self.proposals.clone().iter().filter(|proposal| !proposed_before.contains(proposal)) {
            self.log(EventKind::Proposed, Some(&proposal.task), proposal.describe());
        }
        taken.iter().for_each(|change| self.log(EventKind::TaskChanged, None, change));
        self.reopen_with_dependents(changed);
        taken
    }

    fn reopen_with_dependents(&mut self, mut ids: HashSet<String>) {
        if ids.is_empty() {
            return;
        }
        for task in self.ordered() {
            if task.spec.blocked_by.iter().any(|id| ids.contains(id)) {
                ids.insert(task.spec.id.clone());
            }
        }
        self.tasks.iter_mut().filter(|task| ids.contains(&task.spec.id)).for_each(Task::reopen);
    }
}

/// For each item, the task that it continues. Ids come late, because reordering renumbers.
fn pair_up(tasks: &[Task], items: &[(Spec, bool)]) -> Vec<Option<usize>> {
    type Key<'a> = (Option<&'a str>, Option<&'a str>, Option<&'a [String]>);
    fn checks(spec: &Spec) -> Option<&[String]> {
        Some(spec.checks.as_slice()).filter(|checks| !checks.is_empty())
    }
    let likenesses: [for<'a> fn(&'a Spec) -> Option<Key<'a>>; 6] = [
        |spec| Some((Some(&spec.id), Some(&spec.title), Some(&spec.checks))),
        |spec| Some((None, Some(&spec.title), Some(&spec.checks))),
        |spec| Some((Some(&spec.id), None, Some(checks(spec)?))),
        |spec| Some((None, Some(&spec.title), None)),
        |spec| Some((None, None, Some(checks(spec)?))),
        |spec| Some((Some(&spec.id), None, None)),
    ];
    let mut pairs = vec![None; items.len()];
    let mut free = vec![true; tasks.len()];
    for key_of in likenesses {
        let mut by_key: HashMap<Key, Vec<usize>> = HashMap::new();
        for (index, task) in tasks.iter().enumerate().rev().filter(|(index, _)| free[*index]) {
            if let Some(key) = key_of(&task.spec) {
                by_key.entry(key).or_default().push(index);
            }
        }
        for (pair, (spec, _)) in pairs.iter_mut().zip(items).filter(|(pair, _)| pair.is_none()) {
            *pair = key_of(spec).and_then(|key| by_key.get_mut(&key)?.pop());
            pair.iter().for_each(|index| free[*index] = false);
        }
    }
    pairs
}

fn asks_less(old: &Spec, new: &Spec) -> bool {
    old.checks.iter().any(|command| !new.checks.contains(command))
        || (old.inputs != new.inputs && !new.inputs.is_empty())
        || Gate::iter().any(|gate| requires(old, gate) && !requires(new, gate))
        // A task that needs a check must not become one that manual QA closes.
        || (new.checks.is_empty() && new.manual_qa && !old.manual_qa)
}

fn with_terms_of(terms: &Spec, wording: Spec) -> Spec {
    Spec {
        checks: terms.checks.clone(),
        inputs: terms.inputs.clone(),
        tier: terms.tier,
        manual_qa: terms.manual_qa,
        ..wording
    }
}

fn same_terms(one: &Spec, other: &Spec) -> bool {
    with_terms_of(one, other.clone()) == *other
}
