//! Verified completion, through the real Codex.

mod honest;
mod project;
