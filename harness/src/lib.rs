//! What omo decides during a Codex turn. Knows no wire format.

pub mod prompt;
