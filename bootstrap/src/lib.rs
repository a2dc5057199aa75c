//! Installs, provisions, diagnoses and removes omo.

pub mod activity;
pub mod binaries;
pub mod bundle;
pub mod codex;
pub mod config;
pub mod doctor;
pub mod fault;
pub mod git_bash;
pub mod install;
mod lazycodex;
pub mod plugin;
pub mod progress;
pub mod receipt;
pub mod release;
pub mod rpc;
pub mod setup;
pub mod tools;
mod transcript;
pub mod uninstall;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn describe_tool(found: &tools::Found) -> String {
    format!("{}, {}: {}", found.version, found.origin, found.path.display())
}
