//! The omo binary: the command line, Codex's hook protocol and the MCP server. Decisions live in the crates.

mod ast_grep;
mod cli;
mod hook;
mod hud;
mod mcp;
mod notify;
mod other_hooks;
mod shell;
mod signals;
mod team;
mod thread;

use std::process::ExitCode;

fn main() -> ExitCode {
    shell::keeper::run_if_asked().unwrap_or_else(cli::main)
}
