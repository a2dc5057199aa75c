//! Verdicts of reviewer subagents.

use serde::{Deserialize, Serialize};

use super::{EventKind, Run, State};
use crate::plan::Tier;
use crate::text;

pub const ORACLE: &str = "omo-oracle";
pub const REVIEWERS: [&str; 3] = [ORACLE, "omo-code-reviewer", "omo-qa-executor"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub role: String,
    pub verdict: Verdict,
    pub findings: String,
    pub tree: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Approve,
    Reject,
    /// No pass, and no finding either.
    Inconclusive,
}

impl Verdict {
    /// From the last `VERDICT:` line of a reviewer's message.
    pub fn read(message: &str) -> Self {
        let words = |line: &str| -> Vec<String> {
            line.split(|found: char| !found.is_alphabetic())
                .filter(|word| !word.is_empty())
                .map(str::to_lowercase)
                .collect()
        };
        let last =
            message.lines().rev().map(words).find(|words| words.len() > 1 && words[0] == "verdict").unwrap_or_default();
        match last.iter().skip(1).map(String::as_str).collect::<Vec<_>>()[..] {
            ["approve" | "approved" | "pass"] => Self::Approve,
            ["reject" | "rejected" | "fail", ..] => Self::Reject,
            _ => Self::Inconclusive,
        }
    }
}

impl Run {
    pub fn needs_oracle(&self) -> bool {
        self.always_reviewed
            || self.as_loop().is_some_and(|settings| settings.needs_oracle)
            || self.tasks.iter().any(|task| !task.superseded && task.spec.tier == Some(Tier::Release))
    }

    /// Asking again on the same tree does not lift it.
    pub fn rejection(&self, tree: &str) -> Option<&Review> {
        self.reviews.iter().find(|review| review.tree == tree && review.verdict == Verdict::Reject)
    }

    pub fn oracle_approves(&self, tree: &str) -> bool {
        self.reviews
            .iter()
            .any(|review| review.tree == tree && review.role == ORACLE && review.verdict == Verdict::Approve)
    }

    pub fn record_review(&mut self, role: &str, message: &str, tree: String, most_rounds: u32) -> Verdict {
        let verdict = Verdict::read(message);
        // Several reviewers of one tree make one round.
        if verdict == Verdict::Reject && self.rejection(&tree).is_none() {
            self.counters.review_rounds += 1;
        }
        self.log(EventKind::Reviewed, None, format!("{role}: {verdict}"));
        self.reviews.push(Review { role: role.to_owned(), verdict, findings: text::clip(message.trim(), 1200), tree });
        // Here and not at the stop, which a model that goes from review to review never reaches.
        if verdict == Verdict::Reject && self.counters.review_rounds >= most_rounds {
            let last = text::line(message, 600);
            self.end(State::NeedsDecision, format!("{most_rounds} review rounds found faults; the last said: {last}"));
        }
        verdict
    }
}
