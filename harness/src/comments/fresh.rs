//! A new comment that only narrates the edit, or restates its line.

use super::change::{Change, Prose};
use super::syntax::Syntax;
use super::{Flag, Kind, wording};

/// Offsets in the text after the edit.
pub fn suspects(change: &Change) -> Vec<usize> {
    if change.added.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for Prose { offset, text, line } in change.markers.prose(change.after) {
        if !change.added.contains(line.trim()) {
            continue;
        }
        let next = change.after[offset..].lines().nth(1).unwrap_or_default();
        // The first marker may be inside a string, as in a URL.
        let last = change.markers.openers().filter_map(|opener| text.rfind(opener)).max();
        let reads_badly = |start: &usize| {
            let (comment, code) = (&text[*start..], line.trim_end().strip_suffix(&text[*start..]).unwrap_or_default());
            wording::narrates(comment) || wording::restates(comment, if code.trim().is_empty() { next } else { code })
        };
        found.extend(last.into_iter().chain([0]).find(reads_badly).map(|start| offset + start));
    }
    found
}

pub fn confirm(offset: usize, before: &str, new: &Syntax) -> Option<Flag> {
    let comment = new.comment_at(offset)?;
    let (text, subject) = (&new.text[comment.block.clone()], &new.text[comment.subject.clone()]);
    let is_opening = !new.text.get(comment.block.start..offset)?.contains(char::is_alphanumeric);
    let first_line = text.lines().map(wording::body).find(|line| !line.is_empty())?;
    if !is_opening || wording::is_exempt(text) || before.contains(first_line) {
        return None;
    }
    let is_one_line = |text: &str| !text.trim().contains('\n');
    if wording::narrates(text) && is_one_line(wording::body(text)) {
        return Some(new.flag(offset, Kind::Narrates));
    }
    // Above several lines a comment is a heading, and on a declaration it is documentation that a linter may demand.
    let is_aside = comment.is_among_statements && is_one_line(text) && is_one_line(subject);
    (is_aside && wording::restates(text, subject)).then(|| new.flag(offset, Kind::Restates))
}
