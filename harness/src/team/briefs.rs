//! What a team's workers are told.

use crate::run::team::{Team, Work};
use crate::run::{Gate, Run, Task};
use crate::text;

const ALONE: &str = "Nobody can answer a question: at a fork, choose, and say so. Spawn no agent and start no run.";
const VERDICT: &str = "Put blocking findings first, each with `path:line`, what goes wrong and the smallest fix. End \
    with exactly one of these lines: VERDICT: APPROVE, VERDICT: REJECT, VERDICT: INCONCLUSIVE";
/// The gates that rest on a file that the worker writes.
pub const QA_GATES: [Gate; 2] = [Gate::ManualQa, Gate::AdversarialQa];

pub fn evidence_file(task: &Task, gate: Gate) -> String {
    format!(".omo/evidence/{}-{gate}.md", text::file_name(&task.spec.id))
}

pub fn work(run: &Run, team: &Team, task: &Task) -> String {
    let mut parts = vec![
        format!(
            "You are one worker of a team, in a git worktree of your own. Do only this task. Leave your changes \
             uncommitted: omo commits them, merges them with the others' and runs the checks there. What git ignores, \
             or is in a submodule or a nested repository, does not get there. Never weaken a test or a check. {ALONE}"
        ),
        described(task),
        background(run, team),
    ];
    for gate in QA_GATES.into_iter().filter(|gate| task.requires(*gate)) {
        let how = if gate == Gate::ManualQa { "as its user would" } else { "with hostile and malformed input" };
        parts.push(format!("Try it {how}, and write the commands and their output to {}.", evidence_file(task, gate)));
    }
    if task.requires(Gate::Cleanup) {
        parts.push("Remove the files and processes that you made only to try it, and say that you did.".to_owned());
    }
    if !task.job.feedback.is_empty() {
        parts.push(format!("The work so far is already in this tree. It came back because {}", task.job.feedback));
    }
    parts.push("Reply with what you found or changed, what you ran, and what is left open.".to_owned());
    parts.join("\n\n")
}

pub fn review(run: &Run, team: &Team, task: &Task, tip: &str) -> String {
    format!(
        "You review one task of a team before it is merged. Edit nothing. {ALONE}\n\n{}\n\n{}\n\nThe change is \
         `git diff {tip}...HEAD`. omo runs the checks itself, so look for what they miss: a part of the task left out, \
         a test that was weakened or that asserts nothing, a fault that the change causes. Taste is no reason to \
         reject. {VERDICT}",
        described(task),
        background(run, team)
    )
}

pub fn final_review(run: &Run, team: &Team) -> String {
    format!(
        "You are the last reviewer of a team's work, which passes its checks. Edit nothing. {ALONE}\n\n{}\n\nThe change \
         is `git diff {} HEAD`. Reject it if something that was asked for is missing or wrong, or if a check was made \
         to pass without the work. {VERDICT}",
        background(run, team),
        team.base
    )
}

pub fn plan(request: &str, team: &Team, faults: &str) -> String {
    let again = if faults.is_empty() { String::new() } else { format!("\n\nAn earlier plan was refused:\n{faults}") };
    format!(
        "You plan for a team of {} workers. Read the code that the request touches, its tests and how they are run. Edit \
         nothing. {ALONE}\n\nThe request:\n{request}\n\nReply with only the plan, in this form:\n\n\
         ## Todos\n- [ ] 1. Quote names that contain commas\n  What to do: quote in `write_row`; leave storage alone\n  \
         References: src/export.rs:40-62\n  Blocked by: none\n  Verify: `cargo test csv_quoting`\n\n\
         Each todo is one commit, for a worker who has only the plan. Todos that do not wait for each other run side by \
         side, so give them different files. Each needs a Verify command that fails today and exits 0 once it is done, \
         with no network or port.{again}",
        team.names(crate::run::team::Role::Executor).len()
    )
}

fn described(task: &Task) -> String {
    let spec = &task.spec;
    let checks: String = spec.checks.iter().map(|command| format!("\n$ {command}")).collect();
    let checks = if checks.is_empty() { checks } else { format!("\nThese must exit 0:{checks}") };
    format!("Task {}: {}\n{}{checks}", spec.id, spec.title, spec.details)
}

fn background(run: &Run, team: &Team) -> String {
    let file = team.file();
    match &team.work {
        Work::Plan { .. } => format!("The whole plan, to read and not to edit: {}", file.display()),
        Work::Request { text } => format!("The user asked for: {text}\nThe whole plan: {}", file.display()),
        // A line may build on what an earlier one found.
        Work::Mission { .. } => {
            let done: Vec<_> = run.tasks.iter().filter(|task| task.claimed).collect();
            let told = done[done.len().saturating_sub(5)..].iter().map(|task| {
                format!(
                    "\n- \"{}\" ended with: {}",
                    text::line(&task.spec.title, 200),
                    text::clip(&task.job.answer, 1500)
                )
            });
            format!("It is one line of the checklist {}.{}", file.display(), told.collect::<String>())
        }
    }
}
