//! A question for another vendor's CLI, and the record of its answer.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use omo_host::process::{self, Exit};
use serde::Serialize;

use crate::check::{script_word, without_escapes};
use crate::engine::Caller;
use crate::text;
use crate::workspace::Workspace;

/// Below what either CLI takes on stdin.
pub const MAX_QUESTION: usize = 4 << 20;

#[derive(Clone, Copy, Debug, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Advisor {
    Claude,
    Gemini,
}

impl Advisor {
    /// One answer as text, with no tool that would need approval.
    fn flags(self) -> &'static str {
        match self {
            // `--print` skips Claude's trust dialog, so a cloned project's hooks and servers are left out.
            Self::Claude => {
                "--print --output-format text --permission-mode dontAsk --setting-sources user --strict-mcp-config"
            }
            Self::Gemini => "--output-format text --approval-mode default",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Gemini => "@google/gemini-cli",
        }
    }

    /// The answer, free of escape codes.
    pub fn ask(self, caller: &Caller, question: &str, limit: Duration) -> Result<String> {
        ensure!(!question.trim().is_empty(), "the question is empty; give it as an argument, or on stdin");
        ensure!(
            question.len() <= MAX_QUESTION,
            "the question is longer than {} MB; put the material in a file and name that",
            MAX_QUESTION >> 20
        );
        let program = which::which(self.to_string()).ok().with_context(|| {
            format!("`{self}` is not on PATH; install it with `npm install -g {}`, and sign in", self.package())
        })?;
        // Both CLIs take a leading slash for a command of their own.
        let input = if question.starts_with('/') { format!(" {question}") } else { question.to_owned() };
        let command = caller.shell.command(&format!("{} {}", script_word(&program), self.flags()), caller.cwd)?;
        let output = process::collect(process::start(command, process::input(input.as_bytes())?)?, limit)
            .with_context(|| format!("{self} was ended; ask for a shorter answer"))?;

        let answer = without_escapes(&String::from_utf8_lossy(&output.stdout));
        let fault = match output.exit {
            Exit::Finished(status) if !status.success() => format!("failed ({status})"),
            Exit::Finished(_) if answer.trim().is_empty() => "gave no answer".to_owned(),
            Exit::Finished(_) => return Ok(answer.trim_start_matches('\n').trim_end().to_owned()),
            Exit::TimedOut | Exit::Cancelled => {
                bail!("{self} did not answer in {} s, and was ended; allow more with --timeout", limit.as_secs())
            }
        };
        // Claude reports its faults on stdout.
        let said = [without_escapes(&output.stderr_text()), answer].map(|said| text::line(&said, 1000)).join("\n");
        let remedy = if caller.shell.limits_network() {
            "Codex's sandbox has no network; run the command in a terminal".to_owned()
        } else {
            format!("run `{self}` here to check that it is up to date, signed in and trusts this folder")
        };
        bail!("{}", format!("{self} {fault}, so nothing was saved; {remedy}\n{}", said.trim()).trim_end())
    }

    /// Returns the new file's path in the workspace.
    pub fn save(self, workspace: &Workspace, question: &str, answer: &str) -> Result<String> {
        let now = Timestamp::now();
        let path =
            format!(".omo/artifacts/{self}-{}-{}.md", text::slug(question, 40), now.strftime("%Y%m%dT%H%M%S%.6fZ"));
        let question = without_escapes(question);
        let longest_run = question.split(|it| it != '`').map(str::len).max().unwrap_or_default();
        let fence = "`".repeat(longest_run.max(2) + 1);
        let page = format!(
            "# Asked {self}, {now:.0}\n\n## Question\n\n{fence}text\n{}\n{fence}\n\n## Answer\n\n{answer}\n",
            question.trim_end()
        );
        workspace.write(&path, page.as_bytes())?;
        Ok(path)
    }
}
