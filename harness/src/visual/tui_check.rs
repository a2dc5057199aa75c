//! Whether a terminal capture fits its width and keeps its boxes straight.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use omo_host::saved::without_bom;
use serde::Serialize;

use super::borders;
use super::capture::Row;
use crate::check::ESCAPE;
use crate::engine::Caller;
use crate::text::{counted, listed};

pub const DEFAULT_COLUMNS: usize = 80;
const MAX_LINES: usize = 100_000;
const MOST_LISTED: usize = 20;

#[derive(Serialize)]
#[serde(tag = "command", rename = "tui-check", rename_all = "camelCase")]
pub struct TuiCheck {
    expected_columns: usize,
    line_count: usize,
    line_widths: Vec<usize>,
    max_width: usize,
    overflow_lines: Vec<Overflow>,
    border_misaligned: bool,
    wide_char_columns: BTreeSet<usize>,
    has_ansi: bool,
    summary: String,
}

#[derive(Serialize)]
struct Overflow {
    line: usize,
    width: usize,
}

pub fn tui_check(caller: &Caller, capture: &Path, columns: usize) -> Result<TuiCheck> {
    ensure!(columns > 0, "a terminal has at least one column");
    let text = caller.read_source(capture)?;
    ensure!(text.lines().count() <= MAX_LINES, "{} is longer than the limit of {MAX_LINES} lines", capture.display());
    Ok(TuiCheck::of(without_bom(&text), columns))
}

impl TuiCheck {
    fn of(text: &str, columns: usize) -> Self {
        // `script` adds a first and a last line that the program never drew.
        let is_drawn = |line: &&str| !["Script started on ", "Script done on "].iter().any(|it| line.starts_with(it));
        let rows: Vec<_> =
            text.lines().map(|line| Some(line).filter(is_drawn).map(Row::of).unwrap_or_default()).collect();
        let line_widths: Vec<_> = rows.iter().map(|row| row.width).collect();
        let overflowing = (1..).zip(&line_widths).filter(|(_, width)| **width > columns);
        let crooked = borders::misaligned(&rows);
        let check = Self {
            expected_columns: columns,
            line_count: rows.len(),
            max_width: line_widths.iter().copied().max().unwrap_or_default(),
            overflow_lines: overflowing.map(|(line, &width)| Overflow { line, width }).collect(),
            line_widths,
            border_misaligned: !crooked.is_empty(),
            wide_char_columns: rows.iter().flat_map(|row| row.wide_columns.iter().copied()).collect(),
            has_ansi: text.contains('\x1b'),
            summary: String::new(),
        };
        let mut sentences = check.findings(&crooked);
        if rows.iter().all(|row| row.glyphs.is_empty()) {
            sentences.push("The capture is blank, so it shows nothing about the program.".into());
        }
        if ESCAPE.find_iter(text).any(|code| moves_the_cursor(code.as_str())) {
            sentences.push(
                "The capture moves the cursor, so its lines may not be the screen's; use `tmux capture-pane -p`."
                    .into(),
            );
        }
        Self { summary: sentences.join(" "), ..check }
    }

    fn findings(&self, crooked: &BTreeSet<usize>) -> Vec<String> {
        let Self { max_width, expected_columns, .. } = self;
        let lines = counted(self.line_count, "line", "lines");
        let overflows = self.overflow_lines.iter().map(|Overflow { line, width }| format!("{line} ({width} wide)"));
        vec![
            format!("{lines}; the widest takes {max_width} of {expected_columns} columns."),
            format!("Lines that overflow: {}.", listed(overflows, MOST_LISTED)),
            format!(
                "Lines where a border leaves its column: {}.",
                listed(crooked.iter().map(|row| (row + 1).to_string()), MOST_LISTED)
            ),
            format!(
                "Columns with wide characters: {}.",
                listed(self.wide_char_columns.iter().map(usize::to_string), MOST_LISTED)
            ),
        ]
    }
}

fn moves_the_cursor(code: &str) -> bool {
    code.starts_with("\x1b[") && code.ends_with(['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'd', 'f'])
}

impl fmt::Display for TuiCheck {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary.replace(". ", ".\n"))
    }
}
