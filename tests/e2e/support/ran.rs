//! Running a program to its end.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use omo_host::process::{self, Exit};
use serde_json::Value;

use super::PATIENCE;

pub struct Ran {
    command: String,
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs it with no input. A hang fails the test.
#[track_caller]
pub fn run(command: Command) -> Ran {
    let line = command_line(&command);
    let output = process::run(command, PATIENCE).unwrap();
    let Exit::Finished(status) = output.exit else {
        panic!("`{line}` hung:\n{}\n{}", output.stdout_text(), output.stderr_text())
    };
    Ran::new(line, status.code(), &output.stdout, &output.stderr)
}

/// Runs it with `input` on stdin, and waits for its pipes to close as Codex does with a hook.
pub fn feed(mut command: Command, input: impl Into<Vec<u8>>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    // A program need not read its input.
    thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    Ran::new(command_line(&command), output.status.code(), &output.stdout, &output.stderr)
}

impl Ran {
    fn new(command: String, code: Option<i32>, stdout: &[u8], stderr: &[u8]) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { command, code, stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self}");
        self
    }

    /// It refused in an orderly way: no success, signal or panic.
    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!matches!(self.code, None | Some(0 | 101)), "expected a failure: {self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// The events of `codex exec`.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {self}"));
        self.stdout.lines().map(parse).collect()
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(formatter, "`{command}` ended with {code:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}

fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
