//! Which of a file's errors are new since an earlier text.

use gen_lsp_types::{Code, Diagnostic, DiagnosticSeverity, Message};

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Both from zero.
    pub line: usize,
    pub character: u32,
    pub message: String,
}

/// A diagnostic with no severity counts as an error.
pub fn errors(diagnostics: Vec<Diagnostic>) -> Vec<Problem> {
    let is_error = |it: &Diagnostic| it.severity.is_none_or(|severity| severity == DiagnosticSeverity::Error);
    let problem = |it: Diagnostic| {
        let (Message::String(words) | Message::MarkupContent(gen_lsp_types::MarkupContent { value: words, .. })) =
            it.message;
        let code = it.code.map(|code| match code {
            Code::Int(number) => format!(" [{number}]"),
            Code::String(name) => format!(" [{}]", text::line(&name, 60)),
        });
        let message = text::line(&words, 300) + &code.unwrap_or_default();
        Problem { line: it.range.start.line as usize, character: it.range.start.character, message }
    };
    diagnostics.into_iter().filter(is_error).map(problem).collect()
}

/// Each old error excuses one like it: first in the same place, and then on the same line of code moved elsewhere.
pub fn since(before: &str, mut old: Vec<Problem>, after: &str, mut new: Vec<Problem>) -> Vec<Problem> {
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (trimmed(before), trimmed(after));
    let (old_text, new_text) = (old_lines.join("\n") + "\n", new_lines.join("\n") + "\n");
    let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(&old_text, &new_text);
    let (removed, added): (Vec<_>, Vec<_>) = patch.hunks().iter().map(|it| (it.old_range(), it.new_range())).unzip();
    excuse(&mut old, &mut new, |line| place(line, &removed), |line| place(line, &added));
    excuse(&mut old, &mut new, |line| old_lines.get(line), |line| new_lines.get(line));
    new.sort_by_key(|it| (it.line, it.character));
    new
}

fn trimmed(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    /// Counting only the lines that both texts have.
    Unchanged(usize),
    InHunk(usize),
}

fn place(line: usize, hunks: &[diffy::HunkRange]) -> Place {
    // Hunks count lines from one.
    match hunks.iter().position(|hunk| hunk.range().contains(&(line + 1))) {
        Some(index) => Place::InHunk(index),
        None => Place::Unchanged(line - hunks.iter().filter(|it| it.start() <= line).map(|it| it.len()).sum::<usize>()),
    }
}

fn excuse<P: Eq + std::hash::Hash>(
    old: &mut Vec<Problem>,
    new: &mut Vec<Problem>,
    old_place: impl Fn(usize) -> P,
    new_place: impl Fn(usize) -> P,
) {
    let mut unused = std::collections::HashMap::<_, Vec<Problem>>::new();
    for problem in old.drain(..) {
        unused.entry((old_place(problem.line), gist(&problem.message))).or_default().push(problem);
    }
    new.retain(|it| unused.get_mut(&(new_place(it.line), gist(&it.message))).and_then(Vec::pop).is_none());
    old.extend(unused.into_values().flatten());
}

/// Without the line numbers that some messages quote.
fn gist(message: &str) -> String {
    let parts = message.split("line ").map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit()));
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line that holds `bad` has the same error.
    fn new_lines(before: &str, after: &str) -> Vec<usize> {
        let errors = |text: &str| {
            let bad = text.lines().enumerate().filter(|(_, code)| code.contains("bad"));
            bad.map(|(line, _)| Problem { line, character: 0, message: format!("see line {line}") }).collect()
        };
        since(before, errors(before), after, errors(after)).iter().map(|it| it.line).collect()
    }

    #[test]
    fn an_old_error_that_moved_or_was_reworded_is_not_new() {
        for after in ["x\ny\na\nbad\nb\nc", "bad\nb\nc", "a\nbad + 1\nb\nc", "a\nb\nc\nbad", "a\r\n  bad\r\nb\r\nc\r\n"]
        {
            assert_eq!(new_lines("a\nbad\nb\nc", after), [0; 0], "{after:?}");
        }
    }

    #[test]
    fn the_same_error_in_new_code_is_new() {
        assert_eq!(new_lines("a\nbad\nb", "bad\na\nbad\nb"), [0]);
        assert_eq!(new_lines("bad 1\na\nb", "good\na\nb\nbad 2"), [3]);
    }
}
