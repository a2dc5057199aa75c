//! One line of a terminal capture, laid out in columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::check::ESCAPE;

const TAB_STOP: usize = 8;
/// Longer than any emoji sequence. It keeps a pile of combining marks from being measured again and again.
const MAX_CLUSTER_BYTES: usize = 64;

/// Columns count from zero.
#[derive(Default)]
pub struct Row {
    pub width: usize,
    /// What is not blank, by column: the first character of each cluster.
    pub glyphs: Vec<(usize, char)>,
    pub wide_columns: Vec<usize>,
}

impl Row {
    pub fn of(line: &str) -> Self {
        let plain = ESCAPE.replace_all(line, "");
        // After a carriage return a program draws the line again.
        let mut rest = plain.rsplit('\r').find(|drawing| !drawing.is_empty()).unwrap_or_default();
        let mut row = Self::default();
        while let Some(first) = rest.chars().next() {
            let cluster = first_cluster(rest, first);
            rest = &rest[cluster.len()..];
            match first {
                '\t' => row.width += TAB_STOP - row.width % TAB_STOP,
                '\x08' => row.step_back(),
                _ if first.is_control() => {}
                _ => row.draw(first, cluster.width()),
            }
        }
        row
    }

    /// A space where nothing is drawn.
    pub fn at(&self, column: usize) -> char {
        self.glyphs.binary_search_by_key(&column, |(column, _)| *column).map_or(' ', |index| self.glyphs[index].1)
    }

    fn draw(&mut self, glyph: char, width: usize) {
        self.glyphs.extend((width > 0 && glyph != ' ').then_some((self.width, glyph)));
        self.wide_columns.extend((width > 1).then_some(self.width));
        self.width += width;
    }

    fn step_back(&mut self) {
        self.width = self.width.saturating_sub(1);
        self.glyphs.pop_if(|(column, _)| *column >= self.width);
        self.wide_columns.pop_if(|column| *column >= self.width);
    }
}

/// `first`, and what is drawn as one with it: marks, the rest of an emoji sequence, the other half of a flag.
fn first_cluster(text: &str, first: char) -> &str {
    let is_flag_half = |found| ('\u{1f1e6}'..='\u{1f1ff}').contains(&found);
    let mut end = first.len_utf8();
    for next in text[end..].chars().take_while(|next| !first.is_control() && !next.is_ascii() && !next.is_control()) {
        let (so_far, longer) = (&text[..end], &text[..end + next.len_utf8()]);
        let completes_flag = end == first.len_utf8() && is_flag_half(first) && is_flag_half(next);
        let own = next.width().unwrap_or_default();
        if end > MAX_CLUSTER_BYTES || !(own == 0 || completes_flag || longer.width() != so_far.width() + own) {
            break;
        }
        end = longer.len();
    }
    &text[..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_what_a_terminal_shows() {
        let cases: [(&str, usize, &[usize]); 11] = [
            ("\x1b[1;31mred\x1b[0m\x1b(B", 3, &[]),
            ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07", 4, &[]),
            ("a\tb\t", 16, &[]),
            ("a日本", 5, &[1, 3]),
            ("e\u{301}e\u{301}", 2, &[]),
            ("\u{1112}\u{1161}\u{11ab}!", 3, &[0]),
            ("👨‍👩‍👧👍🏽", 4, &[0, 2]),
            ("🇯🇵🇰🇷", 4, &[0, 2]),
            ("❤\u{fe0f}❤1\u{fe0f}\u{20e3}", 5, &[0, 3]),
            ("loading 10%\rdone\r", 4, &[]),
            ("b\x08bo\x08o\x07", 2, &[]),
        ];
        for (line, width, wide) in cases {
            let row = Row::of(line);
            assert_eq!((row.width, &row.wide_columns[..]), (width, wide), "{line:?}");
        }
    }
}
