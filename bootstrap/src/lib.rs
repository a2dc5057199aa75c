//! Installs, provisions, diagnoses and removes omo.

pub mod fault;
pub mod progress;
pub mod tools;
