//! The protocol's positions, which count UTF-16 units, in a file's text as it is on disk.

use std::ops;

use anyhow::{Context, Result, bail, ensure};
use gen_lsp_types::{Position, Range, TextEdit};
use omo_host::saved::BOM;

use crate::text;

/// A BOM comes before the first line, and a line's end is no part of it.
pub struct Lines<'a> {
    text: &'a str,
    spans: Vec<ops::Range<usize>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
        let mut spans = Vec::new();
        for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            if end >= start {
                spans.push(start..end);
                start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
            }
        }
        spans.push(start..text.len());
        Self { text, spans }
    }

    pub fn get(&self, line: u32) -> Option<&'a str> {
        self.spans.get(line as usize).map(|span| &self.text[span.clone()])
    }

    /// As the protocol says, a position past a line's end is its end.
    fn offset(&self, Position { line, character }: Position) -> Option<usize> {
        let Some(span) = self.spans.get(line as usize) else {
            return (line as usize == self.spans.len() && character == 0).then_some(self.text.len());
        };
        let mut units = 0;
        let reached = self.text[span.clone()].char_indices().find(|(_, found)| {
            units += found.len_utf16();
            units > character as usize
        });
        Some(reached.map_or(span.end, |(offset, _)| span.start + offset))
    }

    pub fn span(&self, range: Range) -> Option<ops::Range<usize>> {
        Some(self.offset(range.start)?..self.offset(range.end)?).filter(|span| span.start <= span.end)
    }

    /// `line` counts from 1. A `symbol` wins over a `character`, which then only picks among its occurrences.
    pub fn find(&self, line: u32, character: Option<u32>, symbol: Option<&str>) -> Result<Position> {
        let index = line.checked_sub(1).context("lines count from 1")?;
        let count = self.spans.len() - usize::from(self.spans.last().is_some_and(ops::Range::is_empty));
        let words = self.get(index).with_context(|| format!("there is no line {line}; the file has {count}"))?;
        let shown = || text::line(words, 200);
        let character = match (symbol.map(str::trim).filter(|symbol| !symbol.is_empty()), character) {
            (Some(symbol), near) => {
                // In `shapes.area`, the name that is meant is the last.
                let name = symbol.trim_end_matches(|it| !is_in_name(it)).trim_end_matches(is_in_name).len();
                let columns = occurrences(words, symbol).map(|start| width(&words[..start + name]));
                columns
                    .min_by_key(|column| column.abs_diff(near.unwrap_or(0)))
                    .with_context(|| format!("`{}` is not on line {line}: {}", text::line(symbol, 100), shown()))?
            }
            (None, Some(character)) if character <= width(words) => character,
            (None, Some(_)) => bail!("line {line} has only {} characters; give `symbol`: {}", width(words), shown()),
            (None, None) => bail!("give `symbol`, a name on line {line}, or `character`"),
        };
        Ok(Position { line: index, character })
    }

    /// The name that a position is in, or at the end of.
    pub fn name_at(&self, position: Position) -> &'a str {
        let (before, after) = self.text.split_at(self.offset(position).unwrap_or(self.text.len()));
        let end = self.text.len() - after.trim_start_matches(is_in_name).len();
        &self.text[before.trim_end_matches(is_in_name).len()..end]
    }

    /// The text after the edits, whose new lines end as the file's first does.
    pub fn apply(&self, edits: &[TextEdit]) -> Result<String> {
        let spans = edits.iter().map(|edit| Some((self.span(edit.range)?, edit.new_text.as_str())));
        let mut spans = spans.collect::<Option<Vec<_>>>().context("an edit lies outside the file")?;
        spans.sort_by_key(|(span, _)| (span.start, span.end));
        // A repeated replacement can only mean one, but repeated inserts all count, in the order given.
        spans.dedup_by(|next, one| next == one && !one.0.is_empty());
        let line_end = if self.text[self.spans[0].end..].starts_with("\r\n") { "\r\n" } else { "\n" };
        let (mut result, mut done) = (String::new(), 0);
        for (span, new) in spans {
            ensure!(span.start >= done, "two edits overlap");
            result.extend([&self.text[done..span.start], &new.replace("\r\n", "\n").replace('\n', line_end)]);
            done = span.end;
        }
        Ok(result + &self.text[done..])
    }
}

/// Where `name` stands in `text`, other than as part of a longer name.
pub fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |left: &str, right: &str| left.ends_with(is_in_name) && right.starts_with(is_in_name);
    let starts = text.match_indices(name).map(|(start, _)| start);
    starts.filter(move |start| !joins(&text[..*start], name) && !joins(name, &text[start + name.len()..]))
}

fn is_in_name(found: char) -> bool {
    found.is_alphanumeric() || found == '_'
}

fn width(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(line: u32, start: u32, end: u32, new_text: &str) -> TextEdit {
        TextEdit::new(Range::new(Position::new(line, start), Position::new(line, end)), new_text.to_owned())
    }

    #[test]
    fn a_symbol_is_a_whole_name_counted_in_utf16_units() {
        let lines = Lines::new("\u{feff}é😀 areas(area, m.area)\r\nnext\r\n");
        let column = |character, symbol| lines.find(1, character, symbol).unwrap().character;
        assert_eq!(column(None, Some("area")), 10);
        assert_eq!(column(Some(17), Some("area")), 18);
        assert_eq!(column(None, Some("m.area")), 18);
        assert_eq!(lines.name_at(Position::new(0, 14)), "area");
        for (line, character, symbol, cause) in [
            (0, Some(0), None, "from 1"),
            (9, Some(0), None, "the file has 2"),
            (2, Some(5), None, "only 4 characters"),
            (2, None, Some("nex"), "not on line 2: next"),
            (2, None, None, "give `symbol`"),
        ] {
            assert!(lines.find(line, character, symbol).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn inserts_at_one_position_all_count_in_their_order() {
        let edits = [edit(0, 1, 1, ")"), edit(0, 1, 1, ")"), edit(0, 1, 1, "!"), edit(0, 1, 2, "c")];
        assert_eq!(Lines::new("ab").apply(&edits).unwrap(), "a))!c");
    }

    #[test]
    fn edits_keep_the_bom_and_each_line_end() {
        let lines = Lines::new("\u{feff}a 😀 a\r\na\na\rend");
        let edits = [edit(2, 0, 99, "x\ny"), edit(0, 5, 6, "bb"), edit(0, 0, 1, "bb"), edit(0, 0, 1, "bb")];
        assert_eq!(lines.apply(&edits).unwrap(), "\u{feff}bb 😀 bb\r\na\nx\r\ny\rend");
        assert!(lines.apply(&[edit(0, 0, 2, ""), edit(0, 1, 4, "")]).is_err());
        assert!(lines.apply(&[edit(7, 0, 1, "")]).is_err());
    }
}
