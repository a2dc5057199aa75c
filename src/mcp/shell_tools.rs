//! The model's POSIX shell on Windows.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use omo_host::process::{self, Exit};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::thread::Thread;

const DEFAULT_MILLIS: u64 = 120_000;
const MAX_MILLIS: u64 = 30 * 60_000;
const START_BYTES: usize = 4000;
const END_BYTES: usize = 12_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Script {
    command: String,
    workdir: Option<PathBuf>,
    /// In milliseconds. Default: 120000.
    timeout: Option<u64>,
}

pub fn all() -> Vec<Tool> {
    let tool = || Tool::new("git_bash", "Run a command in Git Bash, as checks are run.", git_bash);
    cfg!(windows).then(tool).into_iter().collect()
}

fn git_bash(thread: &Thread, Script { command, workdir, timeout }: Script) -> Result<String> {
    let millis = timeout.unwrap_or(DEFAULT_MILLIS);
    ensure!((1..=MAX_MILLIS).contains(&millis), "timeout is in milliseconds, from 1 to {MAX_MILLIS} (30 minutes)");
    ensure!(!command.trim().is_empty(), "the command is empty");
    let caller = thread.turn()?.caller;
    let folder = workdir.map_or_else(|| caller.cwd.to_owned(), |folder| caller.cwd.join(folder));
    let command = caller.shell.command(&command, &folder)?;
    let mut output = Ends::default();
    let exit = process::stream(command, Duration::from_millis(millis), caller.cancelled, |_, bytes| output.push(bytes));
    match exit? {
        Exit::Finished(status) => Ok(format!("{status}\n{}", output.text())),
        Exit::TimedOut => bail!("ended after {millis} ms; to wait longer, raise timeout\n{}", output.text()),
        Exit::Cancelled => bail!("cancelled"),
    }
}

/// The start and the end of any amount of output.
#[derive(Default)]
struct Ends {
    start: Vec<u8>,
    left_out: usize,
    end: VecDeque<u8>,
}

impl Ends {
    fn push(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(START_BYTES - self.start.len()));
        self.start.extend(start);
        self.end.extend(rest);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(END_BYTES)).len();
    }

    fn text(mut self) -> String {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
