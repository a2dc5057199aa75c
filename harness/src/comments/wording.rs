//! What a comment's English says. Word lists, not regular expressions, which would be compiled on the first edit.

use super::mention::words;

const DIRECTIVES: &str = "eslint ts-ignore ts-expect ts-nocheck prettier biome istanbul c8 noqa pylint pyright mypy \
    ruff pragma fmt nolint nolintnextline nosec nosonar noinspection rubocop shellcheck phpcs phpstan psalm clang \
    resharper region endregion fallthrough falls-through go-build go-generate go-embed type-ignore \
    sourcemappingurl";
const MARKERS: &str = "todo fixme xxx hack safety";
const TEST_STEPS: &str = "given when then arrange act assert";
const REASONS: &str = "because since so otherwise avoid avoids prevent prevents workaround due why ensure ensures \
    lest unless until must cannot needed required necessary in-order for-compatibility to-allow to-keep to-support \
    for-faster for-better for-performance http https";
const HISTORY: &str = "replaces rename renamed formerly previously deprecated";
const LICENCES: &str = "copyright license licence licensed spdx";

/// Openings that speak of the edit, and rarely of what happens at run time.
const NARRATIONS: &str = "changed-to changed-from changed-this updated-to updated-from updated-this modified-to \
    renamed-from refactored switched-to switched-from now-uses now-using now-returns now-takes now-accepts \
    now-supports now-handles now-includes we-now-use this-now-uses this-now-returns added-this added-new added-a-new \
    added-missing added-support added-import newly-added removed-the removed-unused removed-old replaced-the \
    fixed-the fixed-bug fixed-typo increased-from increased-to decreased-from reduced-from bumped-from bumped-to \
    as-requested per-your your-existing rest-of-the-code existing-code-unchanged";
/// As in `NEW: retries`.
const LABELS: &str = "new added changed updated modified removed fixed";

const FILLER: &str = "a an the to of and it its this our we by with from in into on for as now here value variable \
    function method";
/// A verb, and the code that says the same.
const VERBS: [(&str, &[&str]); 6] = [
    ("increment increase", &["++", "+= 1"]),
    ("decrement decrease", &["--", "-= 1"]),
    ("set assign initialize initialise declare define", &[" = ", " := "]),
    ("call invoke", &["("]),
    ("create instantiate", &["new ", "::new("]),
    ("add append", &[".push(", ".append(", " += "]),
];
const MAX_RESTATING_WORDS: usize = 8;

/// Without the comment's markers.
pub fn body(comment: &str) -> &str {
    comment.trim_matches(|found: char| found.is_whitespace() || "/*#!\"'<-".contains(found))
}

pub fn is_exempt(comment: &str) -> bool {
    let words = lowered(comment);
    let anywhere = |list| (0..words.len()).any(|start| opens_with(&words[start..], list));
    [DIRECTIVES, TEST_STEPS].into_iter().any(|list| opens_with(&words, list))
        || [MARKERS, REASONS, LICENCES].into_iter().any(anywhere)
}

/// Such a note names what is gone on purpose.
pub fn tells_history(comment: &str) -> bool {
    lowered(comment).iter().any(|word| has(HISTORY, word))
}

pub fn is_licence(comment: &str) -> bool {
    words(comment).take(100).any(|(_, word)| has(LICENCES, &word.to_lowercase()))
}

pub fn narrates(comment: &str) -> bool {
    let text = body(comment);
    let (label, rest) = text.split_once(':').unwrap_or((text, ""));
    // In lower case a label is more often the name of a parameter.
    let is_label = label.starts_with(char::is_uppercase) && has(LABELS, &label.to_lowercase());
    let is_label = is_label && !rest.starts_with(':') && (text.contains(':') || !label.contains(char::is_lowercase));
    is_label || opens_with(&lowered(text), NARRATIONS)
}

/// Whether every word that carries meaning is already in the line.
pub fn restates(comment: &str, code: &str) -> bool {
    let text = body(comment).trim_end_matches('.');
    // Anything else is code that was commented out, or a remark.
    if !text.chars().all(|found| found.is_alphanumeric() || " _`".contains(found)) {
        return false;
    }
    let said = lowered(text);
    if !(2..=MAX_RESTATING_WORDS).contains(&said.len()) || text == code.trim() {
        return false;
    }
    let is_verb_of_code = |word: &str| {
        VERBS.iter().any(|(verbs, signs)| has(verbs, word) && signs.iter().any(|sign| code.contains(sign)))
    };
    // What a string says is data, which a comment may well point at.
    let written = parts(&code.split(['"', '\'', '`']).step_by(2).collect::<Vec<_>>().join(" "));
    let is_written = |word: &String| written.iter().any(|part| singular(part) == singular(word));
    let meant: Vec<_> = parts(text).into_iter().filter(|word| !has(FILLER, word)).collect();
    // A comment that does not open with the line's action is a label or a unit.
    let opens_a_name = |word: &str| words(code).any(|(_, name)| parts(name).first().is_some_and(|it| it == word));
    meant.len() >= 2
        && (opens_a_name(singular(&meant[0])) || is_verb_of_code(singular(&meant[0])))
        && meant.iter().all(|word| is_written(word) || is_verb_of_code(singular(word)))
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// In a list, dashes join the words of a phrase.
fn opens_with(words: &[String], list: &str) -> bool {
    let fits =
        |phrase: &str| phrase.split('-').enumerate().all(|(at, part)| words.get(at).is_some_and(|it| it == part));
    words.first().is_some_and(|first| list.contains(first.as_str())) && list.split(' ').any(fits)
}

fn lowered(text: &str) -> Vec<String> {
    words(text).map(|(_, word)| word.to_lowercase()).collect()
}

/// Lowercase words, with `snake_case` and `camelCase` taken apart.
fn parts(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, found) in " ".chars().chain(text.chars()).zip(text.chars()) {
        spaced.extend((previous.is_lowercase() && found.is_uppercase()).then_some(' '));
        spaced.push(if found == '_' { ' ' } else { found });
    }
    lowered(&spaced)
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}
