//! Running one check, and reading what it printed.

mod excerpt;
mod lines;
mod patterns;
mod refusal;
mod runners;
mod shell;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use omo_host::process::{self, Exit, Pipe};
use serde::{Deserialize, Serialize};

use excerpt::Excerpt;
pub(crate) use lines::ESCAPE;
use lines::Lines;
pub use lines::without_escapes;
use patterns::any_of;
use refusal::Refusal;
use runners::Tally;
pub use shell::{STARTED, Shell, script_word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// A known test runner succeeded without running a test.
    NoTests,
    TimedOut,
    /// The sandbox refused it a port, a socket or a name look-up.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ran {
    pub outcome: Outcome,
    /// `None` if it timed out or a signal ended it.
    pub exit_code: Option<i32>,
    /// The useful end of what it printed, as plain text of at most 1,200 bytes.
    pub output: String,
    pub millis: u64,
}

/// `Ok(None)` means cancelled. `Err` means that it could not be started, which says nothing about the work.
pub fn run(
    shell: &dyn Shell,
    script: &str,
    folder: &Path,
    limit: Duration,
    cancelled: &dyn Fn() -> bool,
) -> Result<Option<Ran>> {
    // Or a failure on any line but the last would pass.
    let strict = if script.trim().contains('\n') { "set -e\n" } else { "" };
    let command = shell.check_command(&format!("{strict}{script}"), folder)?;
    let (mut excerpt, mut tally, mut refusal) = (Excerpt::default(), Tally::new(script), Refusal::default());
    let mut has_started = false;
    let mut read = |line: &str| {
        if !has_started && line.ends_with(STARTED) {
            has_started = true;
            return;
        }
        excerpt.read(line);
        tally.read(line);
        refusal.read(line);
    };
    let (mut stdout, mut stderr) = (Lines::default(), Lines::default());
    let started = Instant::now();
    let exit = process::stream(command, limit, cancelled, |pipe, bytes| match pipe {
        Pipe::Stdout => stdout.push(bytes, &mut read),
        Pipe::Stderr => stderr.push(bytes, &mut read),
    })?;
    let millis = started.elapsed().as_millis() as u64;
    stdout.end_line(&mut read);
    stderr.end_line(&mut read);

    let (outcome, exit_code) = match exit {
        Exit::Cancelled => return Ok(None),
        Exit::TimedOut => (Outcome::TimedOut, None),
        // The interrupt may have reached the check first.
        Exit::Finished(status) if !status.success() && cancelled() => return Ok(None),
        Exit::Finished(status) => match status.success() {
            true if tally.ran_nothing() => (Outcome::NoTests, status.code()),
            true => (Outcome::Passed, status.code()),
            false if shell.limits_network() && refusal.line().is_some() => (Outcome::Refused, status.code()),
            false => (Outcome::Failed, status.code()),
        },
    };
    if !has_started && let Some(fault) = shell.why_not_started() {
        return Err(fault);
    }
    if let (Outcome::NoTests, Some(advice)) = (outcome, tally.advice()) {
        excerpt.read(advice);
    }
    let output = match outcome {
        Outcome::Passed | Outcome::NoTests => excerpt.end(),
        Outcome::Failed | Outcome::TimedOut => excerpt.failure_and_end(),
        Outcome::Refused => excerpt.line_and_end(refusal.line().unwrap_or_default()),
    };
    Ok(Some(Ran { outcome, exit_code, output, millis }))
}
