//! Receipts: the record that omo itself ran a check, and on which tree.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::check::{Outcome, Ran};
use crate::tree::Snapshot;

/// The working tree at one moment.
pub trait Fingerprints {
    fn of(&self, inputs: &[String]) -> String;

    fn whole(&self) -> String {
        self.of(&[])
    }
}

impl Fingerprints for Snapshot {
    fn of(&self, inputs: &[String]) -> String {
        self.fingerprint(inputs)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The latest receipt of each command.
    receipts: BTreeMap<String, Receipt>,
    /// The tree on which each command first failed.
    first_failures: BTreeMap<String, String>,
    /// Files that checks write. A check that changes only these spoils no receipt.
    pub byproducts: BTreeSet<String>,
    /// Test files that were changed or deleted after a check had failed.
    pub tests_changed: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub ran: Ran,
    pub at: Timestamp,
    /// It passed here, having failed on another tree.
    pub proven: bool,
    /// `Inputs:` lists and their fingerprints. The empty list is the whole tree.
    trees: Vec<(Vec<String>, String)>,
}

pub enum Standing<'a> {
    Passed(&'a Receipt),
    Failed(&'a Receipt),
    /// Never run, or run on another tree.
    Due,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Proof {
    /// Seen failing, now passing.
    Proven,
    /// Passing, and never seen failing.
    Held,
    /// An artifact that omo hashed and cannot judge.
    Attested,
}

impl Receipt {
    pub fn passed(&self) -> bool {
        self.ran.outcome == Outcome::Passed
    }

    pub fn proof(&self) -> Option<Proof> {
        self.passed().then_some(if self.proven { Proof::Proven } else { Proof::Held })
    }
}

impl Evidence {
    pub fn latest(&self, command: &str) -> Option<&Receipt> {
        self.receipts.get(command)
    }

    pub fn standing(&self, command: &str, inputs: &[String], tree: &dyn Fingerprints) -> Standing<'_> {
        let holds = |receipt: &&Receipt| {
            // A failure may lie outside the inputs, so only the whole tree keeps it.
            let counts = |scope: &[String]| scope.is_empty() || (scope == inputs && receipt.passed());
            receipt.trees.iter().any(|(scope, fingerprint)| counts(scope) && tree.of(scope) == *fingerprint)
        };
        match self.latest(command).filter(holds) {
            Some(receipt) if receipt.passed() => Standing::Passed(receipt),
            Some(receipt) => Standing::Failed(receipt),
            None => Standing::Due,
        }
    }

    /// `scopes` are the `Inputs:` of the tasks that have this check.
    pub fn record(
        &mut self,
        command: &str,
        ran: Ran,
        scopes: Vec<Vec<String>>,
        tree: &dyn Fingerprints,
        at: Timestamp,
    ) {
        // A refusal or a timeout says nothing about the code.
        if matches!(ran.outcome, Outcome::Failed | Outcome::NoTests) {
            self.first_failures.entry(command.to_owned()).or_insert_with(|| tree.whole());
        }
        let proven = self.first_failures.get(command).is_some_and(|failed_on| *failed_on != tree.whole());
        let scopes: BTreeSet<_> = scopes.into_iter().chain([Vec::new()]).collect();
        let trees = scopes.into_iter().map(|scope| (scope.clone(), tree.of(&scope))).collect();
        self.receipts.insert(command.to_owned(), Receipt { ran, at, proven, trees });
    }

    pub fn restore(&mut self, command: &str, earlier: &Self) {
        self.receipts.extend(earlier.latest(command).map(|receipt| (command.to_owned(), receipt.clone())));
    }

    /// Makes those checks due again, whatever the tree.
    pub fn expire(&mut self, which: impl Fn(&Receipt) -> bool) {
        self.receipts.values_mut().filter(|receipt| which(receipt)).for_each(|receipt| receipt.trees.clear());
    }

    pub(super) fn carry_over(&mut self, before: &dyn Fingerprints, after: &dyn Fingerprints) {
        for (scope, fingerprint) in self.receipts.values_mut().flat_map(|receipt| &mut receipt.trees) {
            if *fingerprint == before.of(scope) {
                *fingerprint = after.of(scope);
            }
        }
        // Or a check that merely wrote a file would look mended by it.
        let (old, new) = (before.whole(), after.whole());
        self.first_failures.values_mut().filter(|tree| **tree == old).for_each(|tree| tree.clone_from(&new));
    }
}
