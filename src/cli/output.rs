//! Results go to stdout, as JSON or as text that reads well without colour.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print<T: Serialize>(self, value: &T, as_text: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(value)? } else { as_text(value) };
        Ok(writeln!(io::stdout().lock(), "{}", text.trim_end())?)
    }
}

/// A heading and its items, or nothing if there are none.
pub fn section(heading: &str, items: &[String]) -> String {
    let lines: String = items.iter().map(|item| format!("  {item}\n")).collect();
    if items.is_empty() { lines } else { format!("{heading}\n{lines}\n") }
}

/// One aligned row of a status table, with its hint below.
pub fn status_row(status: impl std::fmt::Display, name: impl std::fmt::Display, detail: &str, hint: &str) -> String {
    let indent = format!("\n{:22}", "");
    let hint = if hint.is_empty() { String::new() } else { format!("{indent}run: {hint}") };
    format!("{status:<9} {name:<11} {}{hint}\n", detail.trim_end().replace('\n', &indent))
}
