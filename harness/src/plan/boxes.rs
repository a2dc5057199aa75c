//! The line that holds a checkbox: its mark, its id and its title.

use std::ops::Range;

use super::lines::{Line, folded};
use crate::pattern::pattern;

const BOX: &str = r"[\[［](?<mark>\s*[^\s\]］_]?\u{fe0f}?\s*)[\]］]";
const TICKS: [char; 11] = ['x', 'X', 'ｘ', 'Ｘ', 'х', 'Х', '×', '✓', '✔', '✅', '√'];

pub struct Checkbox<'a> {
    pub ticked: bool,
    /// The bytes of the file between the brackets.
    pub mark: Range<usize>,
    pub id: Option<String>,
    /// The `3` of `3. [ ] title`.
    pub list_number: Option<&'a str>,
    /// What follows the id.
    pub rest: String,
}

/// A list item that starts with a box.
pub fn read<'a>(line: &'a Line) -> Option<Checkbox<'a>> {
    let item = pattern!(r"^(?:[-*+•–—－＊]|(?<number>[0-9]+)[.)])\s*", BOX);
    let found = item.captures(&line.text)?;
    let rest = &line.text[found.get(0)?.end()..];
    let is_label = found["mark"].contains(|mark: char| mark.is_alphanumeric() && !TICKS.contains(&mark));
    if is_label || is_link(rest) && !found["mark"].trim().is_empty() {
        return None;
    }
    let indented = line.raw.find(line.text.chars().next()?)?;
    let mark = item.captures(&line.raw[indented..])?.name("mark")?;
    let start = line.offset + indented + mark.start();
    let (id, rest) = split_id(rest.trim());
    Some(Checkbox {
        ticked: mark.as_str().contains(TICKS),
        mark: start..start + mark.len(),
        id,
        list_number: found.name("number").map(|number| number.as_str()),
        rest,
    })
}

/// Whether a person would see a box here, in whatever form.
pub fn looks_like_one(text: &str) -> bool {
    const START: &str = r"(?:^(?:[\W_\d]|[A-Za-z]\d*[.):])*?|^\|.*\|\s*)";
    if !text.contains(['[', '☐', '☑', '☒', '□', '⬜']) {
        return false;
    }
    let found = pattern!(START, r"(?:\[(?:\s+|\s*[xX]\s*)\\?\]|[-*+]\s*\[\]|[☐☑☒□⬜])").find(text);
    found.is_some_and(|found| !found.as_str().contains(['`', '"']) && !is_link(&text[found.end()..]))
}

pub fn is_link(after_brackets: &str) -> bool {
    after_brackets.starts_with('(')
}

fn split_id(text: &str) -> (Option<String>, String) {
    let id = pattern!(
        r"^(?<bold>\*\*|__)?(?i:(?:task|todo|step)\s*)?#?",
        r"(?<id>(?:[A-ZＡ-Ｚ]+|[a-z])?\d+(?:\.\d+)*[a-z]?)",
        r"(?<end>(?:\*\*|__)?\s*(?:\\?[.:)．：）、。]|[-–—]\s)(?:\*\*|__)?|\*\*|__|\s)",
    );
    let parts = id.captures(text).map(|found| (&text[found[0].len()..], found)).filter(|(rest, found)| {
        // Neither "3 more tests" nor "10:30 call" has an id, but "1.2 Title" has.
        let ends_well = !found["end"].trim().is_empty() || found["id"].contains('.');
        let is_short = found["id"].split(|digit: char| !digit.is_numeric()).all(|number| number.chars().count() <= 9);
        ends_well && is_short && !(found["end"].ends_with(['.', ':']) && rest.starts_with(char::is_numeric))
    });
    let Some((rest, found)) = parts else { return (None, text.to_owned()) };
    let open_bold = found.name("bold").map(|bold| bold.as_str()).filter(|bold| !found["end"].contains(bold));
    let rest = open_bold.map_or_else(|| rest.to_owned(), |bold| rest.replacen(bold, "", 1));
    (Some(folded(&found["id"]).to_uppercase()), rest)
}
