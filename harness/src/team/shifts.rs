//! A task's way from a worker, past a verifier, to the merge.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use jiff::Timestamp;
use omo_host::locked;
use omo_host::{digest, files};

use super::commands::save;
use super::coordinator::{Coordinator, LOOK_AGAIN};
use super::worktree::Worktree;
use super::{Outcome, Progress, Shift, briefs};
use crate::run::team::{Doing, Role, Stage};
use crate::run::{Artifact, Attestation, EventKind, Gate, Run, State, Task, Verdict};
use crate::text;
use crate::workspace::Workspace;

const MAX_EVIDENCE: u64 = 16 << 20;
const FIRST_WAIT: Duration = Duration::from_secs(2);
/// About 17 minutes in all.
const MOST_WAITS: u32 = 9;

/// Shared, because all the workers use one account.
#[derive(Default)]
pub struct Backoff {
    until: Option<Instant>,
    waits: u32,
}

impl Backoff {
    /// How long to wait, or `None` to give up. Workers that meet the limit together count once.
    fn hit(&mut self, now: Instant) -> Option<Duration> {
        if self.until.is_none_or(|until| until <= now) {
            self.until = Some(now + FIRST_WAIT * 2u32.pow(self.waits));
            self.waits += 1;
        }
        self.until.filter(|_| self.waits <= MOST_WAITS).map(|until| until - now)
    }
}

impl Coordinator<'_> {
    /// One attempt, from the stage that the task has reached.
    pub(super) fn carry(&self, executor: &str, id: &str) -> Result<()> {
        let stage =
            || anyhow::Ok(self.slot.load()?.task(id)?.job.stage).map(|it| Some(it).filter(|_| !(self.is_stopped)()));
        if stage()? == Some(Stage::ToDo) {
            self.execute(executor, id)?;
        }
        if stage()? == Some(Stage::ToReview) {
            self.report(executor, Some(id), Doing::AwaitingReview, None)?;
            self.review(id)?;
        }
        if stage()? == Some(Stage::ToMerge) {
            self.report(executor, Some(id), Doing::Merging, None)?;
            self.merge(id)?;
        }
        Ok(())
    }

    fn execute(&self, executor: &str, id: &str) -> Result<()> {
        let (worktree, task) = (self.worktree(executor)?, self.slot.load()?.task(id)?.clone());
        let branch = &task.job.branch;
        worktree.reset(&self.git.branch(branch)?.map_or_else(|| self.tip(), Ok)?)?;
        let (_, run) = self.driver().try_update(|run| {
            run.member_mut(executor).into_iter().for_each(|member| member.holds = Some(branch.clone()));
            run.log(EventKind::TaskStarted, Some(id), &task.spec.title);
            run.task_mut(id).map(|task| (task.reread, task.attempts) = (true, task.attempts + 1))
        })?;
        self.say(&format!("{executor} takes task {id}: {}", task.spec.title));
        let (prompt, started) = (briefs::work(&run, &self.team, &task), SystemTime::now());
        let outcome = self.shift(executor, Some(id), Doing::Working, &worktree, &prompt)?;
        save(self.git, &worktree, branch, &text::line(&task.spec.title, 200))?;

        let has_verifier = !self.team.names(Role::Verifier).is_empty();
        let evidence = self.keep_evidence(&worktree, &task, started)?;
        self.driver().try_update(|run| {
            run.member_mut(executor).into_iter().for_each(|member| member.holds = None);
            if let Outcome::Answered(answer) = &outcome {
                submit(run.task_mut(id)?, answer, evidence, has_verifier);
            }
            Ok(())
        })?;
        match outcome {
            Outcome::Failed(why) => self.send_back(id, &format!("its worker did not finish: {why}")),
            _ => Ok(()),
        }
    }

    /// Copies what the worker wrote of its QA to where no worker can change it.
    fn keep_evidence(&self, worktree: &Worktree, task: &Task, since: SystemTime) -> Result<Vec<(Gate, Artifact)>> {
        let mut kept = Vec::new();
        for gate in briefs::QA_GATES.into_iter().filter(|gate| task.requires(*gate)) {
            let (folder, path) = (Workspace::open(&self.folder(worktree))?, briefs::evidence_file(task, gate));
            let written = folder.open_file(&path).and_then(|file| file.metadata()?.modified());
            // File times are coarser than the clock.
            let is_fresh = written.is_ok_and(|written| written + LOOK_AGAIN >= since);
            let text = folder.read_text(&path, MAX_EVIDENCE).ok().flatten();
            if let Some(text) = text.filter(|text| is_fresh && !text.trim().is_empty()) {
                let copy = self.slot.file(&format!("{}-{gate}.md", text::file_name(&task.job.branch)));
                files::write_atomic(&copy, &text)?;
                kept.push((gate, Artifact { path: copy.display().to_string(), sha256: digest::of_bytes(text) }));
            }
        }
        Ok(kept)
    }

    fn review(&self, id: &str) -> Result<()> {
        let run = self.slot.load()?;
        let (task, tip) = (run.task(id)?, self.tip()?);
        let pass_on = || self.driver().try_update(|run| run.task_mut(id).map(|task| task.job.stage = Stage::ToMerge));
        let work = self.git.branch(&task.job.branch)?.unwrap_or_else(|| tip.clone());
        let is_unchanged = self.git.run(&["diff", "--name-only", &format!("{tip}...{work}")])?.is_empty();
        if is_unchanged || self.team.names(Role::Verifier).is_empty() {
            return pass_on().map(drop);
        }
        let verifier = loop {
            let free = locked(&self.free_verifiers).pop();
            match free {
                Some(verifier) => break verifier,
                None if (self.is_stopped)() => return Ok(()),
                None => thread::sleep(LOOK_AGAIN),
            }
        };
        let outcome = self.look_at(&verifier, Some(id), &work, &briefs::review(&run, &self.team, task, &tip));
        locked(&self.free_verifiers).push(verifier.clone());
        let findings = match outcome? {
            Outcome::Answered(findings) => findings,
            Outcome::Failed(_) => String::new(),
            _ => return Ok(()),
        };
        let verdict = Verdict::read(&findings);
        self.say(&format!("{verifier} on task {id}: {verdict}"));
        self.driver().update(|run| run.log(EventKind::Reviewed, Some(id), format!("{verifier}: {verdict}")))?;
        match verdict {
            Verdict::Reject => self.send_back(id, &format!("the verifier rejected it:\n{findings}")),
            // The checks decide.
            Verdict::Approve | Verdict::Inconclusive => pass_on().map(drop),
        }
    }

    /// A review of a commit. What the reviewer edits is discarded.
    pub(super) fn look_at(&self, member: &str, task: Option<&str>, commit: &str, prompt: &str) -> Result<Outcome> {
        let worktree = self.worktree(member)?;
        worktree.reset(commit)?;
        let outcome = self.shift(member, task, Doing::Reviewing, &worktree, prompt)?;
        self.rest(member).map(|()| outcome)
    }

    /// One worker's turn, tried again after a rate limit. It is cancelled by a stop, and by a spent budget.
    pub(super) fn shift(
        &self,
        member: &str,
        task: Option<&str>,
        doing: Doing,
        worktree: &Worktree,
        prompt: &str,
    ) -> Result<Outcome> {
        let is_over_budget = |run: Run| run.as_team().is_some_and(|team| team.is_over_budget());
        let (spent, counted_to) = (Cell::new(is_over_budget(self.slot.load()?)), Cell::new(Instant::now()));
        let cancelled = || (self.is_stopped)() || spent.get();
        let count = |tokens: u64| {
            let millis = counted_to.replace(Instant::now()).elapsed().as_millis() as u64;
            let counted = self.driver().update(|run| {
                run.as_team_mut().into_iter().for_each(|team| team.tokens += tokens);
                if let Some(job) = task.and_then(|id| run.task_mut(id).ok()).map(|task| &mut task.job) {
                    (job.tokens, job.millis) = (job.tokens + tokens, job.millis + millis);
                }
            });
            spent.set(counted.is_ok_and(|((), run)| is_over_budget(run)));
        };
        // A record that cannot be written fails the next step, and is reported there.
        let progress = |progress| match progress {
            Progress::Started { process } => drop(self.report(member, task, doing, Some(process))),
            Progress::Tokens(tokens) => count(tokens),
        };
        let (folder, limit) =
            (self.folder(worktree), Duration::from_secs(u64::from(self.team.terms.worker_minutes) * 60));
        fs_err::create_dir_all(&folder)?;
        loop {
            while !cancelled() && locked(&self.backoff).until.is_some_and(|until| until > Instant::now()) {
                thread::sleep(LOOK_AGAIN);
            }
            if cancelled() {
                return Ok(Outcome::Cancelled);
            }
            let shift = Shift { folder: &folder, prompt, limit, cancelled: &cancelled, progress: &progress };
            let outcome = self.agency.work(shift)?;
            count(0);
            self.report(member, task, doing, None)?;
            let why = match outcome {
                Outcome::RateLimited(why) => {
                    let wait = locked(&self.backoff).hit(Instant::now());
                    let Some(wait) = wait else { break self.bar(&why) };
                    self.say(&format!("{member} is rate limited, and waits {:.0} s", wait.as_secs_f32()));
                    self.report(member, task, Doing::RateLimited, None)?;
                    continue;
                }
                Outcome::Barred(why) => why,
                other => {
                    locked(&self.backoff).waits = 0;
                    break Ok(other);
                }
            };
            break self.bar(&why);
        }
    }

    fn bar(&self, why: &str) -> Result<Outcome> {
        self.halt(State::Blocked, &format!("Codex cannot work now: {why}")).map(|()| Outcome::Cancelled)
    }

    pub(super) fn send_back(&self, id: &str, why: &str) -> Result<()> {
        let (fate, _) = self.driver().try_update(|run| run.send_back(id, why))?;
        self.say(&format!("task {id} {fate}"));
        Ok(())
    }
}

fn submit(task: &mut Task, answer: &str, evidence: Vec<(Gate, Artifact)>, has_verifier: bool) {
    task.job.stage = if has_verifier { Stage::ToReview } else { Stage::ToMerge };
    task.job.answer = text::clip(answer.trim(), 8000);
    let cleanup = task.requires(Gate::Cleanup).then_some((Gate::Cleanup, None));
    for (gate, artifact) in evidence.into_iter().map(|(gate, artifact)| (gate, Some(artifact))).chain(cleanup) {
        let note = "by its worker".to_owned();
        task.attestations.insert(gate, Attestation { note, artifact, tree: String::new(), at: Timestamp::now() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_are_shared_and_end() {
        let (mut backoff, mut now, mut waits) = (Backoff::default(), Instant::now(), Vec::new());
        while let Some(wait) = backoff.hit(now) {
            assert_eq!(backoff.hit(now), Some(wait));
            waits.push(wait.as_secs());
            now += wait;
        }
        assert_eq!(waits, [2, 4, 8, 16, 32, 64, 128, 256, 512]);
    }
}
