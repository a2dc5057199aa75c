//! Asks a program what it is, since a file name proves nothing.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use omo_host::process::{self, Output};
use semver::Version;

use super::Tool;

/// Generous, because a virus scanner may read the whole program before its first run.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// The version that `program` reports, if it runs and is `tool`.
pub(super) fn version(tool: Tool, program: &Path) -> Result<Version> {
    // Even `codex --version` writes into Codex's home, unless there is no such folder.
    let no_home = (tool == Tool::Codex).then(|| ("CODEX_HOME", env::temp_dir().join("omo-no-codex-home").into()));
    let output = match ask(program, &["--version"], no_home) {
        Err(error) if error.kind() == ErrorKind::NotFound && program.is_file() => {
            bail!("this system lacks the loader or interpreter that it was built for")
        }
        other => other?,
    };
    ensure!(output.succeeded(), "{}", one_line(&output.complaint()));
    let answer = output.stdout_text();
    parse(tool, &answer).with_context(|| format!("it is not {}: --version gave {:?}", tool.name(), one_line(&answer)))
}

/// Runs a program that may have only just been written.
pub(super) fn ask(program: &Path, arguments: &[&str], variable: Option<(&str, OsString)>) -> io::Result<Output> {
    let mut retries = 0..100;
    loop {
        let mut command = Command::new(program);
        command.args(arguments).envs(variable.clone());
        match process::run(command, ANSWER_LIMIT) {
            // A child that another thread is starting can briefly hold a new file open for writing.
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && retries.next().is_some() => {
                thread::sleep(Duration::from_millis(20));
            }
            other => return other,
        }
    }
}

fn parse(tool: Tool, answer: &str) -> Option<Version> {
    let prefix = match tool {
        Tool::Node => "v",
        Tool::AstGrep => "ast-grep ",
        Tool::Codex => "codex-cli ",
    };
    answer.lines().find_map(|line| line.trim().strip_prefix(prefix)?.split_whitespace().next()?.parse().ok())
}

/// A program's words, cut down to fit a log line.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tools_own_answer_counts() {
        for (tool, answer, expected) in [
            (Tool::Node, "v24.22.3\r\n", Some("24.22.3")),
            (Tool::Node, "1.2.3", None),
            (Tool::AstGrep, "`sg` is deprecated\nast-grep 0.51.3", Some("0.51.3")),
            (Tool::AstGrep, "sg from util-linux 2.41.0", None),
            (Tool::Codex, "codex-cli 0.178.0-alpha.4", Some("0.178.0-alpha.4")),
            (Tool::Codex, "", None),
        ] {
            assert_eq!(parse(tool, answer).map(|version| version.to_string()).as_deref(), expected, "{answer}");
        }
    }
}
