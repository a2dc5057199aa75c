//! Runs checks and turns them into receipts.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use omo_host::lock::Lock;
use omo_host::stored::Stored;
use serde::{Deserialize, Serialize};

use super::{Driver, sync, tree_of};
use crate::check::{self, Outcome};
use crate::plan::Spec;
use crate::run::{Actor, EventKind, Run, Standing, State};
use crate::tree::{ChangeKind, Snapshot, Tree};

/// Codex cancels the call after four hours and then ends the turn as if all were well, so omo answers first.
const DEADLINE: Duration = Duration::from_secs(3 * 3600 + 1800);
/// A check that keeps rewriting new parts of the tree is taken as it is after this many runs in one go.
const MAX_RERUNS: u32 = 3;
const LOOK_FOR_CANCEL: Duration = Duration::from_millis(500);

/// A spell of checking one run. Only one is under way at a time, so that no command runs twice side by side.
pub(super) struct Checking<'a> {
    driver: &'a Driver<'a>,
    pub run: Run,
    pub tree: Snapshot,
    /// Why the plan could not be read.
    pub plan_problem: Option<String>,
    source: Tree,
    started: Instant,
    /// Each command with a file that it has rewritten.
    rewritten: HashSet<(String, String)>,
    runs: HashMap<String, u32>,
    _alone: Lock,
}

/// The user interrupted or cancelled. Nothing is recorded for the check that was running.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the check was interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// Each test file as it was when a check first failed with that file present.
#[derive(Default, Serialize, Deserialize)]
struct TestsAtFailure {
    files: BTreeMap<String, String>,
}

impl Stored for TestsAtFailure {
    const FORMAT: u32 = 1;
}

const TESTS_FILE: &str = "tests-at-failure.json";

impl<'a> Checking<'a> {
    pub fn begin(driver: &'a Driver<'a>) -> Result<Self> {
        let alone = driver.slot.lock("checking.lock")?;
        let source = tree_of(driver.caller.layout, &driver.slot.load()?);
        let tree = source.snapshot()?;
        let (synced, run) = driver.update(|run| {
            // Even in the user's own terminal, the edits may be the model's.
            let synced = sync(run, Actor::Model);
            run.settle(&tree);
            synced
        })?;
        let (started, rewritten, runs) = (Instant::now(), HashSet::new(), HashMap::new());
        Ok(Self { driver, run, tree, plan_problem: synced.problem, source, started, rewritten, runs, _alone: alone })
    }

    pub fn update<T>(&mut self, change: impl FnOnce(&mut Run) -> T) -> Result<T> {
        let (result, run) = self.driver.update(|run| {
            let result = change(run);
            run.settle(&self.tree);
            result
        })?;
        self.run = run;
        Ok(result)
    }

    pub fn standing(&self, spec: &Spec, command: &str) -> Standing<'_> {
        self.run.evidence.standing(command, &spec.inputs, &self.tree)
    }

    pub fn has_run(&self, command: &str) -> bool {
        self.runs.contains_key(command)
    }

    /// Whether a check of this task could still use its whole time limit.
    pub fn has_time_for(&self, spec: &Spec) -> bool {
        self.runs.is_empty() || self.started.elapsed() + self.limit(spec) < DEADLINE
    }

    fn limit(&self, spec: &Spec) -> Duration {
        Duration::from_secs(spec.timeout_secs.unwrap_or(u64::from(self.driver.caller.settings.caps.check_minutes) * 60))
            .min(DEADLINE)
    }

    pub fn check(&mut self, spec: &Spec, command: &str) -> Result<()> {
        let Driver { caller, slot } = self.driver;
        let (watched, looked, state_at_start) = (slot.watch(), Cell::new(Instant::now()), self.run.state);
        let was_stopped =
            |run: &Run| run.state != state_at_start && matches!(run.state, State::Paused | State::Cancelled);
        let cancelled = || {
            (caller.cancelled)()
                || (looked.get().elapsed() > LOOK_FOR_CANCEL && {
                    looked.set(Instant::now());
                    watched.load().is_ok_and(|run| was_stopped(&run))
                })
        };
        let ran =
            check::run(caller.shell, command, &self.run.folder, self.limit(spec), &cancelled)?.ok_or(Interrupted)?;
        let before = std::mem::replace(&mut self.tree, self.source.snapshot()?);
        if matches!(ran.outcome, Outcome::Failed | Outcome::NoTests) {
            self.note_tests(&before)?;
        }

        // A check that rewrote a file for the first time may have broken something, so what passed is run again. A
        // file that it created, or rewrites again, is its own output.
        let runs = self.runs.entry(command.to_owned()).or_default();
        *runs += 1;
        let settled = *runs >= MAX_RERUNS;
        let changes = self.tree.changes_since(&before);
        let known = &self.run.evidence.byproducts;
        let (output, first_rewrites): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| {
            change.kind == ChangeKind::Added
                || known.contains(&change.path)
                || !self.rewritten.insert((command.to_owned(), change.path.clone()))
        });
        let is_harmless = first_rewrites.is_empty() || settled;

        let ((), run) = self.driver.update(|run| {
            let passed = ran.outcome == Outcome::Passed;
            run.log(if passed { EventKind::CheckPassed } else { EventKind::CheckFailed }, Some(&spec.id), command);
            let sharing = run.tasks.iter().filter(|task| task.spec.checks.iter().any(|other| other == command));
            let scopes = sharing.map(|task| task.spec.inputs.clone()).collect();
            let ran_on = if passed || is_harmless { &before } else { &self.tree };
            run.evidence.record(command, ran, scopes, ran_on, Timestamp::now());
            if is_harmless && !(output.is_empty() && first_rewrites.is_empty()) {
                run.carry_over(&before, &self.tree);
            }
            run.evidence.byproducts.extend(output.into_iter().map(|change| change.path));
            run.settle(&self.tree);
        })?;
        self.run = run;
        Ok(())
    }

    fn note_tests(&self, tree: &Snapshot) -> Result<()> {
        let path = self.driver.slot.file(TESTS_FILE);
        let mut files = tree.test_files();
        files.extend(TestsAtFailure::load(&path)?.unwrap_or_default().files);
        TestsAtFailure { files }.save(&path)
    }

    /// Ends the run, noting for the report which tests were touched after a failure.
    pub fn end(&mut self, state: State, reason: String) -> Result<()> {
        let at_failure = TestsAtFailure::load(&self.driver.slot.file(TESTS_FILE))?.unwrap_or_default().files;
        let now = if at_failure.is_empty() { BTreeMap::new() } else { self.tree.test_files() };
        self.update(|run| {
            let touched = at_failure.into_iter().filter(|(path, hash)| now.get(path) != Some(hash));
            let written_by_people = touched.filter(|(path, _)| !run.evidence.byproducts.contains(path));
            run.evidence.tests_changed = written_by_people
                .map(|(path, _)| if now.contains_key(&path) { path } else { format!("{path} (deleted)") })
                .collect();
            if run.state != State::Cancelled {
                run.end(state, reason);
            }
        })
    }
}
