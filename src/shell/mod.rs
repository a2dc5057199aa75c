//! The two places where a project's commands run: a Codex thread's sandbox, and the user's own terminal.

mod codex_process;
mod environment;
mod git_bash;
pub mod keeper;
mod network;
mod permissions;
mod sandbox;
mod terminal;

use std::path::Path;

pub use sandbox::Sandbox;
pub use terminal::Terminal;

/// The shells that checks are written for.
fn is_posix_like(shell: &Path) -> bool {
    shell.file_name().is_some_and(|name| ["bash", "zsh", "sh", "dash", "ksh"].iter().any(|known| name == *known))
}
