//! Tells asking for something by name from refusing it, and from merely mentioning it.

use memchr::memmem;
use omo_host::saved::without_bom;

use super::{intent, prose};

/// How many words before the keyword can still govern it, and how far back to look for them.
const REACH_WORDS: usize = 4;
const REACH_BYTES: usize = 120;

const NEGATIONS: [&str; 14] = [
    "no", "not", "don't", "dont", "never", "without", "skip", "avoid", "stop", "disable", "exit", "cancel", "off",
    "instead",
];
/// Words that may stand between a negation and the keyword: "do not ever use ulw", "no need for ulw".
const BRIDGES: [&str; 22] = [
    "use", "using", "run", "running", "start", "enable", "turn", "on", "in", "into", "go", "the", "any", "need",
    "want", "for", "to", "of", "ever", "more", "do", "trigger",
];
const NEGATIONS_UNSPACED: [&str; 6] = ["不要用", "不要使用", "不用", "别用", "不要", "关闭"];
const MENTION_BEFORE: [&str; 20] = [
    "the", "a", "an", "about", "of", "word", "keyword", "string", "called", "named", "explain", "describe", "document",
    "rename", "grep", "mention", "mentions", "what", "is", "does",
];
const MENTION_AFTER: [&str; 13] =
    ["is", "isn't", "was", "means", "does", "doesn't", "has", "keyword", "trigger", "triggers", "directive", "=", "=="];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
}

/// How a prompt uses these words, which mean one thing. Any refusal outweighs any request.
pub fn of_words(prompt: &str, words: &[&str]) -> Option<Switch> {
    let lowered = prompt.to_ascii_lowercase();
    let stands_alone =
        |line: &str, at: usize, word: &str| prose::stands_alone(line, at - sigil_before(line, at), at + word.len());
    let has_word = |text: &str| {
        words.iter().any(|word| memmem::find_iter(text.as_bytes(), word).any(|at| stands_alone(text, at, word)))
    };
    // Most prompts, however long, end here.
    if !has_word(without_bom(&lowered)) {
        return None;
    }
    let mut wanted = None;
    for line in prose::spoken_lines(&lowered).filter(|line| has_word(line)) {
        let line = prose::unquoted(line);
        for (start, word) in words.iter().flat_map(|word| line.match_indices(word)) {
            match use_at(&line, start, start + word.len()) {
                Some(Switch::Off) => return Some(Switch::Off),
                found => wanted = wanted.or(found),
            }
        }
    }
    wanted
}

fn sigil_before(line: &str, start: usize) -> usize {
    ["$omo:", "$"].into_iter().find(|sigil| line[..start].ends_with(sigil)).map_or(0, str::len)
}

/// How the name at `line[start..end]` is used. The line is in lower case, with its quotations removed.
pub fn use_at(line: &str, start: usize, end: usize) -> Option<Switch> {
    let start = start - sigil_before(line, start);
    if !prose::stands_alone(line, start, end) {
        return None;
    }
    let is_break = |found: char| ".,:;!?。，？！".contains(found);
    let nearby = (start.saturating_sub(REACH_BYTES)..=start).find_map(|from| line.get(from..start)).unwrap_or_default();
    let clause = nearby.rsplit(is_break).next().unwrap_or_default().replace('’', "'");
    let before: Vec<&str> = clause.split_whitespace().rev().take(REACH_WORDS).collect();
    let following: String = line[end..].chars().take(REACH_BYTES).collect();
    let mut after = following.split(is_break).next().unwrap_or_default().split_whitespace().peekable();
    let names_the_mode = after.next_if_eq(&"mode").is_some();
    let next_word = after.next().unwrap_or_default();

    let governing = before.iter().find(|word| !BRIDGES.contains(word));
    let negated = governing.is_some_and(|word| NEGATIONS.contains(word) || word.ends_with("n't"))
        || NEGATIONS_UNSPACED.iter().any(|phrase| clause.trim_end().ends_with(phrase))
        || (next_word == "off" && after.next().is_none_or(|word| word != "by"));
    let ends_sentence = |found: char| ".!?。？！\n".contains(found);
    let sentence_rest = following.split_inclusive(ends_sentence).next().unwrap_or_default();
    let sentence = [nearby.rsplit(ends_sentence).next().unwrap_or_default(), " ", sentence_rest].concat();
    let is_question = sentence.ends_with(['?', '？']) && intent::is_question(&sentence);
    let introduced =
        before.first().is_some_and(|word| MENTION_BEFORE.contains(word) && !(names_the_mode && *word == "the"));
    if is_question || (MENTION_AFTER.contains(&next_word) && !negated) {
        None
    } else if negated {
        Some(Switch::Off)
    } else {
        (!introduced).then_some(Switch::On)
    }
}
