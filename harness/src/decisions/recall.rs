//! Choosing decisions and corrections, and wording them. Pure.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Decision, Defect};
use super::state::{Entry, State};
use crate::notes::{self, Words, fold};
use crate::text::{counted, line, listed};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Words to look for, in any language. Default: everything, newest first.
    pub query: Option<String>,
    /// Only this scope.
    pub scope: Option<String>,
    /// Also what is superseded, void or resolved.
    #[serde(default)]
    pub all: bool,
}

#[derive(Serialize)]
pub struct Recalled {
    pub ledger: &'static str,
    pub decisions: Vec<FoundDecision>,
    pub corrections: Vec<FoundCorrection>,
    /// Of every active decision, whatever the filter.
    pub scopes: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// How many ids begin with each short form.
    #[serde(skip)]
    short_ids: HashMap<String, usize>,
}

#[derive(Serialize)]
pub struct FoundDecision {
    #[serde(flatten)]
    decision: Decision,
    status: &'static str,
    superseded_by: Vec<String>,
    reason: Option<String>,
    /// Why it needs confirming before anyone relies on it.
    stale: Vec<String>,
}

#[derive(Serialize)]
pub struct FoundCorrection {
    correction_id: String,
    #[serde(flatten)]
    defect: Defect,
    status: &'static str,
    verified_fix_evidence: Vec<String>,
}

pub fn recall(ledger: &'static str, state: &State, filter: &Filter, today: Date) -> Result<Recalled> {
    let scope = filter.scope.as_deref().map(|scope| fold(scope.trim())).filter(|scope| !scope.is_empty());
    let is_in_scope = |other: &str| scope.as_ref().is_none_or(|scope| *scope == fold(other.trim()));
    let wanted = |entry: &&Entry| (filter.all || entry.is_active()) && is_in_scope(&entry.decision.scope);
    let mut entries: Vec<_> = state.decisions.iter().rev().filter(wanted).collect();
    let words = filter.query.as_deref().filter(|query| !query.trim().is_empty()).map(Words::new).transpose()?;
    if let Some(words) = &words {
        entries = words.rank(entries, |Entry { decision, .. }| {
            let details = format!("{} {}", decision.rationale, decision.evidence.join(" "));
            [(3, fold(&decision.summary)), (3, fold(&decision.scope)), (1, fold(&details))]
        });
    }

    let found: HashSet<_> = entries.iter().map(|entry| &entry.decision.decision_id).collect();
    let bears_on_search = |Defect { decision_or_task_ref: target, scope, defect_evidence }: &Defect| {
        let holds = |words: &Words| words.count_in(&format!("{target} {scope} {}", defect_evidence.join(" "))) > 0;
        found.contains(target) || is_in_scope(scope) && words.as_ref().is_none_or(holds)
    };
    let corrections = state.corrections.iter().rev();
    let corrections = corrections.filter(|it| (filter.all || it.fix_evidence.is_none()) && bears_on_search(&it.defect));
    let corrections = corrections.map(|correction| FoundCorrection {
        correction_id: correction.id.clone(),
        defect: correction.defect.clone(),
        status: if correction.fix_evidence.is_some() { "resolved" } else { "open" },
        verified_fix_evidence: correction.fix_evidence.clone().unwrap_or_default(),
    });

    let open = state.corrections.iter().filter(|correction| correction.fix_evidence.is_none());
    let disputed: HashSet<_> = open.map(|correction| &correction.defect.decision_or_task_ref).collect();
    let decisions = entries.iter().map(|entry| FoundDecision {
        decision: Decision { status: None, ..entry.decision.clone() },
        status: entry.status(),
        superseded_by: entry.successors.iter().map(|at| state.decisions[*at].decision.decision_id.clone()).collect(),
        reason: entry.reason.clone(),
        stale: doubts(entry, disputed.contains(&entry.decision.decision_id), today),
    });
    let active = state.decisions.iter().filter(|entry| entry.is_active());
    Ok(Recalled {
        ledger,
        decisions: decisions.collect(),
        corrections: corrections.collect(),
        scopes: active.map(|entry| entry.decision.scope.clone()).collect(),
        warnings: Vec::new(),
        short_ids: short_ids(state),
    })
}

fn doubts(entry: &Entry, is_disputed: bool, today: Date) -> Vec<String> {
    let Decision { evidence, review_by, status, .. } = &entry.decision;
    let review = review_by.as_deref().and_then(|day| match day.get(..10).unwrap_or(day).parse::<Date>() {
        Ok(day) => (day < today).then(|| format!("its review was due on {day}")),
        Err(_) => Some(format!("its review date `{}` is not YYYY-MM-DD", line(day, 40))),
    });
    let doubts = [
        evidence.iter().all(|item| item.trim().is_empty()).then(|| "it has no evidence".to_owned()),
        review,
        is_disputed.then(|| "a correction to it is open".to_owned()),
        status.as_deref().filter(|it| *it != "active").map(|it| format!("it was recorded as `{}`", line(it, 40))),
    ];
    doubts.into_iter().flatten().filter(|_| entry.is_active()).collect()
}

fn short_ids(state: &State) -> HashMap<String, usize> {
    let decisions = state.decisions.iter().map(|entry| &entry.decision.decision_id);
    let mut counts = HashMap::new();
    for id in decisions.chain(state.corrections.iter().map(|correction| &correction.id)) {
        *counts.entry(short_form(id)).or_default() += 1;
    }
    counts
}

fn short_form(id: &str) -> String {
    id.chars().take(8).collect()
}

impl Recalled {
    pub fn for_person(&self) -> String {
        self.worded(String::new(), usize::MAX)
    }

    pub fn for_model(&self) -> String {
        let warnings: String = self.warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
        self.worded(format!("{}\n{warnings}", notes::notice(self.ledger)), notes::MODEL_BUDGET)
    }

    fn worded(&self, opening: String, budget: usize) -> String {
        let head = format!(
            "{opening}{} and {}. Scopes in use: {}.",
            counted(self.decisions.len(), "decision", "decisions"),
            counted(self.corrections.len(), "correction", "corrections"),
            listed(self.scopes.iter().map(|scope| line(scope, 60)), 20),
        );
        // Corrections first, so that the budget never hides one behind the decision that it disputes.
        let entries = (0..self.corrections.len() + self.decisions.len()).map(|at| match self.corrections.get(at) {
            Some(correction) => self.correction(correction),
            None => self.decision(&self.decisions[at - self.corrections.len()]),
        });
        notes::fit(head, entries, budget)
    }

    fn decision(&self, found: &FoundDecision) -> String {
        let Decision { decision_id, scope, summary, rationale, evidence, .. } = &found.decision;
        let (id, scope, summary) = (self.short(decision_id), line(scope, 400), line(summary, 2000));
        let mut text = format!("\n{id} [{scope}] {summary}\n  why: {}", line(rationale, 2000));
        if !evidence.is_empty() {
            text += &format!("\n  evidence: {}", listed(evidence, 5));
        }
        if found.status != "active" {
            let by: String = found.superseded_by.iter().take(3).map(|id| format!(" by {}", self.short(id))).collect();
            text += &format!("\n  {}{by}: {}", found.status, line(found.reason.as_deref().unwrap_or("no reason"), 500));
        }
        if !found.stale.is_empty() {
            text += &format!("\n  stale, so confirm it first: {}", found.stale.join("; "));
        }
        text
    }

    fn correction(&self, found: &FoundCorrection) -> String {
        let Defect { decision_or_task_ref: target, scope, defect_evidence } = &found.defect;
        let (id, scope, target) = (self.short(&found.correction_id), line(scope, 400), self.short(target));
        let mut text = format!("\n{id} [{scope}] {} correction to {target}", found.status);
        text += &format!("\n  defect: {}", listed(defect_evidence, 5));
        if !found.verified_fix_evidence.is_empty() {
            text += &format!("\n  fix: {}", listed(&found.verified_fix_evidence, 5));
        }
        text
    }

    fn short(&self, id: &str) -> String {
        let start = short_form(id);
        line(if self.short_ids.get(&start) == Some(&1) { &start } else { id }, 100)
    }
}
