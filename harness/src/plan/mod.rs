//! Plans: Markdown files whose checkboxes are tasks.

mod spec;

pub use spec::{Spec, Tier};
