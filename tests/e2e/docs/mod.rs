//! The documentation names what the product really has, and all of it.

mod commands;
mod field_reports;
mod links;
mod names;
mod page;
mod samples;
mod settings;

/// Fails with every fault at once.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
