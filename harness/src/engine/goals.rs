//! Driving a loop from a command line, goal by goal.

use std::fmt;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Caller, CheckResult, Driver, LoopRequest, Slot, wording};
use crate::plan::Spec;
use crate::run::steering::{Goal, Steering};
use crate::run::{Actor, EventKind, Gate, Loop, ORACLE, Run, Source, State, Task, TaskState};
use crate::text;
use crate::views::{self, Note, NoteStatus, waits_for};
use crate::workspace::Workspace;

pub(crate) const UNSTARTED: &str = "the model made this loop, and only the user starts one, with $ulw-loop";

const MAX_WORDS: usize = 4000;

/// An error that a script can tell from others.
#[derive(Debug)]
pub struct Refusal {
    pub code: &'static str,
    pub headline: String,
    /// Everything that stands in the way.
    pub missing: Vec<String>,
}

impl Refusal {
    pub fn error(code: &'static str, headline: impl Into<String>, missing: Vec<String>) -> anyhow::Error {
        Self { code, headline: headline.into(), missing }.into()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.headline)?;
        self.missing.iter().try_for_each(|item| write!(formatter, "\n- {}", item.replace('\n', "\n    ")))
    }
}

impl std::error::Error for Refusal {}

pub enum Progress {
    /// This goal is next, and these are its checks before the work.
    Goal {
        id: String,
        resumed: bool,
        checks: Vec<CheckResult>,
    },
    Complete,
    /// No goal can be started, and the loop is not complete.
    Stuck(Vec<String>),
}

impl<'a> Caller<'a> {
    pub fn create_loop(&self, session: Option<&str>, brief: String, goals: Vec<Goal>, force: bool) -> Result<Run> {
        // Bad goals must not cost the user the loop that these would replace.
        Run::new("", self.cwd.to_owned(), Source::Loop(Loop::default()), Timestamp::now())
            .declare(goals.clone(), self.actor)?;
        let _deciding = self.store().lock()?;
        let is_unfinished = |slot: &Option<Slot>, run: &Run| {
            run.state.is_open() && (slot.is_some() || run.ordered().iter().any(|task| !task.claimed))
        };
        let mut in_the_way = self.loops()?;
        in_the_way.retain(|(slot, run)| is_of(run, session) && is_unfinished(slot, run));
        for (slot, run) in in_the_way {
            let remedy = match (force, self.actor) {
                (false, _) => "add to it with add-goal, or replace it with --force",
                (true, Actor::Model) if slot.is_some() => "only the user can replace it, from their own terminal",
                (true, _) => {
                    slot.map(|slot| self.drive(slot).cancel()).transpose()?;
                    continue;
                }
            };
            return Err(Refusal::error("loop_exists", format!("the loop {} is open; {remedy}", run.name), Vec::new()));
        }
        let request = LoopRequest { needs_oracle: self.can_have_oracle(session), ..LoopRequest::new(brief) };
        let declare = |run: &mut Run| {
            if self.actor == Actor::Model {
                run.end(State::Paused, UNSTARTED);
            }
            run.declare(goals, self.actor)
        };
        Ok(self.start_loop(session, request)?.driver.try_update(declare)?.1)
    }

    /// The session's loop, or with no session the project's. A peer's has no slot. Writes nothing.
    pub fn find_loop(&self, session: Option<&str>) -> Result<(Option<Slot>, Run)> {
        let mut loops = self.loops()?;
        // oh-my-codex keeps one loop for all sessions.
        loops.retain(|(_, run)| session.is_none() || is_of(run, session) || view_of(run) == views::ULTRAGOAL_VIEW);
        let best = loops.into_iter().max_by_key(|(slot, run)| {
            let is_live = slot.is_some() && run.state.is_open();
            (session.is_some() && is_of(run, session), is_live, if is_live { run.started_at } else { run.updated_at })
        });
        best.ok_or_else(|| {
            let whose = session.map(|id| format!(" for session {}", text::line(id, 120))).unwrap_or_default();
            let headline =
                format!("there is no loop{whose} here, and no goals.json that can be read; make one with `omo ulw-loop create-goals`");
            Refusal::error("no_loop", headline, Vec::new())
        })
    }

    /// That loop, to be changed. A peer's is adopted.
    pub fn drive_loop(&self, session: Option<&str>) -> Result<Driver<'a>> {
        let _deciding = self.store().lock()?;
        match self.find_loop(session)? {
            (Some(slot), _) => Ok(self.drive(slot)),
            (None, mut found) => {
                if let Source::Loop(settings) = &mut found.source {
                    settings.needs_oracle = self.can_have_oracle(session);
                }
                self.adopt(found)
            }
        }
    }

    fn can_have_oracle(&self, session: Option<&str>) -> bool {
        session.is_some() || self.actor == Actor::Model
    }

    fn loops(&self) -> Result<Vec<(Option<Slot>, Run)>> {
        let ours = self.store().runs().filter(|(_, run)| run.as_loop().is_some()).map(|(slot, run)| (Some(slot), run));
        let foreign = self.foreign_loops(Workspace::around(self.cwd)?.root())?;
        Ok(ours.chain(foreign.into_iter().map(|run| (None, run))).collect())
    }
}

fn view_of(run: &Run) -> &str {
    run.as_loop().map_or("", |settings| &settings.view)
}

fn is_of(run: &Run, session: Option<&str>) -> bool {
    view_of(run) == views::loop_view(session) || (session.is_some() && run.owner.as_deref() == session)
}

impl Driver<'_> {
    /// Like `try_update`, for a loop that must still be open.
    pub fn change_loop<T>(&self, change: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        Ok(self.try_update(|run| ensure_open(run).and_then(|()| change(run)))?.0)
    }

    /// Starts or resumes the next goal. With none left, completes the loop if it can.
    pub fn next_goal(&self, retry_failed: bool) -> Result<Progress> {
        let run = self.slot.load()?;
        if run.state == State::Complete {
            return Ok(Progress::Complete);
        }
        ensure_open(&run)?;
        let mut ready = run.ordered();
        ready.retain(|task| waits_for(&run, task).next().is_none());
        let rank = |task: &Task| match task.state(&run.evidence) {
            TaskState::Open if task.attempts > 0 => Some(0),
            TaskState::Failed | TaskState::Blocked if retry_failed => Some(1),
            TaskState::Open => Some(2),
            _ => None,
        };
        let Some((rank, task)) = ready.into_iter().filter_map(|task| Some((rank(task)?, task))).min_by_key(|it| it.0)
        else {
            return self.finish_loop();
        };
        let (id, resumed) = (task.spec.id.clone(), rank == 0);
        let checks = if resumed { self.run_checks(&task.spec, false)? } else { self.start_task(&id)?.checks };
        Ok(Progress::Goal { id, resumed, checks })
    }

    pub fn finish_loop(&self) -> Result<Progress> {
        let run = self.try_to_complete()?;
        if run.state == State::Complete {
            return Ok(Progress::Complete);
        }
        let mut remaining: Vec<_> = run.ordered().into_iter().flat_map(|task| what_remains(&run, task)).collect();
        if remaining.is_empty() {
            remaining.push(match run.needs_oracle() && !run.ordered().is_empty() {
                true => format!("a subagent of type {ORACLE} has to approve the final tree; send $ulw-loop in Codex"),
                false => "the loop has no goal; give it one with add-goal".to_owned(),
            });
        }
        Ok(Progress::Stuck(remaining))
    }

    /// Runs the goal's checks and closes it, or refuses with all that is missing.
    pub fn close_goal(&self, id: &str) -> Result<Vec<CheckResult>> {
        let run = self.slot.load()?;
        ensure_open(&run)?;
        let task = run.task(id)?;
        ensure!(!task.superseded, "{} is superseded", task.spec.id);
        let waits = waits_for(&run, task).next().is_some();
        let checks = if waits { self.run_checks(&task.spec, true)? } else { self.verify_task(id)?.checks };
        let run = self.slot.load()?;
        let missing = lacking(&run, run.task(id)?);
        if missing.is_empty() {
            return Ok(checks);
        }
        Err(Refusal::error("goal_unverified", format!("{} is not complete:", task.spec.id), missing))
    }

    /// Notes the words. If they say that a check passes, it is run first, and they are refused unless it does.
    pub fn record_evidence(&self, id: &str, mut note: Note) -> Result<Vec<CheckResult>> {
        ensure!(!note.evidence.trim().is_empty(), "the evidence is empty; say what you saw");
        let run = self.slot.load()?;
        ensure_open(&run)?;
        let task = run.task(id)?;
        let criteria = criteria_of(&run, id)?;
        let id_of = |criterion: &Map<String, Value>| criterion.get("id").and_then(Value::as_str).map(str::to_owned);
        let is_wanted = |criterion| id_of(criterion).is_some_and(|id| id.eq_ignore_ascii_case(note.criterion.trim()));
        let criterion = criteria.iter().find(|criterion| is_wanted(criterion)).with_context(|| {
            let (wanted, known) =
                (text::line(&note.criterion, 80), text::listed(criteria.iter().filter_map(id_of), 30));
            format!("{} has no criterion `{wanted}`; it has: {known}. {}", task.spec.id, how_to_add_a_check(task))
        })?;

        let mut checks = Vec::new();
        if let Some(command) = views::check_of(task, criterion).filter(|_| note.status == NoteStatus::Pass) {
            checks = self.run_checks(&Spec { checks: vec![command.to_owned()], ..task.spec.clone() }, true)?;
        }
        if let Some(failed) = checks.iter().find(|check| !check.passed()) {
            return Err(Refusal::error("check_failed", "the criterion does not pass:", vec![failure(failed)]));
        }
        note.criterion = id_of(criterion).unwrap_or_default();
        self.note(id, &note.to_string()).map(|()| checks)
    }

    /// Words for the ledger, which close nothing.
    pub fn note(&self, id: &str, words: &str) -> Result<()> {
        self.change_loop(|run| {
            let id = run.task(id)?.spec.id.clone();
            run.log(EventKind::Noted, Some(&id), text::clip(words, MAX_WORDS));
            Ok(())
        })
    }

    /// Reopens a goal, to wait for a new one that mends what a review found. Returns the new goal's id.
    pub fn block_on_review(&self, id: &str, mending: Goal, findings: &str) -> Result<String> {
        ensure!(!findings.trim().is_empty(), "the evidence is empty; say what the review found");
        self.change_loop(|run| {
            let id = run.task(id)?.spec.id.clone();
            let added = run.declare(vec![mending], self.caller.actor)?.concat();
            let task = run.task_mut(&id)?;
            task.reopen();
            task.claimed = false;
            task.spec.blocked_by.push(added.clone());
            run.log(EventKind::ReviewBlocked, Some(&id), text::clip(findings, MAX_WORDS));
            Ok(added)
        })
    }

    /// Applies all of them or none. Says what each did.
    pub fn steer_all(&self, batch: Vec<Steering>) -> Result<Vec<String>> {
        self.change_loop(|run| {
            let mut steered = run.clone();
            let outcomes: Result<_> = batch.into_iter().map(|one| steered.steer(one, self.caller.actor)).collect();
            match outcomes {
                Ok(_) => *run = steered,
                Err(_) => run.events.extend(steered.events.pop()),
            }
            outcomes.map_err(|why| Refusal::error("steering_rejected", format!("{why:#}"), Vec::new()))
        })
    }

    /// Runs them and claims nothing.
    fn run_checks(&self, spec: &Spec, retry: bool) -> Result<Vec<CheckResult>> {
        self.begin_on_open_run()?.check_task(spec, retry)
    }
}

/// A goal's criteria as `goals.json` shows them: a peer's, which are words, and one for each check.
pub fn criteria_of(run: &Run, id: &str) -> Result<Vec<Map<String, Value>>> {
    let goal = views::goals_of(run)["goals"][run.position(id)?].take();
    Ok(goal["successCriteria"].as_array().into_iter().flatten().filter_map(Value::as_object).cloned().collect())
}

fn ensure_open(run: &Run) -> Result<()> {
    let headline =
        || format!("the loop {} is {}; make a new one with `omo ulw-loop create-goals`", run.name, run.state);
    run.state.is_open().then_some(()).ok_or_else(|| Refusal::error("loop_ended", headline(), Vec::new()))
}

pub fn how_to_add_a_check(task: &Task) -> String {
    let id = omo_host::process::shell_word(task.spec.id.as_ref());
    format!("Add a check with: omo ulw-loop add-goal --goal-id {id} --check '<command>'")
}

fn failure(check: &CheckResult) -> String {
    let outcome = wording::outcome_of(check.outcome, check.exit_code);
    format!("`{}` fails ({outcome})\n{}", text::line(&check.command, 240), check.output.trim()).trim_end().to_owned()
}

/// What keeps a goal from closing.
fn lacking(run: &Run, task: &Task) -> Vec<String> {
    let mut missing: Vec<_> = waits_for(run, task).map(|other| format!("it waits for {}", other.spec.id)).collect();
    missing.extend(CheckResult::failures(run, task).map(|check| failure(&check)));
    if task.spec.checks.is_empty() {
        missing.push(format!("it has no check, and words close nothing. {}", how_to_add_a_check(task)));
    } else if !task.has_failed(&run.evidence) && task.rests_on_the_models_word(&run.evidence) {
        missing.push(
            "the model chose its checks, and none was seen failing; add one that fails without the work".to_owned(),
        );
    }
    let gates = task.lacks().into_iter().filter(|gate| *gate != Gate::Checks);
    missing.extend(gates.map(|gate| format!("it lacks the gate {gate}, which the model records through omo's tools")));
    missing
}

fn what_remains(run: &Run, task: &Task) -> Vec<String> {
    let (id, state) = (&task.spec.id, task.state(&run.evidence));
    let reasons = match (&task.set_aside, state) {
        (_, TaskState::Verified | TaskState::Attested) => return Vec::new(),
        (Some(aside), _) => vec![format!("{}; take it up again with complete-goals --retry-failed", aside.reason)],
        (None, _) => lacking(run, task),
    };
    match reasons.as_slice() {
        [] => vec![format!("{id} is {state}")],
        reasons => reasons.iter().map(|reason| format!("{id} is {state}: {reason}")).collect(),
    }
}
