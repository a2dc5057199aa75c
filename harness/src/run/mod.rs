//! A run: tasks with checks, owned by one Codex session or one command. Everything here is pure.

pub mod brief;
mod event;
mod evidence;
pub mod gate;
mod reconcile;
mod review;
pub mod steering;
mod task;
pub mod team;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use omo_settings::{RequiredGate, Settings};
use serde::{Deserialize, Serialize};

pub use event::{Event, EventKind};
pub use evidence::{Evidence, Fingerprints, Proof, Receipt, Standing};
pub use reconcile::Proposal;
pub use review::{ORACLE, REVIEWERS, Review, Verdict};
pub use task::{Artifact, Attestation, Gate, SetAside, Task, TaskState};

use crate::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Sorts by time.
    pub id: String,
    pub name: String,
    /// Holds `.omo`.
    pub workspace: PathBuf,
    /// Where checks run: the workspace, or a worktree.
    pub folder: PathBuf,
    /// The Codex session that is continued for it.
    pub owner: Option<String>,
    pub source: Source,
    pub state: State,
    /// Why it ended or paused.
    pub reason: String,
    /// The model has yet to be told to state the ending.
    pub unannounced: bool,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    pub tasks: Vec<Task>,
    /// The model's changes that would ask less of it. They wait for the user.
    pub proposals: Vec<Proposal>,
    /// A model's turn left the plan unreadable, so its next readable form may hold that model's edits.
    #[serde(default)]
    pub has_unread_edits: bool,
    /// Tasks whose checks the user was shown and asked to accept.
    pub awaiting_acceptance: Vec<String>,
    pub evidence: Evidence,
    pub reviews: Vec<Review>,
    pub ultrawork: bool,
    /// The settings ask for the Oracle's verdict on every run.
    #[serde(default)]
    pub always_reviewed: bool,
    pub counters: Counters,
    /// Idempotency keys of the steering that was applied.
    pub steering_keys: Vec<String>,
    /// Not yet in the ledger.
    #[serde(skip)]
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    /// The path is relative to `root`, which is the workspace or the worktree.
    Plan {
        root: PathBuf,
        path: String,
    },
    Loop(Loop),
    Team(Box<team::Team>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    pub brief: String,
    /// Text in the model's last message that asks for every goal to be verified.
    pub promise: Option<String>,
    pub strategy: Strategy,
    pub needs_oracle: bool,
    /// The folder of its view, relative to the workspace.
    pub view: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(ascii_case_insensitive)]
pub enum Strategy {
    #[default]
    Continue,
    /// Each iteration goes to a fresh subagent.
    Reset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Active,
    Paused,
    Complete,
    Blocked,
    NeedsDecision,
    Stalled,
    Capped,
    Cancelled,
}

impl State {
    /// The user can take it up again.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Complete | Self::Cancelled)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    User,
    Model,
}

/// What the user's resuming sets back to zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    pub continuations: u32,
    /// The tree and the obstacle at the last stop, and how many stops in a row met them.
    pub last_stop: String,
    pub same_stops: u32,
    pub review_rounds: u32,
    pub spawns: u32,
}

impl Run {
    pub fn new(name: &str, workspace: PathBuf, source: Source, now: Timestamp) -> Self {
        Self {
            id: format!("{}-{}", now.strftime("%Y%m%dT%H%M%S%.9f"), std::process::id()),
            name: name.to_owned(),
            folder: workspace.clone(),
            workspace,
            owner: None,
            source,
            state: State::Active,
            reason: String::new(),
            unannounced: false,
            started_at: now,
            updated_at: now,
            tasks: Vec::new(),
            proposals: Vec::new(),
            has_unread_edits: false,
            awaiting_acceptance: Vec::new(),
            evidence: Evidence::default(),
            reviews: Vec::new(),
            ultrawork: false,
            always_reviewed: false,
            counters: Counters::default(),
            steering_keys: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn plan_file(&self) -> Option<PathBuf> {
        match &self.source {
            Source::Plan { root, path } => Some(root.join(path)),
            Source::Loop(_) | Source::Team(_) => None,
        }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        match &self.source {
            Source::Loop(settings) => Some(settings),
            Source::Plan { .. } | Source::Team(_) => None,
        }
    }

    /// The tasks that still count, in dependency order.
    pub fn ordered(&self) -> Vec<&Task> {
        let live: Vec<&Task> = self.tasks.iter().filter(|task| !task.superseded).collect();
        let specs: Vec<_> = live.iter().map(|task| &task.spec).collect();
        crate::plan::order(&specs).into_iter().map(|index| live[index]).collect()
    }

    /// By id in any case. A goal also answers to its number alone, such as `G001`.
    pub fn position(&self, id: &str) -> Result<usize> {
        let id = id.trim().trim_end_matches(['.', ':']);
        let find =
            |part: fn(&str) -> &str| self.tasks.iter().position(|task| part(&task.spec.id).eq_ignore_ascii_case(id));
        find(|id| id).or_else(|| find(|id| id.split('-').next().unwrap_or(id))).ok_or_else(|| {
            let known = text::listed(self.tasks.iter().map(|task| &task.spec.id), 30);
            anyhow!("the run has no task `{}`; it has: {known}", text::line(id, 80))
        })
    }

    pub fn task(&self, id: &str) -> Result<&Task> {
        Ok(&self.tasks[self.position(id)?])
    }

    pub fn task_mut(&mut self, id: &str) -> Result<&mut Task> {
        let position = self.position(id)?;
        Ok(&mut self.tasks[position])
    }

    pub fn log(&mut self, kind: EventKind, task: Option<&str>, message: impl Into<String>) {
        self.events.push(Event {
            at: Timestamp::UNIX_EPOCH,
            kind,
            task: task.map(str::to_owned),
            message: message.into(),
        });
    }

    /// A finished run keeps the terms that it was judged by.
    pub fn follow(&mut self, settings: &Settings) {
        if !self.state.is_open() {
            return;
        }
        let as_gate = |required: &RequiredGate| match required {
            RequiredGate::Reread => Some(Gate::Reread),
            RequiredGate::Checks => Some(Gate::Checks),
            RequiredGate::ManualQa => Some(Gate::ManualQa),
            RequiredGate::AdversarialQa => Some(Gate::AdversarialQa),
            RequiredGate::Cleanup => Some(Gate::Cleanup),
            RequiredGate::Review => None,
        };
        let gates: Vec<_> = settings.required_gates.iter().filter_map(as_gate).collect();
        self.tasks.iter_mut().for_each(|task| task.also_requires.clone_from(&gates));
        self.always_reviewed = settings.required_gates.contains(&RequiredGate::Review);
    }

    /// Leaves `active`, for an ending or a pause.
    pub fn end(&mut self, state: State, reason: impl Into<String>) {
        self.state = state;
        self.reason = reason.into();
        self.unannounced = !matches!(state, State::Complete | State::Paused);
        let kind = if state == State::Complete { EventKind::RunCompleted } else { EventKind::RunStopped };
        self.log(kind, None, format!("{state}: {}", self.reason));
    }

    /// The user takes the run up again. They may have mended something outside the tree, so failures are run anew.
    pub fn resume(&mut self) {
        self.state = State::Active;
        self.reason.clear();
        self.unannounced = false;
        self.counters = Counters::default();
        self.evidence.expire(|receipt| !receipt.passed());
        self.reviews.retain(|review| review.verdict == Verdict::Approve);
        self.tasks.iter_mut().for_each(|task| task.set_aside = None);
        self.log(EventKind::RunResumed, None, "");
    }

    /// Everything that held on `before` also holds on `after`, which differs only by what a check itself wrote.
    pub fn carry_over(&mut self, before: &dyn Fingerprints, after: &dyn Fingerprints) {
        self.evidence.carry_over(before, after);
        let (old, new) = (before.whole(), after.whole());
        let attested = self.tasks.iter_mut().flat_map(|task| task.attestations.values_mut().map(|it| &mut it.tree));
        for tree in attested.chain(self.reviews.iter_mut().map(|review| &mut review.tree)).filter(|tree| **tree == old)
        {
            tree.clone_from(&new);
        }
    }
}

#[cfg(test)]
mod tests;
