//! A run's events in the words of the peers' ledgers. An event that they have no word for keeps its own.

use serde_json::{Value, json};

use super::files::{Object, iso, list_of, merge, set};
use super::goals::{CHECK, CRITERIA};
use super::{Note, NoteStatus, is_closed};
use crate::run::{Event, EventKind, Run, State, Task};

fn task_of<'a>(run: &'a Run, event: &Event) -> Option<&'a Task> {
    run.task(event.task.as_deref()?).ok()
}

/// Passing its checks closes a task only if it has no other gate left.
fn closes_task(run: &Run, event: &Event) -> bool {
    matches!(event.kind, EventKind::TaskVerified | EventKind::Attested)
        && task_of(run, event).is_some_and(|task| is_closed(run, task))
}

pub fn plan_line(run: &Run, plan: &str, session: &str, event: &Event) -> Value {
    let mut line = json!({
        "event": event.kind.to_string().replace('_', "-"), "at": iso(event.at), "plan": plan, "task": event.task,
        "session_id": format!("codex:{session}"), "message": event.message,
    });
    if matches!(event.kind, EventKind::CheckPassed | EventKind::CheckFailed) {
        line["commands"] = json!([event.message]);
    }
    if let Some(task) = task_of(run, event).filter(|_| closes_task(run, event)) {
        let mut artifacts = task.attestations.values().filter_map(|attestation| attestation.artifact.as_ref());
        line["event"] = json!("task-completed");
        line["commands"] = json!(task.spec.checks);
        line["artifact"] = json!(artifacts.next().map(|artifact| &artifact.path));
        line["proof"] = json!(task.proof(&run.evidence));
    }
    line
}

/// `plan` is the run's `goals.json`, which numbers the criteria.
pub fn loop_line(run: &Run, plan: &Object, event: &Event) -> Value {
    let id = task_of(run, event).map(|task| task.spec.id.as_str());
    let goal = list_of(plan, "goals").iter().find(|goal| id.is_some_and(|id| goal["id"] == id));
    let criterion = match event.kind {
        EventKind::CheckPassed | EventKind::CheckFailed => {
            let mut criteria = goal.and_then(|goal| goal[CRITERIA].as_array()).into_iter().flatten();
            criteria.find(|criterion| criterion[CHECK] == event.message).map(|criterion| Note {
                criterion: criterion["id"].as_str().unwrap_or_default().to_owned(),
                status: if event.kind == EventKind::CheckPassed { NoteStatus::Pass } else { NoteStatus::Fail },
                evidence: format!("omo ran: {}", event.message),
            })
        }
        _ => Note::of(event),
    };
    let own_word = event.kind.to_string();
    let kind = match (criterion.as_ref().map(|note| note.status), event.kind) {
        (Some(NoteStatus::Pass), _) => "evidence_captured",
        (Some(NoteStatus::Fail), _) => "criterion_failed",
        (Some(NoteStatus::Blocked), _) => "criterion_blocked",
        _ if closes_task(run, event) => "goal_completed",
        (_, EventKind::RunStarted) if run.tasks.is_empty() => "plan_created",
        (_, EventKind::RunStarted | EventKind::RunResumed) => "goal_resumed",
        (_, EventKind::RunStopped) if run.state == State::NeedsDecision => "goal_needs_user_decision",
        (_, EventKind::RunCompleted) => "aggregate_completed",
        (_, EventKind::TaskAdded) => "goal_added",
        (_, EventKind::TaskChanged) => "criteria_revised",
        (_, EventKind::TaskStarted) => "goal_started",
        (_, EventKind::TaskReopened) => "goal_retried",
        (_, EventKind::TaskBlocked) => "goal_blocked",
        (_, EventKind::TaskFailed) => "goal_failed",
        (_, EventKind::ReviewBlocked) => "goal_review_blocked",
        (_, EventKind::TaskVerified | EventKind::Attested) => "evidence_captured",
        _ => &own_word,
    };

    let mut line = Object::new();
    merge(&mut line, json!({ "at": iso(event.at), "kind": kind }));
    set(&mut line, "goalId", id);
    set(&mut line, "status", goal.map(|goal| goal["status"].clone()));
    match criterion {
        Some(Note { criterion, status, evidence }) => merge(
            &mut line,
            json!({ "criterionId": criterion, "criterionStatus": status.to_string(), "evidence": evidence }),
        ),
        None => set(&mut line, "message", Some(event.message.as_str())),
    }
    line.into()
}
