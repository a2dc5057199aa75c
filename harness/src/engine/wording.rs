//! What the engine says to the model and to the user.

use omo_host::process::shell_word;

use super::CheckResult;
use crate::check::{Outcome, Ran};
use crate::run::gate::Obstacle;
use crate::run::{Gate, ORACLE, Receipt, Run, Source, State, Strategy, Task, TaskState};
use crate::text;

/// Opens a reason that quotes a check's output.
pub const REFUSED: &str = "the sandbox refused the check";
/// Codex wraps and escapes a continuation, which must still arrive in under 2 KB.
const MAX_CONTINUATION: usize = 1900;
const WAY_OUT: &str = "If you cannot go on, call mcp__omo__run_end.";
pub const PRIVATE_LOOPBACK: &str = "To give the sandbox a private loopback, put in Codex's config.toml: \
    default_permissions = \"w\", features.network_proxy = true, permissions.w.extends = \":workspace\", \
    permissions.w.network.enabled = true";
pub const OUT_OF_TIME: &str = "the checks need more time than one Codex hook allows; run `omo verify` in a terminal";

pub fn outcome(ran: &Ran) -> String {
    outcome_of(ran.outcome, ran.exit_code)
}

pub fn outcome_of(outcome: Outcome, exit_code: Option<i32>) -> String {
    match (outcome, exit_code) {
        (Outcome::NoTests, _) => "it ran no test".to_owned(),
        (Outcome::TimedOut, _) => "it passed its time limit".to_owned(),
        (Outcome::Refused, _) => "the sandbox refused it".to_owned(),
        (_, Some(code)) => format!("exit {code}"),
        (_, None) => "killed by a signal".to_owned(),
    }
}

fn named(task: &Task) -> String {
    format!("{} ({})", task.spec.id, text::line(&task.spec.title, 100))
}

fn checks_of(task: &Task) -> String {
    text::listed(task.spec.checks.iter().map(|command| format!("`{command}`")), 3)
}

pub fn continuation(run: &Run, obstacle: &Obstacle, plan_problem: Option<&str>) -> String {
    let mut after = vec![next_move(run, obstacle)];
    if run.as_loop().is_some_and(|it| it.strategy == Strategy::Reset)
        && !matches!(obstacle, Obstacle::NoGoals | Obstacle::Unreviewed)
    {
        after.push("Hand this iteration to a fresh subagent (fork_turns \"none\"), with the goal and the above, and wait for it.".to_owned());
    }
    if !run.proposals.is_empty() {
        let proposals = text::listed(run.proposals.iter().map(|proposal| proposal.describe()), 2);
        after.push(format!("Not in effect until the user accepts it: {}.", text::clip(&proposals, 160)));
    }
    after.extend(
        plan_problem.map(|problem| format!("The plan counts as it was armed, because: {}", text::line(problem, 160))),
    );
    after.push(WAY_OUT.to_owned());
    let (before, after) = (format!("omo: the run is not complete. {}", what_stands(obstacle)), after.join("\n"));

    let mut detail = match obstacle {
        Obstacle::Failure { receipt, .. } => receipt.ran.output.trim(),
        Obstacle::Rejected(review) => review.findings.as_str(),
        _ => "",
    };
    let escaped_size = |text: &str| text.len() + 5 * text.matches(['<', '>', '&', '"', '\'']).count();
    let room = MAX_CONTINUATION.saturating_sub(escaped_size(&before) + escaped_size(&after));
    while escaped_size(detail) > room {
        detail = detail.get(detail.ceil_char_boundary(16)..).unwrap_or_default();
    }
    [before.as_str(), detail, after.as_str()].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn what_stands(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::NoGoals => "It has no goals.".to_owned(),
        Obstacle::Failure { task, command, receipt } => {
            format!("Task {} fails its check ({}):\n$ {}", named(task), outcome(&receipt.ran), text::line(command, 240))
        }
        Obstacle::Unproved(_) => "Claimed tasks have yet to pass these gates:".to_owned(),
        Obstacle::Open(task) => format!("Task {} is open. Its checks: {}.", named(task), checks_of(task)),
        Obstacle::Rejected(review) => format!("{} rejected this tree:", review.role),
        Obstacle::Unreviewed => "Every check passes, and the Oracle has not approved this tree.".to_owned(),
    }
}

fn next_move(run: &Run, obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::NoGoals => "Read what you need, then call mcp__omo__goals_declare({goals: [{title, checks: [command]}]}). One check of each goal must fail until it is met.".to_owned(),
        Obstacle::Failure { task, .. } => {
            format!("Fix the cause, not the check. If the fix lay outside the project's files, call {}.", call("task_verify", task))
        }
        Obstacle::Unproved(tasks) => {
            let line = |gate: Gate| {
                let ids: Vec<_> = tasks.iter().filter(|(_, gates)| gates.contains(&gate)).map(|(task, _)| &task.spec.id).collect();
                let listed = text::clip(&text::listed(&ids, 20), 120);
                (!ids.is_empty()).then(|| format!("- {gate} ({listed}): {}", how_to_pass(run, &[gate])))
            };
            <Gate as strum::IntoEnumIterator>::iter().filter_map(line).collect::<Vec<_>>().join("\n")
        }
        Obstacle::Open(task) if task.attempts > 0 => format!("Finish it, then call {}.", call("task_verify", task)),
        Obstacle::Open(task) => format!("Call {}, do the work, then call mcp__omo__task_verify.", call("task_start", task)),
        Obstacle::Rejected(_) => "Fix what it found, then have a new reviewer look.".to_owned(),
        Obstacle::Unreviewed => format!(
            "Spawn an agent with agent_type \"{ORACLE}\" and fork_turns \"none\", give it the user's request, and wait for it. Change nothing meanwhile."
        ),
    }
}

fn call(tool: &str, task: &Task) -> String {
    format!("mcp__omo__{tool}({{task: \"{}\"}})", task.spec.id)
}

fn how_to_pass(run: &Run, gates: &[Gate]) -> String {
    let how = |gate: &Gate| match (gate, &run.source) {
        (Gate::Reread, _) => "reread it with mcp__omo__task_start".to_owned(),
        (Gate::Checks, Source::Plan { .. } | Source::Team(_)) => "give it a `Verify:` line in the plan".to_owned(),
        (Gate::Checks, Source::Loop(_)) => {
            "give it a check with mcp__omo__goals_declare({goals: [{id, checks}]})".to_owned()
        }
        (Gate::Cleanup, _) => "record gate cleanup with mcp__omo__task_attest".to_owned(),
        (gate, _) => format!("do its {gate} and record the artifact with mcp__omo__task_attest"),
    };
    gates.iter().map(how).collect::<Vec<_>>().join("; ")
}

pub fn refused(run: &Run, command: &str, receipt: &Receipt) -> String {
    let mut lines = receipt.ran.output.lines();
    let cause =
        lines.clone().find(|line| line.contains("not permitted")).or_else(|| lines.next_back()).unwrap_or_default();
    format!(
        "{REFUSED} `{}`: {}\n\
         Either run `omo verify {}` in your own terminal, or approve it when the model asks to run it; its receipts count for this run.\n\
         Or restart with this. {PRIVATE_LOOPBACK}",
        text::line(command, 200),
        text::line(cause, 200),
        shell_word(run.name.as_ref())
    )
}

pub fn unproven(tasks: &[&Task]) -> String {
    let checks = text::listed(tasks.iter().map(|task| format!("{}: {}", task.spec.id, checks_of(task))), 20);
    format!(
        "these checks pass, but the model chose them and they were never seen failing, so they may test nothing: {checks}\n\
         To accept them, send $start-work or run `omo plan accept`. Or ask for a check that fails without the work."
    )
}

pub fn ending(run: &Run) -> String {
    let way_on = match run.state {
        State::NeedsDecision => "\nYour reply resumes the run.",
        State::Paused | State::Blocked | State::Stalled | State::Capped => {
            "\nSend `continue` or $start-work to resume it."
        }
        State::Active | State::Complete | State::Cancelled => "",
    };
    format!("omo: run {} is {}: {}{way_on}", text::line(&run.name, 80), run.state, run.reason)
}

pub fn resume_team(run: &Run) -> String {
    let command = if run.as_team().is_some_and(|team| team.is_mission()) { "mission" } else { "team" };
    format!("to go on with it, run: omo {command} resume {}", run.name)
}

pub fn still_open(run: &Run) -> String {
    format!("omo: run {} is still open, and no check was run. Send `continue` to go on.", text::line(&run.name, 80))
}

pub fn state_the_ending(run: &Run) -> String {
    format!(
        "{}\nDo no more work. In your last message, tell the user that the run ended `{}` and is not verified complete, why, and how they can go on.",
        text::clip(&ending(run), 1500),
        run.state
    )
}

/// Enough to go on with a run from nothing, as after compaction.
pub fn briefing(run: &Run) -> String {
    let is_closed = |task: &&Task| matches!(task.state(&run.evidence), TaskState::Verified | TaskState::Attested);
    let (closed, open): (Vec<&Task>, Vec<&Task>) = run.ordered().into_iter().partition(is_closed);
    let mut lines = vec![match &run.source {
        Source::Plan { root, path } => {
            format!("omo run {} is {}, from the plan {}.", run.name, run.state, root.join(path).display())
        }
        Source::Team(team) => format!("omo run {} is {}, on the branch {}.", run.name, run.state, team.branch),
        Source::Loop(it) => {
            format!("omo run {} is {}, for this task: {}", run.name, run.state, text::clip(&it.brief, 1500))
        }
    }];
    if run.folder != run.workspace {
        lines.push(format!("Work in the worktree {}; checks run there.", run.folder.display()));
    }
    if run.state != State::Active {
        lines.push(format!("Why: {}\nOnly the user resumes it.", text::clip(&run.reason, 600)));
        return lines.join("\n");
    }
    if run.tasks.is_empty() {
        lines.push(next_move(run, &Obstacle::NoGoals));
    } else {
        lines.push(format!("{} of {} tasks are closed. Still to do:", closed.len(), closed.len() + open.len()));
        lines.extend(open.iter().take(8).map(|task| format!("- {}, {}", named(task), task.state(&run.evidence))));
        lines.extend(
            (open.len() > 8).then(|| format!("- and {} more; mcp__omo__run_status lists them", open.len() - 8)),
        );
        lines.push(
            "For each: its test, mcp__omo__task_start({task}), the work, mcp__omo__task_verify({task}).".to_owned(),
        );
    }
    if let Some(it) = run.as_loop() {
        lines.extend(
            (it.strategy == Strategy::Reset)
                .then(|| "Strategy reset: hand each iteration to a fresh subagent.".to_owned()),
        );
        lines.extend(
            it.promise
                .as_ref()
                .map(|promise| format!("Saying {} asks omo to verify every goal.", text::line(promise, 200))),
        );
    }
    lines.extend(
        run.needs_oracle().then(|| format!("It ends only once a subagent of type {ORACLE} approves the final tree.")),
    );
    lines.join("\n")
}

fn results(checks: &[CheckResult]) -> String {
    let result = |check: &CheckResult| match check.proof {
        Some(proof) => format!("passed ({proof}): {}\n", text::line(&check.command, 240)),
        None => format!(
            "failed ({}): {}\n{}\n",
            outcome_of(check.outcome, check.exit_code),
            text::line(&check.command, 240),
            check.output.trim()
        ),
    };
    checks.iter().map(result).collect()
}

pub fn task_started(run: &Run, task: &Task, checks: &[CheckResult]) -> String {
    let gates: Vec<_> = task.lacks().into_iter().filter(|gate| *gate != Gate::Checks || checks.is_empty()).collect();
    let warning = if checks.iter().all(CheckResult::passed) && task.rests_on_the_models_word(&run.evidence) {
        "These checks pass already, so they cannot prove the work. Write the failing test and call this again, or add a check that fails now.\n"
    } else {
        ""
    };
    let also = if gates.is_empty() {
        String::new()
    } else {
        format!("To close it you must also: {}.", how_to_pass(run, &gates))
    };
    let details =
        text::clip(Some(task.spec.details.trim()).filter(|it| *it != task.spec.title).unwrap_or_default(), 6000);
    format!("Task {}\n{details}\n\nBefore the work:\n{}{warning}{also}", named(task), results(checks))
}

pub fn task_verified(run: &Run, task: &Task, checks: &[CheckResult]) -> String {
    format!("{}{}", results(checks), task_attested(run, task, checks))
}

/// Where the task stands, and what comes next.
pub fn task_attested(run: &Run, task: &Task, _: &[CheckResult]) -> String {
    let state = task.state(&run.evidence);
    let gates: Vec<_> =
        task.lacks().into_iter().filter(|gate| *gate != Gate::Checks || task.spec.checks.is_empty()).collect();
    let next = if run.state != State::Active {
        ending(run)
    } else if task.has_failed(&run.evidence) {
        "Fix the cause, not the check.".to_owned()
    } else if !gates.is_empty() {
        format!("To close it: {}.", how_to_pass(run, &gates))
    } else if !task.claimed {
        format!("Next: {}.", call("task_verify", task))
    } else if task.rests_on_the_models_word(&run.evidence) {
        "Its checks were never seen failing, so the user will have to accept them, unless you show one failing without the work.".to_owned()
    } else if let Some(open) = run.workable().into_iter().find(|task| !task.claimed) {
        format!("Next is task {}.", named(open))
    } else if run.workable().len() < run.ordered().len() {
        "The other tasks are blocked. End your turn.".to_owned()
    } else if run.needs_oracle() {
        format!("No task is open. Finish all edits first. {}", next_move(run, &Obstacle::Unreviewed))
    } else {
        "No task is open. End your turn; omo then checks the final tree.".to_owned()
    };
    match state {
        TaskState::Unverified if task.checked => {
            format!("Task {} passes its checks, and is not closed yet. {next}", task.spec.id)
        }
        state => format!("Task {} is {state}. {next}", task.spec.id),
    }
}
