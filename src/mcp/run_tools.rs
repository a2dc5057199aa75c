//! The model's tools for plans and runs.

use omo_harness::check::Shell;
use omo_harness::plan;
use omo_harness::run::Gate;
use omo_harness::run::steering::{Goal, Steering};
use omo_harness::turn::Ending;
use omo_harness::workspace::Workspace;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Nothing, Tool};

#[derive(Deserialize, JsonSchema)]
struct PlanName {
    /// A plan's name or path.
    #[serde(default)]
    plan: String,
}

#[derive(Deserialize, JsonSchema)]
struct OneTask {
    task: TaskId,
}

/// The task's id, such as "2" or "G001".
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum TaskId {
    Text(String),
    Number(u32),
}

impl TaskId {
    fn text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Attest {
    task: TaskId,
    gate: AttestedGate,
    /// A new transcript or screenshot under .omo/evidence/. Optional for cleanup.
    artifact: Option<String>,
    /// What you did and what you saw.
    note: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AttestedGate {
    ManualQa,
    AdversarialQa,
    Cleanup,
}

#[derive(Deserialize, JsonSchema)]
struct Goals {
    goals: Vec<Goal>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct End {
    ending: Ending,
    /// What stands in the way, or the question for the user.
    reason: String,
    /// With `blocked`: set only this task aside.
    task: Option<TaskId>,
}

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new("plan_check", "List every fault of a plan, with line numbers.", |thread, PlanName { plan }| {
            let workspace = Workspace::around(thread.turn()?.caller.cwd)?;
            let path = plan::find(&workspace, &plan)?;
            anyhow::ensure!(
                thread.sandbox()?.can_read(&workspace.root().join(&path)),
                "the sandbox does not allow reading {path}"
            );
            Ok(plan::parse(&plan::read(&workspace, &path)?).verdict(&path))
        })
        .read_only(),
        Tool::new(
            "run_status",
            "This session's run: each task, its evidence and what it lacks.",
            |thread, Nothing {}| thread.turn()?.status(),
        )
        .read_only(),
        Tool::new("plan_start", "Only under $autopilot: start a run from a plan.", |thread, PlanName { plan }| {
            thread.turn()?.start_plan(&plan)
        }),
        Tool::new(
            "task_start",
            "Call before working on a task. Returns its current text, and runs its checks so that omo sees them fail first.",
            |thread, OneTask { task }| Ok(thread.turn()?.driver()?.start_task(&task.text())?.message),
        ),
        Tool::new(
            "task_verify",
            "Have omo run a task's checks now. If they pass, omo ticks its box.",
            |thread, OneTask { task }| Ok(thread.turn()?.driver()?.verify_task(&task.text())?.message),
        ),
        Tool::new("task_attest", "Record QA or cleanup that you did for a task.", |thread, attest: Attest| {
            let gate = match attest.gate {
                AttestedGate::ManualQa => Gate::ManualQa,
                AttestedGate::AdversarialQa => Gate::AdversarialQa,
                AttestedGate::Cleanup => Gate::Cleanup,
            };
            Ok(thread
                .turn()?
                .driver()?
                .attest(&attest.task.text(), gate, attest.artifact.as_deref(), &attest.note)?
                .message)
        }),
        Tool::new(
            "goals_declare",
            "Under $ulw-loop or ulw: declare goals and their checks, or add checks to a goal.",
            |thread, Goals { goals }| thread.turn()?.declare_goals(goals),
        ),
        Tool::new(
            "goals_steer",
            "Add, split, reorder, reword or supersede goals. Dropping one waits for the user.",
            |thread, steering: Steering| thread.turn()?.steer(steering),
        ),
        Tool::new(
            "run_end",
            "End the run without completing it: blocked, or with a question for the user.",
            |thread, end: End| thread.turn()?.end_run(end.ending, &end.reason, end.task.map(TaskId::text).as_deref()),
        ),
    ]
}
