//! One line of the ledger, with LazyBuddy's names.

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::run::Actor;
use crate::text;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub event_id: String,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    DecisionRecorded(Decision),
    DecisionSuperseded { old_decision_id: String, new_decision_id: String, reason: String },
    DecisionVoided { target_decision_id: String, reason: String },
    CorrectionOpened(Defect),
    CorrectionResolved { target_correction_id: String, verified_fix_evidence: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub decision_id: String,
    pub summary: String,
    pub rationale: String,
    pub scope: String,
    pub evidence: Vec<String>,
    pub project: Option<String>,
    pub source_plan: Option<String>,
    pub source_revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub decision_or_task_ref: String,
    pub scope: String,
    pub defect_evidence: Vec<String>,
}

impl Event {
    pub fn new(change: Change) -> Self {
        Self { event_id: new_id(), change }
    }

    pub fn parse(line: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<serde_json::Value>,
        }
        let fault = |error: serde_json::Error| {
            let cause = error.to_string();
            anyhow!(text::line(cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause), 300))
        };
        ensure!(str::from_utf8(line).is_ok() && !line.contains(&0), "it is not UTF-8 text; save the file as UTF-8");
        ensure!(line.starts_with(b"{"), "it is not a JSON object");
        let format =
            serde_json::from_slice::<Header>(line).map_err(fault)?.format.map_or(Some(FORMAT.into()), |it| it.as_f64());
        let format = format.context("its `format` is not a number")?;
        ensure!(format <= FORMAT.into(), "a newer omo wrote it (format {format}); upgrade omo to read it");
        serde_json::from_slice(line).map_err(fault)
    }

    pub fn to_line(&self, by: Actor) -> Result<String> {
        #[derive(Serialize)]
        struct Line<'a> {
            format: u32,
            #[serde(flatten)]
            event: &'a Event,
            at: Timestamp,
            by: Actor,
        }
        Ok(serde_json::to_string(&Line { format: FORMAT, event: self, at: Timestamp::now(), by })? + "\n")
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
