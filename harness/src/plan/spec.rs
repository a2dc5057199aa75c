//! What a task asks for, whether a plan's box or a loop's goal.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec {
    /// `2`, `F1`, `T3`; the position for a box that has none.
    pub id: String,
    pub title: String,
    /// Everything written under the box.
    pub details: String,
    /// Shell commands that must exit 0.
    pub checks: Vec<String>,
    pub blocked_by: Vec<String>,
    /// Globs for the files that the checks depend on. Empty means the whole tree.
    pub inputs: Vec<String>,
    pub tier: Option<Tier>,
    /// It has a QA plan, or it is in the final wave and has no check.
    pub manual_qa: bool,
    pub timeout_secs: Option<u64>,
}

/// How much proof a task needs beyond its checks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Docs,
    Light,
    Standard,
    Release,
}
