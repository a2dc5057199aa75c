//! Verified completion, through the real Codex.

mod edits;
mod honest;
mod project;
mod sandbox;
mod shortcuts;
