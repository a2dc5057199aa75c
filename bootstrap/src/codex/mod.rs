//! The Codex program, as install and doctor use it.

mod survey;

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use omo_host::{Layout, process};
use semver::Version;

pub use survey::{Hook, Hooks, Login, Survey, Trust};

use crate::tools::Found;
use crate::{binaries, describe_tool};

/// The first that tells a hook the thread's sandbox, without which omo runs no check.
pub const OLDEST: Version = Version::new(0, 171, 0);

const COMMAND_LIMIT: Duration = Duration::from_secs(120);

pub struct Codex<'a> {
    pub found: Found,
    pub layout: &'a Layout,
}

impl Codex<'_> {
    /// As a person would type it.
    pub fn typed(&self) -> String {
        binaries::command_for(self.layout, "codex", &self.found.path)
    }

    /// What is wrong with a Codex older than `OLDEST`, and the command that updates it.
    pub fn too_old(&self) -> Option<(String, String)> {
        is_too_old(&self.found.version).then(|| {
            let detail = format!(
                "omo needs Codex {OLDEST} or later, and this one is {}. It does not tell hooks the thread's sandbox, \
                 so the gate cannot run; update Codex the way you installed it, and restart it",
                describe_tool(&self.found)
            );
            (detail, format!("{} update", self.typed()))
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.found.path);
        // From its home, so that the current project's settings play no part.
        command.env("CODEX_HOME", self.layout.codex_home()).current_dir(self.layout.codex_home());
        command.env_remove("RUST_BACKTRACE");
        command
    }

    pub fn plugin(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<()> {
        let mut command = self.command();
        command.arg("plugin").args(arguments);
        let words: Vec<_> = command.get_args().map(OsStr::to_string_lossy).collect();
        let words = words.join(" ");
        let output = process::run(command, COMMAND_LIMIT)?;
        ensure!(output.succeeded(), "`codex {words}` failed: {}", output.complaint());
        Ok(())
    }
}

/// A Codex built from source calls itself 0.0.0, whatever its age.
fn is_too_old(version: &str) -> bool {
    Version::parse(version).is_ok_and(|version| version < OLDEST && version != Version::new(0, 0, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers_and_a_source_build_passes() {
        for version in ["0.99.0", "0.170.0", "0.171.0-alpha.1"] {
            assert!(is_too_old(version), "{version}");
        }
        for version in ["0.171.0", "0.178.0-alpha.4", "1.0.0", "0.0.0", crate::tools::Tool::Codex.pinned_version()] {
            assert!(!is_too_old(version), "{version}");
        }
    }
}
