//! Turning terminal output into the plain lines that a person would have seen.

use std::sync::LazyLock;

use regex::Regex;

use super::any_of;

/// A longer line loses its middle.
const MAX_LINE: usize = 8192;

pub static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"\x1b\[[0-?]*[ -/]*[@-~]", r"\x1b[\]P^_][^\x07\x1b]*(\x07|\x1b\\)?", r"\x1b[ -/]*[0-~]"])
});
/// The ways back to the start of the line.
static REWRITE: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"\r", r"\x1b\[[01]?G", r"\x1b\[2K"]));

/// One pipe's unfinished line.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Lines {
    pub fn push(&mut self, bytes: &[u8], on_line: &mut impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.0.extend_from_slice(piece);
            if self.0.len() > MAX_LINE {
                self.0.drain(MAX_LINE / 2..self.0.len() - MAX_LINE / 2);
            }
            if piece.ends_with(b"\n") {
                self.end_line(on_line);
            }
        }
    }

    /// Blank lines are not passed on.
    pub fn end_line(&mut self, on_line: &mut impl FnMut(&str)) {
        let raw = String::from_utf8_lossy(self.0.trim_ascii_end());
        if raw.contains(is_hidden) {
            let drawings = REWRITE.split(&raw).map(plain);
            drawings.filter(|line| !line.is_empty()).last().inspect(|line| on_line(line));
        } else if !raw.is_empty() {
            on_line(&raw);
        }
        self.0.clear();
    }
}

/// The text with its layout, and nothing that a terminal would act on.
pub fn without_escapes(raw: &str) -> String {
    ESCAPE.replace_all(raw, "").replace(|it| is_hidden(it) && it != '\n' && it != '\t', "")
}

fn plain(raw: &str) -> String {
    let mut line = String::new();
    for character in ESCAPE.replace_all(raw, "").chars() {
        match character {
            '\t' => line.push_str("  "),
            '\x08' => drop(line.pop()),
            hidden if is_hidden(hidden) => {}
            shown => line.push(shown),
        }
    }
    line.trim_end().to_owned()
}

/// Control characters, and the marks that reorder the text around them.
fn is_hidden(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
