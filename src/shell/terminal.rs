//! The user's own terminal, or CI.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use omo_harness::check::Shell;
use omo_host::Layout;

use super::{git_bash, is_posix_like, keeper};

/// Runs commands directly, in this process's environment.
#[derive(Clone, Copy, Debug)]
pub struct Terminal<'a>(pub &'a Layout);

impl Shell for Terminal<'_> {
    fn command(&self, script: &str, folder: &Path) -> Result<Command> {
        if cfg!(windows) {
            let mut command = Command::new(git_bash::program(self.0)?);
            command.args(git_bash::arguments(script, folder)?).current_dir(folder);
            return Ok(command);
        }
        let shell = env::var_os("SHELL").map(PathBuf::from).filter(|shell| is_posix_like(shell) && shell.is_file());
        let mut command = keeper::command(shell.unwrap_or_else(|| "bash".into()))?;
        command.args(["-c", "--", script]).current_dir(folder);
        Ok(command)
    }

    fn identity(&self) -> String {
        "terminal".to_owned()
    }

    fn can_write(&self, _: &Path) -> Result<bool> {
        Ok(true)
    }

    /// The model can call `omo` from its own shell.
    fn limits_network(&self) -> bool {
        env::var_os("CODEX_SANDBOX_NETWORK_DISABLED").is_some()
    }
}
