//! What the ledger's events add up to. Pure.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::event::{Change, Decision, Defect, Event};
use crate::text;

#[derive(Default)]
pub struct State {
    /// Oldest first, as are the corrections.
    pub decisions: Vec<Entry>,
    pub corrections: Vec<Correction>,
    decision_at: HashMap<String, usize>,
    correction_at: HashMap<String, usize>,
    seen: HashMap<String, Change>,
}

pub struct Entry {
    pub decision: Decision,
    /// More than one after a merge of two branches that each replaced it.
    pub successors: Vec<usize>,
    pub is_void: bool,
    /// Why it was superseded or voided.
    pub reason: Option<String>,
}

pub struct Correction {
    pub id: String,
    pub defect: Defect,
    pub fix_evidence: Option<Vec<String>>,
}

impl Entry {
    pub fn status(&self) -> &'static str {
        match self.decision.status.as_deref() {
            written if self.is_void || written == Some("voided") => "voided",
            written if !self.successors.is_empty() || written == Some("superseded") => "superseded",
            _ => "active",
        }
    }

    pub fn is_active(&self) -> bool {
        self.status() == "active"
    }
}

impl State {
    pub fn apply(&mut self, Event { event_id, change }: Event) -> Result<()> {
        if let Some(earlier) = self.seen.get(&event_id) {
            ensure!(*earlier == change, "event {} is there already, with other content", shown(&event_id));
            return Ok(());
        }
        match &change {
            Change::DecisionRecorded(decision) => self.record(decision)?,
            Change::DecisionSuperseded { old_decision_id, new_decision_id, reason } => {
                let (old, new) = (self.exactly(old_decision_id)?, self.exactly(new_decision_id)?);
                self.ensure_no_cycle(old, new)?;
                self.decisions[old].successors.push(new);
                self.decisions[old].reason = Some(reason.clone());
            }
            Change::DecisionVoided { target_decision_id, reason } => {
                let at = self.exactly(target_decision_id)?;
                (self.decisions[at].is_void, self.decisions[at].reason) = (true, Some(reason.clone()));
            }
            Change::CorrectionOpened(defect) => {
                self.correction_at.insert(event_id.clone(), self.corrections.len());
                self.corrections.push(Correction { id: event_id.clone(), defect: defect.clone(), fix_evidence: None });
            }
            Change::CorrectionResolved { target_correction_id: id, verified_fix_evidence } => {
                let at = self.correction_at.get(id).with_context(|| format!("there is no correction {}", shown(id)))?;
                self.corrections[*at].fix_evidence = Some(verified_fix_evidence.clone());
            }
        }
        self.seen.insert(event_id, change);
        Ok(())
    }

    fn record(&mut self, decision: &Decision) -> Result<()> {
        let id = &decision.decision_id;
        if let Some(at) = self.decision_at.get(id) {
            let is_repeat = self.decisions[*at].decision == *decision;
            ensure!(is_repeat, "decision {} is there already, with other content", shown(id));
        } else {
            self.decision_at.insert(id.clone(), self.decisions.len());
            self.decisions.push(Entry { decision: decision.clone(), successors: vec![], is_void: false, reason: None });
        }
        Ok(())
    }

    pub fn ensure_no_cycle(&self, old: usize, new: usize) -> Result<()> {
        let (mut ahead, mut visited) = (vec![new], HashSet::new());
        while let Some(at) = ahead.pop() {
            let id = |at: usize| shown(&self.decisions[at].decision.decision_id);
            ensure!(at != old, "{} cannot supersede {}: that would make a cycle", id(new), id(old));
            ahead.extend(self.decisions[at].successors.iter().filter(|next| visited.insert(**next)));
        }
        Ok(())
    }

    fn exactly(&self, id: &str) -> Result<usize> {
        self.decision_at.get(id).copied().with_context(|| format!("there is no decision {}", shown(id)))
    }

    /// By its id, or the start of it.
    pub fn find_decision(&self, typed: &str) -> Result<usize> {
        find("decision", &self.decision_at, typed)
    }

    pub fn find_correction(&self, typed: &str) -> Result<usize> {
        find("correction", &self.correction_at, typed)
    }
}

fn find(kind: &str, known: &HashMap<String, usize>, typed: &str) -> Result<usize> {
    let typed = typed.trim();
    if let Some(at) = known.get(typed) {
        return Ok(*at);
    }
    let starts = |id: &str| typed.len() >= 4 && id.get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(typed));
    match known.iter().filter(|(id, _)| starts(id)).collect::<Vec<_>>()[..] {
        [(_, at)] => Ok(*at),
        [] => bail!("there is no {kind} {}; `omo decisions list --all` shows the ids", shown(typed)),
        _ => bail!("more than one {kind} starts with {}; give more of its id", shown(typed)),
    }
}

pub fn shown(id: &str) -> String {
    format!("`{}`", text::line(id, 80))
}
