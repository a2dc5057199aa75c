//! What `codex exec --json` prints, and what that says of how its turn ended.

use omo_harness::team::Outcome;
use omo_harness::text;
use omo_host::process::Exit;
use serde_json::Value;

use super::failure;

pub const MAX_LINE: usize = 16 << 20;
const MAX_ERRORS: usize = 4096;

#[derive(Default)]
pub struct Events {
    pub thread: Option<String>,
    /// Told only by a turn that completes.
    pub tokens: Option<u64>,
    answer: String,
    failure: Option<String>,
    line: Vec<u8>,
    errors: Vec<u8>,
}

impl Events {
    pub fn read(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            // Only a command's output is this long, and it is not needed.
            if self.line.len() < MAX_LINE {
                self.line.extend(part);
            }
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.take(&serde_json::from_slice(&line).unwrap_or_default());
            }
        }
    }

    pub fn read_errors(&mut self, bytes: &[u8]) {
        self.errors.extend(bytes);
        self.errors.drain(..self.errors.len().saturating_sub(MAX_ERRORS));
    }

    pub fn has_ended(&self) -> bool {
        self.tokens.is_some()
    }

    fn take(&mut self, event: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match event["type"].as_str().unwrap_or_default() {
            "thread.started" => self.thread = Some(text(&event["thread_id"])),
            "item.completed" if event["item"]["type"] == "agent_message" => self.answer = text(&event["item"]["text"]),
            "turn.completed" => self.tokens = Some(tokens(&event["usage"])),
            "turn.failed" => self.failure = Some(text(&event["error"]["message"])),
            _ => {}
        }
    }

    pub fn outcome(self, exit: Exit) -> Outcome {
        if let Some(message) = &self.failure {
            return failure::outcome(message);
        }
        let errors = String::from_utf8_lossy(&self.errors);
        match exit {
            _ if self.has_ended() => Outcome::Answered(self.answer),
            Exit::Cancelled => Outcome::Cancelled,
            Exit::TimedOut => Outcome::Failed("it passed its time limit (--worker-minutes)".to_owned()),
            Exit::Finished(status) if status.code().is_none_or(|code| code > 128) => {
                Outcome::Failed("it was killed".to_owned())
            }
            Exit::Finished(status) => {
                let why = format!("{status}: {}", text::line(errors.lines().next_back().unwrap_or_default(), 400));
                // With no thread, it was Codex that could not start.
                if self.thread.is_some() { Outcome::Failed(why) } else { Outcome::Barred(why) }
            }
        }
    }
}

/// As Codex's own total counts them: cached input is left out.
pub fn tokens(usage: &Value) -> u64 {
    let count = |key: &str| usage[key].as_u64().unwrap_or_default();
    count("input_tokens").saturating_sub(count("cached_input_tokens")) + count("output_tokens")
}
