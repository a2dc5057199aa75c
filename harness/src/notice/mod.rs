//! Telling an absent user that a run has ended: which endings, in what words, and the hand-over to a sender.

mod journal;
mod outbox;

use omo_settings::notify::Notify;

pub use journal::{Delivery, Journal};
pub use outbox::{folder, post, take};

use crate::check::without_escapes;
use crate::engine::{goals, report, wording};
use crate::run::{Actor, Run, Source, State, TaskState};
use crate::text;

const MOST_TASKS: usize = 5;
/// A shorter line of output could be any word of a reason.
const SHORTEST_QUOTE: usize = 8;

/// A run as it stood before a change.
#[derive(Clone, Copy)]
pub struct Before {
    state: State,
    /// The model made it, and the user has not started it.
    is_unstarted: bool,
}

impl Before {
    pub fn of(run: &Run) -> Self {
        Self { state: run.state, is_unstarted: run.reason == goals::UNSTARTED }
    }

    /// Whether the change is an ending that the user has not seen. A run that has stopped can only go on to complete.
    pub fn calls_for_notice(self, run: &Run, actor: Actor) -> bool {
        let has_ended = match run.state {
            State::Active | State::Paused | State::Cancelled => false,
            State::Complete => self.state.is_open() && !self.is_unstarted,
            State::Blocked | State::NeedsDecision | State::Stalled | State::Capped => self.state == State::Active,
        };
        // A command on a plan or a loop prints the ending to whoever typed it.
        let is_plan = matches!(run.source, Source::Plan { .. });
        let is_watched =
            if actor == Actor::User { is_plan || run.as_loop().is_some() } else { is_plan && run.owner.is_none() };
        has_ended && !is_watched
    }
}

/// Plain lines, the headline first.
pub fn describe(run: &Run, notify: &Notify) -> String {
    let plain = |words: &str, limit| text::line(&notify.without_secrets(&without_escapes(words)), limit);
    let project = run.workspace.file_name().unwrap_or_default().to_string_lossy();
    let ending =
        if run.state == State::NeedsDecision { "needs your decision".to_owned() } else { format!("is {}", run.state) };
    let mut lines = vec![
        format!("omo: {} in {} {ending}", plain(&run.name, 80), plain(&project, 60)),
        plain(&reason_without_output(run), 600),
        report::tally(run),
    ];
    let tasks = run.ordered().into_iter().map(|task| (&task.spec, task.state(&run.evidence)));
    let unfinished: Vec<_> =
        tasks.filter(|(_, state)| !matches!(state, TaskState::Verified | TaskState::Attested)).collect();
    for (spec, state) in unfinished.iter().take(MOST_TASKS) {
        lines.push(format!("{state}: {}. {}", plain(&spec.id, 30), plain(&spec.title, 100)));
    }
    if let Some(more @ 1..) = unfinished.len().checked_sub(MOST_TASKS) {
        lines.push(format!("and {more} more"));
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

/// A check's output may hold secrets. omo quotes it for a refused check, and the model may quote it anywhere.
fn reason_without_output(run: &Run) -> String {
    if run.reason.starts_with(wording::REFUSED) {
        return format!("{}; `omo status` says which, and how to go on", wording::REFUSED);
    }
    let receipts = run.tasks.iter().flat_map(|task| &task.spec.checks).filter_map(|check| run.evidence.latest(check));
    let quotes = receipts.flat_map(|receipt| receipt.ran.output.lines()).map(|line| text::line(line, usize::MAX));
    let first_line = text::line(run.reason.lines().next().unwrap_or_default(), usize::MAX);
    quotes
        .filter(|quote| quote.len() >= SHORTEST_QUOTE)
        .fold(first_line, |reason, quote| reason.replace(&quote, "[output]"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Loop;

    #[test]
    fn only_a_new_ending_that_nobody_watches_calls_for_a_notice() {
        use {Actor::*, State::*};
        for (from, reason, to, actor, expected) in [
            (Active, "", Complete, Model, true),
            (Active, "", Capped, Model, true),
            (Blocked, "", Complete, Model, true),
            (Paused, "interrupted", Complete, Model, true),
            (Paused, goals::UNSTARTED, Complete, Model, false),
            (NeedsDecision, "", NeedsDecision, Model, false),
            (Complete, "", Complete, Model, false),
            (Active, "", Paused, Model, false),
            (Active, "", Cancelled, Model, false),
            (Active, "", Complete, User, false),
        ] {
            let mut run = Run::new("run", "project".into(), Source::Loop(Loop::default()), jiff::Timestamp::UNIX_EPOCH);
            run.end(from, reason);
            let before = Before::of(&run);
            run.end(to, "");
            assert_eq!(before.calls_for_notice(&run, actor), expected, "{from} to {to} by {actor:?}");
        }
    }
}
