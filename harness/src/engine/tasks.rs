//! What the model or the user can do to one task of a run.

use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use omo_host::digest;
use serde::Serialize;

use super::checking::Checking;
use super::{CheckResult, Driver, wording};
use crate::plan::{self, Spec};
use crate::run::{Artifact, Attestation, EventKind, Fingerprints, Gate, Run, Source, Standing, State, TaskState};
use crate::text;
use crate::workspace::Workspace;

const MAX_ARTIFACT: u64 = 256 << 20;

#[derive(Debug, Serialize)]
pub struct TaskReport {
    pub id: String,
    pub state: TaskState,
    /// It has checks, and they all pass on this tree.
    pub passed: bool,
    pub checks: Vec<CheckResult>,
    /// Gates other than the checks that it has yet to pass.
    pub lacks: Vec<Gate>,
    /// The same, in words.
    pub message: String,
}

impl Driver<'_> {
    /// Hands out the task as the plan now has it, and runs its checks so that they are seen failing before the work.
    pub fn start_task(&self, id: &str) -> Result<TaskReport> {
        let mut checking = self.begin_on_open_run()?;
        let spec = checking.run.task(id)?.spec.clone();
        checking.update(|run| {
            if let Ok(task) = run.task_mut(&spec.id) {
                (task.reread, task.set_aside) = (true, None);
                task.attempts += 1;
            }
            run.log(EventKind::TaskStarted, Some(&spec.id), &spec.title);
        })?;
        let checks = checking.check_task(&spec, false)?;
        report(&checking.run, &spec.id, checks, wording::task_started)
    }

    /// Runs the task's checks. If they pass, it is claimed and its box is ticked.
    pub fn verify_task(&self, id: &str) -> Result<TaskReport> {
        let mut checking = self.begin_on_open_run()?;
        let spec = checking.run.task(id)?.spec.clone();
        let checks = checking.check_task(&spec, true)?;
        if CheckResult::all_pass(&checks) {
            self.claim(&mut checking, &spec.id)?;
        }
        let refused = spec.checks.iter().find_map(|command| {
            let receipt = checking.run.evidence.latest(command).filter(|receipt| receipt.was_refused())?;
            Some(wording::refused(&checking.run, command, receipt))
        });
        if let Some(reason) = refused.filter(|_| checking.run.state == State::Active) {
            checking.end(State::NeedsDecision, reason)?;
        }
        report(&checking.run, &spec.id, checks, wording::task_verified)
    }

    /// Records a gate that omo cannot run. QA needs an artifact that is newer than the code.
    pub fn attest(&self, id: &str, gate: Gate, artifact: Option<&str>, note: &str) -> Result<TaskReport> {
        ensure!(!note.trim().is_empty(), "the note is empty; say what you did and what you saw");
        ensure!(
            artifact.is_some() || gate == Gate::Cleanup,
            "{gate} needs an artifact: a transcript or screenshot under .omo/evidence/"
        );
        let mut checking = self.begin_on_open_run()?;
        let task = checking.run.task(id)?.clone();
        let artifact = artifact.map(|path| fresh_artifact(&checking, path, (&task.spec.id, gate))).transpose()?;
        let attestation =
            Attestation { note: text::line(note, 1000), artifact, tree: checking.tree.whole(), at: Timestamp::now() };
        checking.update(|run| {
            run.log(EventKind::Attested, Some(&task.spec.id), format!("{gate}: {}", attestation.note));
            run.task_mut(&task.spec.id).map(|task| task.attestations.insert(gate, attestation))
        })??;
        if gate == Gate::ManualQa && !task.requires(Gate::Checks) {
            self.claim(&mut checking, &task.spec.id)?;
        }
        report(&checking.run, &task.spec.id, Vec::new(), wording::task_attested)
    }

    pub(super) fn begin_on_open_run(&self) -> Result<Checking<'_>> {
        let checking = Checking::begin(self)?;
        let run = &checking.run;
        let may_go_on =
            run.state == State::Active || (run.state.is_open() && self.caller.actor == crate::run::Actor::User);
        ensure!(may_go_on, "{}", wording::ending(run));
        Ok(checking)
    }

    fn claim(&self, checking: &mut Checking, id: &str) -> Result<()> {
        checking.update(|run| {
            let ticked = self.tick(run, id).is_some();
            let task = run.task_mut(id)?;
            (task.claimed, task.set_aside) = (true, None);
            task.ticked |= ticked;
            Ok(())
        })?
    }

    /// The claim stands even where the box cannot be ticked.
    fn tick(&self, run: &Run, id: &str) -> Option<()> {
        let Source::Plan { root, path } = &run.source else { return None };
        let workspace = self.caller.writable(root, path)?;
        let text = plan::read(&workspace, path).ok()?;
        let items = plan::parse(&text).items;
        let item = items.iter().find(|item| item.spec.id == id)?;
        if item.ticked { Some(()) } else { workspace.write(path, plan::tick(&text, &[item]).as_bytes()).ok() }
    }

    /// Before a run can end, each artifact must still be the file that was hashed.
    pub(super) fn drop_changed_artifacts(&self, checking: &mut Checking) -> Result<()> {
        let run = &checking.run;
        if run.tasks.iter().any(|task| !task.claimed && !task.superseded) {
            return Ok(());
        }
        let artifacts =
            run.tasks.iter().flat_map(|task| task.attestations.values()).filter_map(|it| it.artifact.as_ref());
        let is_changed =
            |artifact: &&Artifact| !read_artifact(run, &artifact.path).is_ok_and(|(now, _)| now == **artifact);
        let changed: Vec<Artifact> = artifacts.filter(is_changed).cloned().collect();
        if changed.is_empty() {
            return Ok(());
        }
        checking.update(|run| {
            for task in &mut run.tasks {
                task.attestations
                    .retain(|_, it| it.artifact.as_ref().is_none_or(|artifact| !changed.contains(artifact)));
            }
            let paths = text::listed(changed.iter().map(|artifact| &artifact.path), 10);
            run.log(EventKind::TaskReopened, None, format!("artifacts were changed or removed: {paths}"));
        })
    }
}

impl Checking<'_> {
    /// Brings each check of a task up to date. `retry` also runs one that failed on this very tree.
    pub(super) fn check_task(&mut self, spec: &Spec, retry: bool) -> Result<Vec<CheckResult>> {
        let is_due = |checking: &Self, command: &str| match checking.standing(spec, command) {
            Standing::Passed(_) => false,
            Standing::Failed(_) => retry && !checking.has_run(command),
            Standing::Due => true,
        };
        while let Some(command) = spec.checks.iter().find(|command| is_due(self, command)) {
            ensure!(self.has_time_for(spec), wording::OUT_OF_TIME);
            self.check(spec, command)?;
        }
        Ok(self.results(spec))
    }

    pub(super) fn results(&self, spec: &Spec) -> Vec<CheckResult> {
        let result = |command: &String| {
            Some(CheckResult::of(&spec.id, command, self.run.evidence.latest(command)?, !self.has_run(command)))
        };
        spec.checks.iter().filter_map(result).collect()
    }
}

fn report(
    run: &Run,
    id: &str,
    checks: Vec<CheckResult>,
    words: fn(&Run, &crate::run::Task, &[CheckResult]) -> String,
) -> Result<TaskReport> {
    let task = run.task(id)?;
    Ok(TaskReport {
        id: id.to_owned(),
        state: task.state(&run.evidence),
        passed: CheckResult::all_pass(&checks),
        lacks: task.lacks().into_iter().filter(|gate| *gate != Gate::Checks).collect(),
        message: words(run, task, &checks),
        checks,
    })
}

fn fresh_artifact(checking: &Checking, path: &str, used_for: (&str, Gate)) -> Result<Artifact> {
    let run = &checking.run;
    let (artifact, written) = read_artifact(run, path)?;
    // File times are coarser than the clock.
    let run_began =
        SystemTime::UNIX_EPOCH + run.started_at.as_duration().unsigned_abs() - std::time::Duration::from_millis(20);
    let is_output = |file: &str| run.evidence.byproducts.contains(file) || artifact.path.ends_with(file);
    let last_edit = super::last_edit(&checking.tree, &is_output);
    ensure!(
        written >= run_began.max(last_edit.unwrap_or(run_began)),
        "{path} is older than this run or than the last edit; do the QA again"
    );
    for task in &run.tasks {
        for (gate, other) in task.attestations.iter().filter(|(gate, _)| (task.spec.id.as_str(), **gate) != used_for) {
            let is_same = other
                .artifact
                .as_ref()
                .is_some_and(|other| other.sha256 == artifact.sha256 || other.path == artifact.path);
            ensure!(
                !is_same,
                "{path} already stands for {gate} of task {}; each gate needs its own artifact",
                task.spec.id
            );
        }
    }
    Ok(artifact)
}

fn read_artifact(run: &Run, path: &str) -> Result<(Artifact, SystemTime)> {
    let open_in = |root: &std::path::Path| {
        let workspace = Workspace::reopen(root).ok()?;
        let relative = workspace.relative(path.as_ref())?;
        Some((workspace.open_file(&relative).ok()?, relative))
    };
    let (file, relative) = open_in(&run.workspace)
        .or_else(|| open_in(&run.folder))
        .with_context(|| format!("{path} is not a file inside the project; save the artifact under .omo/evidence/"))?;
    let metadata = file.metadata()?;
    ensure!((1..=MAX_ARTIFACT).contains(&metadata.len()), "{path} is empty, or larger than {} MB", MAX_ARTIFACT >> 20);
    Ok((Artifact { path: relative, sha256: digest::of_reader(file)? }, metadata.modified()?))
}
