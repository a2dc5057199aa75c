//! The real omo.exe and the Windows Codex. Run them with `scripts/test-windows`.
#![cfg(windows)]

#[allow(dead_code)]
#[path = "../e2e/support/file_server.rs"]
mod file_server;
mod first_start;
mod git_bash;
mod journey;
mod processes;
#[allow(dead_code)]
#[path = "../e2e/support/ran.rs"]
mod ran;
mod user;

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(120);
