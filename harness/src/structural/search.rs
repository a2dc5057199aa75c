//! The first matches by file and position, and a count of the rest.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::scan::Match;
use super::{AstGrep, Query};
use crate::text::{self, counted};

const MAX_CONTEXT: usize = 20;
const MAX_LINES_OF_A_MATCH: usize = 12;
const MAX_LINE_BYTES: usize = 200;
const MAX_TEXT_BYTES: usize = 2000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    matches: Vec<Hit>,
    total_matches: usize,
    total_files: usize,
    left_out: usize,
    /// False if it stopped before the last file.
    complete: bool,
    notes: Vec<String>,
}

/// Lines and columns count from one, and the end is exclusive.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    text: String,
    lines: BTreeMap<usize, String>,
}

impl AstGrep<'_> {
    pub fn search(&self, query: &Query, context: usize) -> Result<Search> {
        ensure!(context <= MAX_CONTEXT, "the context is at most {MAX_CONTEXT} lines");
        let (mut kept, mut size, mut first_dropped) = (BTreeMap::new(), 0, None);
        let mut scanned = self.scan(query, format!("--context={context}"), |found| {
            let place = (found.file.clone(), found.range.bytes.start, found.range.bytes.end);
            if first_dropped.as_ref().is_some_and(|dropped| place > *dropped) {
                return;
            }
            let hit = Hit::new(found, context);
            size += hit.size();
            kept.insert(place, hit);
            while size > self.budget
                && let Some((place, hit)) = kept.pop_last()
            {
                size -= hit.size();
                first_dropped = Some(place);
            }
        })?;
        scanned.notes.extend(scanned.cut_short.iter().map(|why| format!("The search stopped early: {why}.")));
        Ok(Search {
            left_out: scanned.matches - kept.len(),
            matches: kept.into_values().collect(),
            total_matches: scanned.matches,
            total_files: scanned.files,
            complete: scanned.cut_short.is_none(),
            notes: scanned.notes,
        })
    }
}

impl Hit {
    fn new(Match { file, text, range, lines, .. }: Match, context: usize) -> Self {
        let (line, end_line) = (range.start.line + 1, range.end.line + 1);
        let hidden = line + MAX_LINES_OF_A_MATCH..end_line;
        let numbered = (range.start.line.saturating_sub(context) + 1..).zip(lines.lines());
        let lines = numbered.filter(|(number, _)| !hidden.contains(number)).map(|(number, text)| {
            (number, excerpt(text.trim_end(), if number == line { range.start.column } else { 0 }))
        });
        let (column, end_column) = (range.start.column + 1, range.end.column + 1);
        Self {
            file,
            line,
            column,
            end_line,
            end_column,
            text: text::clip(&text, MAX_TEXT_BYTES),
            lines: lines.collect(),
        }
    }

    fn size(&self) -> usize {
        self.file.len() + self.lines.values().map(|line| line.len() + "12345: \n".len()).sum::<usize>()
    }
}

/// The part of a line around `column`, with nothing in it that a terminal would act on.
fn excerpt(line: &str, column: usize) -> String {
    let skipped = if line.len() > MAX_LINE_BYTES { column.saturating_sub(MAX_LINE_BYTES / 4) } else { 0 };
    let shown = line.chars().skip(skipped).take(MAX_LINE_BYTES + 1).filter(|found| *found != '\u{feff}');
    let shown =
        shown.map(|found| if found.is_control() && found != '\t' { char::REPLACEMENT_CHARACTER } else { found });
    text::clip(&(skipped > 0).then_some('…').into_iter().chain(shown).collect::<String>(), MAX_LINE_BYTES)
}

impl fmt::Display for Search {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hits in self.matches.chunk_by(|one, other| one.file == other.file) {
            writeln!(formatter, "{}", text::line(&hits[0].file, 1000))?;
            let mut lines = BTreeMap::new();
            for hit in hits {
                for (number, text) in &hit.lines {
                    if (hit.line..=hit.end_line).contains(number) {
                        lines.insert(*number, (':', text));
                    } else {
                        lines.entry(*number).or_insert(('-', text));
                    }
                }
            }
            for (number, (mark, text)) in &lines {
                writeln!(formatter, "{number}{mark} {text}")?;
                let goes_on = |hit: &Hit| hit.line + MAX_LINES_OF_A_MATCH == number + 1 && hit.end_line > number + 1;
                if !lines.contains_key(&(number + 1)) && hits.iter().any(goes_on) {
                    writeln!(formatter, "…")?;
                }
            }
            writeln!(formatter)?;
        }
        let (matches, files) =
            (counted(self.total_matches, "match", "matches"), counted(self.total_files, "file", "files"));
        match (self.total_matches, self.left_out) {
            (0, _) => write!(formatter, "No matches.")?,
            (_, 0) => write!(formatter, "{matches} in {files}.")?,
            (_, rest) => {
                write!(formatter, "{matches} in {files}; the last {rest} are left out. Narrow the paths or globs.")?
            }
        }
        self.notes.iter().try_for_each(|note| write!(formatter, "\n{note}"))
    }
}
