//! What omo decides during a Codex turn. Knows no wire format.

pub mod check;
pub mod plan;
pub mod prompt;
pub mod tree;
pub mod workspace;
