//! Doctor's check on hooks that are not omo's. Codex's own errors do not say whose hook failed.

mod trial;
mod verdict;

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use omo_bootstrap::codex::{Hook, Hooks, Trust};
use omo_bootstrap::doctor::{Check, Status};
use omo_harness::text;
use omo_host::Layout;
use omo_host::hint::TERMINAL;

const ID: &str = "other_hooks";

/// Runs a hook only with `may_run`, and only one that Codex would run too.
pub fn check(layout: &Layout, project: &Path, hooks: &Hooks, may_run: bool) -> Check {
    let starters: Vec<_> = hooks.loaded.iter().filter(|hook| !hook.is_ours() && runs_at_start(hook)).collect();
    // A hook whose limit Codex lowers still runs.
    let problems: Vec<_> = hooks.problems.iter().filter(|problem| !problem.starts_with("clamping ")).collect();
    let mut lines: Vec<_> = problems.iter().map(|problem| text::line(problem, 1000)).collect();
    let mut faulty = BTreeSet::new();
    if may_run {
        let trials: Vec<_> = thread::scope(|scope| {
            let running: Vec<_> =
                starters.iter().map(|hook| scope.spawn(|| trial::run(layout, project, hook))).collect();
            running.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        });
        for (hook, trial) in starters.iter().zip(trials) {
            faulty.extend(trial.is_err().then_some(&hook.source_path));
            let command = text::line(hook.command.as_deref().unwrap_or_default(), 200);
            let (Ok(outcome) | Err(outcome)) = trial;
            lines.push(format!("`{command}` in {} {outcome}", file_of(hook)));
        }
    } else if !starters.is_empty() {
        let files: BTreeSet<_> = starters.iter().map(|hook| file_of(hook)).collect();
        let count = text::counted(starters.len(), "SessionStart hook", "SessionStart hooks");
        lines.push(format!("{count} in {}; `omo doctor --run-hooks` runs and times them", text::listed(files, 10)));
    }
    if lines.is_empty() {
        return Status::Ok.check(ID, "no other command runs as a session starts");
    }
    let detail = lines.join("\n");
    if !faulty.is_empty() {
        Status::Degraded.check(ID, detail).hint(TERMINAL.edit(&Vec::from_iter(faulty)))
    } else if problems.is_empty() {
        Status::Ok.check(ID, detail)
    } else {
        Status::Degraded
            .check(ID, detail + "\nmend the file, then review its hooks in Codex under /hooks")
            .hint("codex")
    }
}

fn file_of(hook: &Hook) -> String {
    text::line(&hook.source_path.to_string_lossy(), 1000)
}

fn runs_at_start(hook: &Hook) -> bool {
    hook.event_name == "sessionStart"
        && hook.enabled
        && hook.trust_status == Trust::Trusted
        && hook.command.is_some()
        && hook.matcher.as_deref().is_none_or(matches_startup)
}

/// To Codex, plain words must match exactly, and anything else is a regular expression.
fn matches_startup(matcher: &str) -> bool {
    match matcher {
        "" | "*" => true,
        _ if matcher.chars().all(|it| it.is_ascii_alphanumeric() || "_|".contains(it)) => {
            matcher.split('|').any(|word| word == trial::SOURCE)
        }
        _ => regex::Regex::new(matcher).is_ok_and(|pattern| pattern.is_match(trial::SOURCE)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn matchers_are_words_or_patterns() {
        let matchers = ["", "*", "resume|startup", "^start", "start", "compact", "("];
        assert_eq!(matchers.map(super::matches_startup), [true, true, true, true, false, false, false]);
    }
}
