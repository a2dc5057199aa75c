//! A requested change, turned into the events that make it. Pure.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Change, Decision, Defect, Event, new_id};
use super::state::{State, shown};
use crate::notes::{bounded, fold, items, required};
use crate::text;

const WHOLE_PROJECT: &str = "project";

pub enum Request {
    Record(NewDecision),
    Supersede { old: String, new: String, reason: String },
    Void { decision: String, reason: String },
    OpenCorrection { target: Target, scope: Option<String>, evidence: Vec<String> },
    ResolveCorrection { correction: String, evidence: Vec<String> },
}

pub enum Target {
    Decision(String),
    Task(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDecision {
    /// What was decided, in one sentence.
    pub summary: String,
    /// Why.
    pub rationale: String,
    /// The part of the project that it covers. Default: project.
    pub scope: Option<String>,
    /// What it rests on: files, links, or the user's words.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// YYYY-MM-DD. After that day it is flagged as stale.
    pub review_by: Option<String>,
    /// The plan that it was made for.
    pub plan: Option<String>,
    /// The id of a decision that this one replaces.
    pub supersedes: Option<String>,
}

#[derive(Serialize)]
pub struct Outcome {
    /// Of the decision or correction.
    pub id: String,
    pub action: &'static str,
    /// False for a repeat.
    pub changed: bool,
    pub warnings: Vec<String>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, already) = (text::line(&self.id, 80), if self.changed { "" } else { " already; nothing was written" });
        write!(formatter, "{id} is {}{already}.", self.action)
    }
}

/// A state, and the events that a request has added to it.
pub struct Draft {
    pub state: State,
    pub events: Vec<Event>,
}

impl Draft {
    pub fn carry_out(&mut self, request: Request, project: &str) -> Result<Outcome> {
        let (action, id) = match request {
            Request::Record(new) => ("recorded", self.record(new, project)?),
            Request::Supersede { old, new, reason } => ("superseded", self.supersede(&old, &new, &reason)?),
            Request::Void { decision, reason } => ("void", self.void(&decision, &reason)?),
            Request::OpenCorrection { target, scope, evidence } => ("open", self.open(target, scope, &evidence)?),
            Request::ResolveCorrection { correction, evidence } => ("resolved", self.resolve(&correction, &evidence)?),
        };
        Ok(Outcome { id, action, changed: !self.events.is_empty(), warnings: Vec::new() })
    }

    fn add(&mut self, change: Change) -> Result<String> {
        let event = Event::new(change);
        let id = event.event_id.clone();
        self.state.apply(event.clone())?;
        self.events.push(event);
        Ok(id)
    }

    fn record(&mut self, new: NewDecision, project: &str) -> Result<String> {
        let decision = Decision {
            decision_id: new_id(),
            summary: required("the summary", &new.summary, 500)?,
            rationale: required("the rationale", &new.rationale, 2000)?,
            scope: required("the scope", new.scope.as_deref().unwrap_or(WHOLE_PROJECT), 100)?,
            evidence: items("the evidence", &new.evidence)?,
            project: Some(project.to_owned()),
            source_plan: Some(bounded("the plan", &new.plan.unwrap_or_default(), 200)?),
            source_revision: Some(String::new()),
            status: Some("active".to_owned()),
            review_by: new.review_by.as_deref().map(day).transpose()?,
        };
        let replaced = new.supersedes.as_deref().map(|old| self.state.find_decision(old)).transpose()?;
        let twin = self.state.decisions.iter().enumerate().find(|(at, entry)| {
            let known = &entry.decision;
            let is_alike = known.summary == decision.summary && fold(&known.scope) == fold(&decision.scope);
            is_alike && entry.is_active() && Some(*at) != replaced
        });
        let details = |it: &Decision| (it.rationale.clone(), it.evidence.clone(), it.review_by.clone());
        let id = match twin.map(|(_, entry)| &entry.decision) {
            Some(twin) if details(twin) == details(&decision) => twin.decision_id.clone(),
            Some(twin) => bail!("{} says the same with other details; supersede it", shown(&twin.decision_id)),
            None => {
                let id = decision.decision_id.clone();
                self.add(Change::DecisionRecorded(decision))?;
                id
            }
        };
        if let Some(old) = new.supersedes {
            self.supersede(&old, &id, &new.rationale)?;
        }
        Ok(id)
    }

    fn supersede(&mut self, old: &str, new: &str, reason: &str) -> Result<String> {
        let reason = required("the reason", reason, 2000)?;
        let (old, new) = (self.state.find_decision(old)?, self.state.find_decision(new)?);
        let [old_decision_id, new_decision_id] = [old, new].map(|at| self.id_of(at));
        if !self.state.decisions[old].successors.contains(&new) {
            self.state.ensure_no_cycle(old, new)?;
            for at in [old, new] {
                let (entry, id) = (&self.state.decisions[at], shown(&self.id_of(at)));
                ensure!(entry.is_active(), "{id} is {} already; name an active decision", entry.status());
            }
            self.add(Change::DecisionSuperseded { old_decision_id: old_decision_id.clone(), new_decision_id, reason })?;
        }
        Ok(old_decision_id)
    }

    fn void(&mut self, decision: &str, reason: &str) -> Result<String> {
        let (at, reason) = (self.state.find_decision(decision)?, required("the reason", reason, 2000)?);
        if !self.state.decisions[at].is_void {
            self.add(Change::DecisionVoided { target_decision_id: self.id_of(at), reason })?;
        }
        Ok(self.id_of(at))
    }

    fn open(&mut self, target: Target, scope: Option<String>, evidence: &[String]) -> Result<String> {
        let (decision_or_task_ref, usual_scope) = match target {
            Target::Decision(typed) => {
                let decision = &self.state.decisions[self.state.find_decision(&typed)?].decision;
                (decision.decision_id.clone(), decision.scope.as_str())
            }
            Target::Task(task) => (required("the task", &task, 100)?, WHOLE_PROJECT),
        };
        let scope = required("the scope", scope.as_deref().unwrap_or(usual_scope), 100)?;
        let defect = Defect { decision_or_task_ref, scope, defect_evidence: some_evidence(evidence)? };
        match self.state.corrections.iter().find(|known| known.fix_evidence.is_none() && known.defect == defect) {
            Some(known) => Ok(known.id.clone()),
            None => self.add(Change::CorrectionOpened(defect)),
        }
    }

    fn resolve(&mut self, correction: &str, evidence: &[String]) -> Result<String> {
        let correction = &self.state.corrections[self.state.find_correction(correction)?];
        let (id, verified_fix_evidence) = (correction.id.clone(), some_evidence(evidence)?);
        if correction.fix_evidence.is_none() {
            self.add(Change::CorrectionResolved { target_correction_id: id.clone(), verified_fix_evidence })?;
        }
        Ok(id)
    }

    fn id_of(&self, at: usize) -> String {
        self.state.decisions[at].decision.decision_id.clone()
    }
}

fn day(typed: &str) -> Result<String> {
    let date = typed.trim().parse::<Date>().ok();
    Ok(date.with_context(|| format!("the review date {} is not a day as YYYY-MM-DD", shown(typed)))?.to_string())
}

fn some_evidence(evidence: &[String]) -> Result<Vec<String>> {
    let evidence = items("the evidence", evidence)?;
    ensure!(!evidence.is_empty(), "a correction needs evidence; say what shows the defect or its fix");
    Ok(evidence)
}
