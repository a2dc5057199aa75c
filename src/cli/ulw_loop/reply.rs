//! What `ulw-loop` prints.

use anyhow::Result;
use omo_harness::engine::goals::{Progress, Refusal, criteria_of, how_to_add_a_check};
use omo_harness::engine::status::RunStatus;
use omo_harness::engine::{CheckResult, wording};
use omo_harness::run::{Run, State, Task};
use omo_harness::{text, views};
use serde_json::{Map, Value, json};

use crate::cli::output::section;

const GOAL_STATES: [&str; 8] =
    ["complete", "unverified", "in_progress", "pending", "failed", "blocked", "review_blocked", "superseded"];
const CRITERION_STATES: [&str; 4] = ["pass", "fail", "blocked", "pending"];

pub struct Reply {
    pub json: Value,
    pub text: String,
}

pub fn error(error: &anyhow::Error) -> Value {
    let refusal = error.downcast_ref::<Refusal>();
    let mut json = json!({ "code": refusal.map_or("failed", |it| it.code), "message": format!("{error:#}") });
    if let Some(refusal) = refusal.filter(|refusal| !refusal.missing.is_empty()) {
        json["details"] = json!({ "missing": refusal.missing });
    }
    json!({ "ok": false, "error": json })
}

/// Every result carries the loop as it now stands.
pub fn of(run: &Run, fields: Value, text: String) -> Reply {
    let plan = Value::Object(views::goals_of(run));
    let goals = || items(&plan["goals"]);
    let criteria = goals().flat_map(|goal| items(&goal["successCriteria"]));
    let mut summary = counts(&GOAL_STATES, goals().map(state_of).collect());
    summary["criteria"] = counts(&CRITERION_STATES, criteria.map(|criterion| word(&criterion["status"])).collect());

    let mut json = Map::from_iter([("ok".to_owned(), json!(true))]);
    json.extend(fields.as_object().cloned().unwrap_or_default());
    let mut json = Value::Object(json);
    (json["state"], json["reason"], json["summary"], json["plan"]) =
        (json!(run.state), json!(run.reason), summary, plan);
    Reply { json, text }
}

pub fn status(run: &Run) -> Reply {
    let mut reply = of(run, json!({}), String::new());
    let (summary, goals) = (&reply.json["summary"], &reply.json["plan"]["goals"]);
    let why = if run.reason.is_empty() { String::new() } else { format!(": {}", text::line(&run.reason, 1000)) };
    reply.text = format!("Loop {} is {}{why}\n", run.name, run.state);
    reply.text += &tally("Goals", summary, &GOAL_STATES);
    reply.text += &tally("Criteria", &summary["criteria"], &CRITERION_STATES);
    reply.text.extend(run.tasks.iter().zip(items(goals)).map(|(task, goal)| row(task, goal)));
    let unchecked = run.ordered().into_iter().find(|task| task.spec.checks.is_empty());
    if let Some(task) = unchecked.filter(|_| run.state != State::Cancelled) {
        reply.text += &format!("A goal with no check cannot close. {}", how_to_add_a_check(task));
    }
    reply
}

pub fn criteria(run: &Run, id: &str) -> Result<Reply> {
    let (task, criteria) = (run.task(id)?, criteria_of(run, id)?);
    let mut text = String::new();
    for criterion in &criteria {
        let field = |key| text::line(criterion.get(key).map_or("", word), 200);
        let kind = if views::check_of(task, criterion).is_some() { "check" } else { "words" };
        text += &format!("{}  {:<7}  {kind}  {}\n", field("id"), field("status"), field("scenario"));
    }
    if task.spec.checks.is_empty() {
        text += &format!("{} has no check, so it cannot close. {}", task.spec.id, how_to_add_a_check(task));
    }
    Ok(Reply { json: json!({ "ok": true, "goalId": task.spec.id, "criteria": criteria }), text })
}

/// One goal, and the checks that were just run for it.
pub fn goal(run: &Run, id: &str, checks: &[CheckResult]) -> Result<Reply> {
    let mut reply = of(run, json!({ "goal": null, "checks": checks }), String::new());
    reply.json["goal"] = reply.json["plan"]["goals"][run.position(id)?].clone();
    reply.text = row(run.task(id)?, &reply.json["goal"]);
    for check in checks {
        let standing = match check.proof {
            Some(proof) => format!("passes ({proof})"),
            None => format!("fails ({})", wording::outcome_of(check.outcome, check.exit_code)),
        };
        reply.text += &format!("  {standing}: {}\n", text::line(&check.command, 240));
    }
    Ok(reply)
}

pub fn progress(run: &Run, progress: &Progress) -> Result<Reply> {
    Ok(match progress {
        Progress::Complete => of(run, json!({ "done": true }), RunStatus::of(run.clone()).text),
        Progress::Stuck(remaining) => {
            of(run, json!({ "done": false, "remaining": remaining }), section("The loop is not complete", remaining))
        }
        Progress::Goal { id, resumed, checks } => {
            let (task, mut reply) = (run.task(id)?, goal(run, id, checks)?);
            (reply.json["done"], reply.json["resumed"]) = (json!(false), json!(resumed));
            if task.spec.details != task.spec.title {
                reply.text.extend(task.spec.details.lines().map(|line| format!("  {}\n", text::line(line, 1200))));
            }
            reply.text += &match checks.is_empty() {
                true => how_to_add_a_check(task),
                false => "When the work is done, close it with `checkpoint --status complete`.".to_owned(),
            };
            reply
        }
    })
}

fn row(task: &Task, goal: &Value) -> String {
    let no_check = if task.spec.checks.is_empty() && !task.superseded { " (no check)" } else { "" };
    format!("{:<14}  {}: {}{no_check}\n", state_of(goal), task.spec.id, text::line(&task.spec.title, 100))
}

/// The peers' word, except where they have none.
fn state_of(goal: &Value) -> &str {
    Some(word(&goal["omoState"])).filter(|state| GOAL_STATES.contains(state)).unwrap_or(word(&goal["status"]))
}

fn counts(states: &[&str], found: Vec<&str>) -> Value {
    let each = states.iter().map(|state| (*state, found.iter().filter(|other| *other == state).count()));
    [("total", found.len())].into_iter().chain(each).collect()
}

fn tally(what: &str, counts: &Value, states: &[&str]) -> String {
    let present = states.iter().filter(|state| counts[state] != 0).map(|state| format!("{} {state}", counts[state]));
    format!("{what}: {}\n", text::listed(present, states.len()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
