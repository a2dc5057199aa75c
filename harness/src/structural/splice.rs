//! Putting replacements into a file's text.

use std::cmp::Reverse;
use std::ops::Range;

pub struct Replacement {
    pub bytes: Range<usize>,
    /// Where the match began, and its text, to notice a file that has changed since.
    pub matched: (usize, String),
    pub text: String,
}

pub struct Spliced {
    pub text: String,
    /// How many replacements changed something.
    pub changed: usize,
    /// How many lay inside one of those, and were left.
    pub nested: usize,
}

/// `None` if `source` is not the text in which the matches were found.
pub fn splice(source: &str, replacements: &[Replacement]) -> Option<Spliced> {
    let mut ordered: Vec<_> = replacements.iter().collect();
    ordered.sort_by_key(|it| (it.bytes.start, Reverse(it.bytes.end)));
    let (mut spliced, mut done) = (Spliced { text: String::new(), changed: 0, nested: 0 }, 0);
    for Replacement { bytes, matched: (start, matched), text } in ordered {
        source.get(*start..).filter(|rest| rest.starts_with(matched))?;
        let text = with_line_ends_at(source, bytes.start, text)?;
        if source.get(bytes.clone())? == text {
            continue;
        }
        if bytes.start < done {
            spliced.nested += 1;
            continue;
        }
        // The grammars of some languages take a line's CR into a comment.
        let kept = usize::from(source[bytes.clone()].ends_with('\r') && !text.ends_with('\r'));
        spliced.text.extend([&source[done..bytes.start], &text]);
        (done, spliced.changed) = (bytes.end - kept, spliced.changed + 1);
    }
    spliced.text += &source[done..];
    Some(spliced)
}

/// `text` with the line ends of the line at `offset`, or of the one before if that is the last.
fn with_line_ends_at(source: &str, offset: usize, text: &str) -> Option<String> {
    if !text.contains('\n') {
        return Some(text.to_owned());
    }
    let end = source.get(offset..)?.find('\n').map(|distance| offset + distance).or_else(|| source.rfind('\n'));
    let plain = text.replace("\r\n", "\n");
    Some(if end.is_some_and(|end| source[..end].ends_with('\r')) { plain.replace('\n', "\r\n") } else { plain })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(source: &str, old: &str, new: &str) -> Replacement {
        let start = source.find(old).unwrap();
        Replacement { bytes: start..start + old.len(), matched: (start, old.into()), text: new.into() }
    }

    #[test]
    fn the_outer_match_wins() {
        let source = "f(f(1))";
        let spliced = splice(source, &[at(source, "f(1)", "g(1)"), at(source, source, "g(f(1))")]).unwrap();
        assert_eq!((spliced.text.as_str(), spliced.changed, spliced.nested), ("g(f(1))", 1, 1));
    }

    #[test]
    fn each_line_keeps_its_own_end() {
        let source = "a\nb\r\n# c\r\nd";
        let new =
            [("a", "1\r\n2"), ("b", "3\n4"), ("# c\r", "# 5"), ("d", "6\n7")].map(|(old, new)| at(source, old, new));
        assert_eq!(splice(source, &new).unwrap().text, "1\n2\n3\r\n4\r\n# 5\r\n6\r\n7");
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_noticed() {
        for now in ["x f(2)", "xé", ""] {
            assert!(splice(now, &[at("x f(1)", "f(1)", "g(1)")]).is_none(), "{now}");
        }
    }
}
