//! Asks a program what it is, since a file name proves nothing.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use omo_host::process::{self, Exit, Output};
use semver::Version;

use super::Tool;

/// Generous, because a virus scanner may read the whole program before its first run.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// The version that `program` reports, if it runs and is `tool`.
pub(super) fn version(tool: Tool, program: &Path) -> Result<Version> {
    // Even `codex --version` writes into Codex's home, unless there is no such folder.
    let no_home = (tool == Tool::Codex).then(|| ("CODEX_HOME", env::temp_dir().join("omo-no-codex-home").into()));
    let answer = answer(program, no_home)?;
    parse(tool, &answer).with_context(|| format!("it is not {}: --version gave {:?}", tool.name(), one_line(&answer)))
}

/// What `program --version` prints, or why it cannot run.
pub(crate) fn answer(program: &Path, variable: Option<(&str, OsString)>) -> Result<String> {
    let output = match ask(program, &["--version"], variable) {
        Err(error) if error.kind() == ErrorKind::NotFound && program.is_file() => {
            bail!("this system lacks the loader or interpreter that it was built for, as a musl system lacks glibc's")
        }
        other => other?,
    };
    let code = if let Exit::Finished(status) = output.exit { status.code() } else { None };
    ensure!(output.succeeded(), "{}", cause(code, &output.complaint()));
    Ok(output.stdout_text())
}

/// Windows' loader speaks only through the exit code, and glibc's names every missing version in turn.
fn cause(code: Option<i32>, complaint: &str) -> String {
    const DLL_NOT_FOUND: u32 = 0xC000_0135;
    const ENTRY_POINT_NOT_FOUND: u32 = 0xC000_0139;
    const INVALID_IMAGE: u32 = 0xC000_007B;
    let wanted_glibc = complaint.split("`GLIBC_").skip(1).filter_map(|rest| {
        let (major, minor) = rest.split_once("' not found")?.0.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?))
    });
    match (code.map(i32::cast_unsigned), wanted_glibc.max()) {
        (Some(DLL_NOT_FOUND), _) => "a DLL that it needs is missing, most often VCRUNTIME140.dll, which comes with \
             Microsoft's Visual C++ Redistributable"
            .to_owned(),
        (Some(ENTRY_POINT_NOT_FOUND), _) => "Windows, or a DLL that it needs, is too old for it".to_owned(),
        (Some(INVALID_IMAGE), _) => "it, or a DLL that it needs, is damaged or made for another processor".to_owned(),
        (_, Some((major, minor))) => format!("it needs glibc {major}.{minor}, and this system's is older"),
        _ => one_line(complaint),
    }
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
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loaders_refusal_is_put_in_words() {
        let old = "sg: libc.so.6: version `GLIBC_2.34' not found\nsg: libc.so.6: version `GLIBC_2.4' not found";
        for (code, complaint, expected) in [
            (-1_073_741_515, "exit code: 0xc0000135", "VCRUNTIME140.dll"),
            (1, old, "needs glibc 2.34,"),
            (127, "Error loading shared library\nlibstdc++.so.6", "library libstdc++.so.6"),
        ] {
            assert!(cause(Some(code), complaint).contains(expected), "{complaint}");
        }
    }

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
