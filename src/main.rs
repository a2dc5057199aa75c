//! The omo binary: the command line, Codex's hook protocol and the MCP server. Decisions live in the crates.

mod cli;
mod hook;
mod mcp;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main()
}
