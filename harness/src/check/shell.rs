//! Where commands run.

use std::path::{MAIN_SEPARATOR, Path};
use std::process::Command;

use anyhow::Result;

/// The line by which a shell shows that a check got past its sandbox's entrance.
pub const STARTED: &str = "omo: the check has started";

/// A path as one word of a script. Git Bash takes a drive letter as it is, and knows a path by its forward slashes.
pub fn script_word(path: &Path) -> String {
    shell_words::quote(&dunce::simplified(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")).into_owned()
}

/// A Codex thread's sandbox, or the user's own terminal. Nothing else in the harness starts a project's code.
pub trait Shell: Send + Sync {
    /// A process that runs `script` in `folder`, with the shell and the environment that its owner's commands see.
    fn command(&self, script: &str, folder: &Path) -> Result<Command>;

    /// Like `command`. If the way in can fail and look like the script's own result, this prints `STARTED` once inside.
    fn check_command(&self, script: &str, folder: &Path) -> Result<Command> {
        self.command(script, folder)
    }

    /// Why a check printed no `STARTED`. `None` for a shell that never does.
    fn why_not_started(&self) -> Option<anyhow::Error> {
        None
    }

    /// Equal for shells with the same powers, which may share a long-lived process.
    fn identity(&self) -> String;

    fn can_write(&self, folder: &Path) -> Result<bool>;

    fn can_read(&self, _path: &Path) -> bool {
        true
    }

    /// Whether a failure to reach the network or open a port may be the sandbox's doing.
    fn limits_network(&self) -> bool;
}
