//! Plans: Markdown files whose checkboxes are tasks.

mod boxes;
mod command;
mod fault;
mod files;
mod graph;
mod labels;
mod lines;
mod parse;
mod spec;
mod task;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;

use serde::Serialize;

use crate::text::counted;

pub use fault::{Fault, FaultCode};
pub use files::{find, has_tasks, is_meant, list, read};
pub use graph::order;
pub use parse::parse;
pub use spec::{Spec, Tier};

pub const MAX_BYTES: u64 = 4 * 1024 * 1024;
const MAX_TASKS: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub items: Vec<Item>,
    /// Sorted by line.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub spec: Spec,
    pub ticked: bool,
    /// Counted from 1.
    pub line: usize,
    /// The bytes between the box's brackets.
    #[serde(skip)]
    mark: Range<usize>,
}

/// Ticks the boxes of `items`, which were parsed from this same `text`. Every other byte survives.
pub fn tick(text: &str, items: &[&Item]) -> String {
    let mut marks: Vec<_> = items.iter().filter(|item| !item.ticked).map(|item| item.mark.clone()).collect();
    marks.sort_by_key(|mark| mark.start);
    let (mut ticked, mut copied) = (String::with_capacity(text.len()), 0);
    for mark in marks {
        let before = text.get(copied..mark.start).filter(|before| before.ends_with(['[', '［']));
        let after = text.get(mark.end..).and_then(|after| after.strip_prefix([']', '］']));
        if let Some((before, after)) = before.zip(after) {
            copied = text.len() - after.len();
            // Or the box would turn into a link, and its task would be gone.
            let gap = if boxes::is_link(after) { " " } else { "" };
            ticked.extend([before, "x", &text[mark.end..copied], gap]);
        }
    }
    ticked + &text[copied..]
}

/// A complete plan with a worked example, to be overwritten with the real work.
pub fn template(title: &str) -> String {
    let title = lines::single_spaced(title);
    let colon = if title.is_empty() { "" } else { ": " };
    format!("# Work plan{colon}{title}\n\n{}", include_str!("template.md"))
}

impl Plan {
    /// Every fault, or else a one-line summary.
    pub fn verdict(&self, path: &str) -> String {
        if !self.faults.is_empty() {
            return self.faults.iter().map(|fault| format!("{path}:{}: {}\n", fault.line, fault.message)).collect();
        }
        let ticked = self.items.iter().filter(|item| item.ticked).count();
        let checks = self.items.iter().map(|item| item.spec.checks.len()).sum();
        format!(
            "{path}: {} ({ticked} ticked), {}, no faults",
            counted(self.items.len(), "task", "tasks"),
            counted(checks, "check", "checks")
        )
    }
}
