//! Verified completion, through the real Codex.

mod edits;
mod endings;
mod gates;
mod honest;
pub mod marker;
pub mod project;
mod sandbox;
mod sessions;
mod shortcuts;
mod starting;
mod terminal;
