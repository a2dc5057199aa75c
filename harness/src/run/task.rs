//! A task, and the five gates that it may have to pass.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::team::Job;
use super::{Actor, Evidence, Proof};
use crate::plan::{Spec, Tier};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub spec: Spec,
    /// The user started or accepted this task, so manual QA alone may close it.
    pub from_user: bool,
    /// The checks that the user started or accepted, which need not be seen failing.
    pub accepted: BTreeSet<String>,
    /// Its box, when the plan was last read.
    pub ticked: bool,
    /// Someone says that it is done.
    pub claimed: bool,
    /// Its checks have all passed since it was claimed.
    pub checked: bool,
    /// How often omo has handed it to the model.
    pub attempts: u32,
    pub reread: bool,
    pub attestations: BTreeMap<Gate, Attestation>,
    pub set_aside: Option<SetAside>,
    pub superseded: bool,
    /// Gates that the settings ask of every task.
    pub also_requires: Vec<Gate>,
    /// Only in a team's run.
    #[serde(skip_serializing_if = "Job::is_unused")]
    pub job: Job,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gate {
    Reread,
    Checks,
    ManualQa,
    AdversarialQa,
    Cleanup,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attestation {
    pub note: String,
    pub artifact: Option<Artifact>,
    pub tree: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    pub path: String,
    pub sha256: String,
}

/// Work on it has stopped, while the other tasks go on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetAside {
    pub failed: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    Open,
    /// Said to be done, without the proof.
    Unverified,
    Failed,
    Blocked,
    Superseded,
    /// Closed by manual QA alone.
    Attested,
    Verified,
}

impl Task {
    pub fn new(spec: Spec, actor: Actor) -> Self {
        let mut task = Self { spec, ..Self::default() };
        if actor == Actor::User {
            task.accept();
        }
        task
    }

    pub fn accept(&mut self) {
        self.from_user = true;
        self.accepted = self.spec.checks.iter().cloned().collect();
    }

    /// Its proof must be given again. Receipts that still hold are not lost.
    pub fn reopen(&mut self) {
        self.checked = false;
        self.attestations.clear();
    }

    pub fn requires(&self, gate: Gate) -> bool {
        requires(&self.spec, gate)
            || self.also_requires.contains(&gate)
            || (gate == Gate::Checks && !(self.from_user && self.spec.manual_qa))
    }

    /// The required gates that are not passed.
    pub fn lacks(&self) -> Vec<Gate> {
        let passed = |gate| match gate {
            Gate::Reread => self.reread,
            Gate::Checks => self.checked,
            attested => self.attestations.contains_key(&attested),
        };
        <Gate as strum::IntoEnumIterator>::iter().filter(|gate| self.requires(*gate) && !passed(*gate)).collect()
    }

    /// The model chose all its checks, and none was seen failing: they may test nothing.
    pub fn rests_on_the_models_word(&self, evidence: &Evidence) -> bool {
        let carries_weight =
            |command: &String| self.accepted.contains(command) || evidence.latest(command).is_some_and(|it| it.proven);
        !self.spec.checks.is_empty() && !self.spec.checks.iter().any(carries_weight)
    }

    pub fn has_failed(&self, evidence: &Evidence) -> bool {
        self.spec.checks.iter().filter_map(|command| evidence.latest(command)).any(|receipt| !receipt.passed())
    }

    pub fn state(&self, evidence: &Evidence) -> TaskState {
        match &self.set_aside {
            _ if self.superseded => TaskState::Superseded,
            Some(aside) if aside.failed => TaskState::Failed,
            Some(_) => TaskState::Blocked,
            None if !self.claimed => TaskState::Open,
            None if self.has_failed(evidence) => TaskState::Failed,
            None if !self.lacks().is_empty() || self.rests_on_the_models_word(evidence) => TaskState::Unverified,
            None if self.spec.checks.is_empty() => TaskState::Attested,
            None => TaskState::Verified,
        }
    }

    /// Its best evidence, once it is closed.
    pub fn proof(&self, evidence: &Evidence) -> Option<Proof> {
        let is_proven = |command: &String| evidence.latest(command).is_some_and(|receipt| receipt.proven);
        match self.state(evidence) {
            TaskState::Verified if self.spec.checks.iter().any(is_proven) => Some(Proof::Proven),
            TaskState::Verified => Some(Proof::Held),
            TaskState::Attested => Some(Proof::Attested),
            _ => None,
        }
    }
}

/// What the task's own text asks for.
pub(super) fn requires(spec: &Spec, gate: Gate) -> bool {
    match gate {
        Gate::Reread => spec.tier.is_some(),
        Gate::Checks => !spec.checks.is_empty(),
        Gate::ManualQa => {
            spec.tier >= Some(Tier::Standard)
                || (spec.manual_qa && (spec.tier != Some(Tier::Docs) || spec.checks.is_empty()))
        }
        Gate::Cleanup => spec.tier >= Some(Tier::Standard),
        Gate::AdversarialQa => spec.tier >= Some(Tier::Release),
    }
}
