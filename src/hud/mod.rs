//! A project's runs on one screen. Only `terminal` does I/O.

mod cells;
mod frame;
mod rows;
pub mod terminal;
#[cfg(test)]
mod tests;
mod view;

pub use frame::plain;

/// Older runs are counted and not read, which keeps a frame cheap.
pub const MOST_RUNS: usize = 20;
