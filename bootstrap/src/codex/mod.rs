//! The Codex program, as install and doctor use it.

mod survey;

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use omo_host::{Layout, process};

pub use survey::{Hook, Hooks, Login, Survey, Trust};

use crate::binaries;
use crate::tools::Found;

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
