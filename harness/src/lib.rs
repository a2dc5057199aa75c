//! What omo decides during a Codex turn. Knows no wire format.

pub mod ask;
pub mod check;
pub mod comments;
pub mod decisions;
pub mod engine;
mod front_matter;
pub mod language;
pub mod lsp;
pub mod notes;
pub mod notice;
pub mod patch;
mod pattern;
pub mod plan;
pub mod prompt;
#[cfg(test)]
mod properties;
pub mod rules;
pub mod run;
pub mod sessions;
pub mod skills;
pub mod source;
pub mod structural;
pub mod survey;
pub mod team;
pub mod text;
pub mod tree;
pub mod turn;
pub mod views;
pub mod visual;
pub mod wiki;
pub mod workspace;
