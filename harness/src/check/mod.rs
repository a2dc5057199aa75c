//! Running one check, and reading what it printed.

mod shell;

pub use shell::Shell;
