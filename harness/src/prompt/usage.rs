//! Tells asking for something by name from refusing it, and from merely mentioning it.

use super::prose;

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

/// How the name at `line[start..end]` is used. The line is in lower case, with its quotations removed.
pub fn use_at(line: &str, start: usize, end: usize) -> Option<Switch> {
    let sigil = ["$omo:", "$"].into_iter().find(|sigil| line[..start].ends_with(sigil)).map_or(0, str::len);
    let start = start - sigil;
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
    let is_question =
        following.chars().find(|found| ".!?。？！".contains(*found)).is_some_and(|mark| matches!(mark, '?' | '？'));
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
