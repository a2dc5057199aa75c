//! A loop's `goals.json`, laid over what the file held before, and a peer's goals read from it. Pure.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::files::{Object, iso, list_of, merge, set, text_of};
use super::{Note, is_closed};
use crate::engine::wording;
use crate::plan::Spec;
use crate::run::{Event, EventKind, Run, SetAside, State, Task, TaskState};
use crate::text;

pub const CRITERIA: &str = "successCriteria";
/// On a criterion that stands for a check: the command. It is written, and never read to be run.
pub const CHECK: &str = "omoCheck";
pub const RUN_ID: &str = "omoRunId";
/// The run's or the goal's state in omo's words, which tell more than `status`.
pub const STATE: &str = "omoState";
const CRITERIA_HEADING: &str = "\n\nCriteria, in words:";
const MAX_GOALS: usize = 2000;
const MAX_TEXT: usize = 16 * 1024;

/// Holds the run's goals and no others.
pub fn document(earlier: &Object, run: &Run, view: &str, events: &[Event]) -> Object {
    let known: HashMap<_, _> = goals_in(earlier).map(|goal| (text_of(goal, "id"), goal)).collect();
    let goal = |task: &Task| {
        let events: Vec<_> = events.iter().filter(|event| event.task.as_ref() == Some(&task.spec.id)).collect();
        goal(known.get(task.spec.id.as_str()).copied().cloned().unwrap_or_default(), run, task, &events)
    };
    let goals: Vec<_> = run.tasks.iter().map(goal).collect();
    let active = goals.iter().find(|goal| goal["status"] == "in_progress" && goal[STATE] == "open");

    let mut plan = earlier.clone();
    let objective = format!("Meet every goal in {view}/goals.json.");
    let defaults = [
        ("version", json!(1)),
        ("createdAt", json!(iso(run.started_at))),
        ("codexGoalMode", json!("aggregate")),
        ("codexObjective", json!(objective)),
    ];
    for (key, value) in defaults {
        plan.entry(key).or_insert(value);
    }
    set(&mut plan, "activeGoalId", active.map(|goal| goal["id"].clone()));
    let completion = json!({ "status": "complete", "completedAt": iso(run.updated_at), "evidence": run.reason });
    set(&mut plan, "aggregateCompletion", (run.state == State::Complete).then_some(completion));
    merge(
        &mut plan,
        json!({
            "updatedAt": iso(run.updated_at), "briefPath": format!("{view}/brief.md"),
            "goalsPath": format!("{view}/goals.json"), "ledgerPath": format!("{view}/ledger.jsonl"),
            RUN_ID: run.id, STATE: run.state, "goals": goals,
        }),
    );
    plan
}

fn goal(mut goal: Object, run: &Run, task: &Task, events: &[&Event]) -> Object {
    let (state, now) = (task.state(&run.evidence), iso(run.updated_at));
    let under_review = text_of(&goal, "status") == "review_blocked"
        || events.iter().any(|event| event.kind == EventKind::ReviewBlocked);
    let (status, since) = match state {
        _ if is_closed(run, task) => ("complete", Some("completedAt")),
        TaskState::Failed => ("failed", Some("failedAt")),
        TaskState::Blocked | TaskState::Superseded => ("blocked", None),
        TaskState::Open if under_review && waits_for(run, task).next().is_some() => {
            ("review_blocked", Some("reviewBlockedAt"))
        }
        TaskState::Open if task.attempts == 0 => ("pending", None),
        TaskState::Open => ("in_progress", Some("startedAt")),
        _ => ("in_progress", None),
    };
    let since = since.filter(|_| text_of(&goal, "status") != status);
    let criteria = criteria(list_of(&goal, CRITERIA), run, task, events);
    let objective = task.spec.details.split(CRITERIA_HEADING).next();
    merge(
        &mut goal,
        json!({
            "id": task.spec.id, "title": task.spec.title, "objective": objective, "status": status, STATE: state,
            "attempt": task.attempts, CRITERIA: criteria,
        }),
    );
    for key in ["createdAt", "updatedAt"] {
        goal.entry(key).or_insert_with(|| json!(now));
    }
    for key in since.into_iter().chain((!events.is_empty()).then_some("updatedAt")) {
        goal.insert(key.to_owned(), json!(now));
    }
    let reason = |failed| task.set_aside.as_ref().filter(|it| it.failed == failed).map(|it| it.reason.as_str());
    set(&mut goal, "failureReason", reason(true));
    set(&mut goal, "blockedReason", reason(false));
    set(&mut goal, "omoProof", task.proof(&run.evidence).map(|proof| proof.to_string()));
    if task.superseded {
        goal.insert("steeringStatus".to_owned(), json!("superseded"));
    }
    goal
}

/// The goals that have to be done before this one.
pub fn waits_for<'a>(run: &'a Run, task: &'a Task) -> impl Iterator<Item = &'a Task> {
    let blockers = task.spec.blocked_by.iter().filter_map(|id| run.task(id).ok());
    blockers.filter(|other| !other.superseded && (!other.claimed || other.set_aside.is_some()))
}

/// The criteria that were there, then one for each check.
fn criteria(earlier: &[Value], run: &Run, task: &Task, events: &[&Event]) -> Vec<Value> {
    let mut criteria = earlier.to_vec();
    for command in &task.spec.checks {
        if !criteria.iter().any(|criterion| criterion[CHECK] == *command) {
            let mut ids = (1..).map(|number| format!("C{number:03}"));
            let id = ids.find(|id| !criteria.iter().any(|criterion| criterion["id"] == *id));
            criteria.push(json!({
                "id": id, "scenario": command, "userModel": "happy", "expectedEvidence": "exit 0 when omo runs it",
                "essential": true, CHECK: command,
            }));
        }
    }
    for criterion in criteria.iter_mut().filter_map(Value::as_object_mut) {
        if criterion.contains_key(CHECK) {
            let receipt = check_of(task, criterion).and_then(|command| run.evidence.latest(command));
            let status = receipt.map_or("pending", |receipt| if receipt.passed() { "pass" } else { "fail" });
            let evidence = receipt.map(|receipt| wording::outcome(&receipt.ran));
            merge(criterion, json!({ "status": status, "capturedEvidence": evidence }));
            set(criterion, "capturedAt", receipt.map(|receipt| iso(receipt.at)));
        }
        for (Note { criterion: id, status, evidence }, at) in
            events.iter().filter_map(|it| Some((Note::of(it)?, it.at)))
        {
            match (text_of(criterion, "id") == id, criterion.contains_key(CHECK)) {
                (true, true) => merge(criterion, json!({ "notes": evidence })),
                (true, false) => merge(
                    criterion,
                    json!({ "status": status.to_string(), "capturedEvidence": evidence, "capturedAt": iso(at) }),
                ),
                (false, _) => {}
            }
        }
    }
    criteria
}

/// The task's own check that a criterion stands for. A command that only the file names is none.
pub fn check_of<'a>(task: &'a Task, criterion: &Object) -> Option<&'a str> {
    task.spec.checks.iter().map(String::as_str).find(|command| *command == text_of(criterion, CHECK))
}

pub fn goals_in(plan: &Object) -> impl Iterator<Item = &Object> {
    list_of(plan, "goals").iter().filter_map(Value::as_object)
}

/// The file's goals, with no check and no proof. `None` unless each has an id of its own.
pub fn tasks_in(plan: &Object) -> Option<Vec<Task>> {
    let goals = plan.get("goals")?.as_array().filter(|goals| goals.len() <= MAX_GOALS)?;
    let mut seen = HashSet::new();
    let task = |goal: &Value| {
        let task = task(goal.as_object()?);
        let id = &task.spec.id;
        (!id.is_empty() && *id == text::line(id, 200) && seen.insert(id.to_lowercase())).then_some(task)
    };
    goals.iter().map(task).collect()
}

fn task(goal: &Object) -> Task {
    let first_of = |keys: &[&str]| keys.iter().map(|key| text_of(goal, key)).find(|text| !text.trim().is_empty());
    let mut details = first_of(&["objective", "title"]).unwrap_or_default().to_owned();
    let in_words = list_of(goal, CRITERIA).iter().filter_map(Value::as_object).filter(|it| !it.contains_key(CHECK));
    for (index, criterion) in in_words.enumerate() {
        let [id, scenario, expected] = ["id", "scenario", "expectedEvidence"].map(|key| text_of(criterion, key));
        let heading = if index == 0 { CRITERIA_HEADING } else { "" };
        details += &format!("{heading}\n- {}", text::line(&format!("{id}: {scenario} (evidence: {expected})"), 1000));
    }
    let spec = Spec {
        id: text_of(goal, "id").to_owned(),
        title: text::line(first_of(&["title", "objective"]).unwrap_or_default(), 200),
        details: text::clip(&details, MAX_TEXT),
        ..Spec::default()
    };

    let (status, steering) = (text_of(goal, "status").trim().to_lowercase(), text_of(goal, "steeringStatus"));
    let is_blocked = matches!(status.as_str(), "blocked" | "review_blocked" | "needs_user_decision");
    let set_aside = (status == "failed" || is_blocked || steering == "blocked").then(|| {
        let reason = first_of(&["failureReason", "blockedReason", "steeringRationale", "evidence"]);
        SetAside { failed: status == "failed", reason: text::line(reason.unwrap_or(&status), 1000) }
    });
    let attempts = goal.get("attempt").and_then(Value::as_u64).and_then(|count| u16::try_from(count).ok());
    Task {
        spec,
        claimed: status == "complete" || text_of(goal, STATE) == "unverified",
        attempts: match status.as_str() {
            "pending" => 0,
            "in_progress" => attempts.unwrap_or_default().max(1).into(),
            _ => attempts.unwrap_or_default().into(),
        },
        set_aside,
        superseded: steering == "superseded",
        ..Task::default()
    }
}
