//! Whether a word in a comment names something in the code, or is only English.

const PARAMETER_TAGS: [&str; 6] = ["@param", "\\param", ":param", ":type", "@tparam", "<param"];
/// These look like code wherever they stand, and outlive any one use.
const COMMON: [&str; 14] =
    ["true", "false", "null", "nil", "none", "undefined", "self", "this", "some", "ok", "err", "new", "mut", "async"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// Documented as one: `@param name`, or `name:` at the start of a line.
    Parameter,
    /// Spelt or quoted as code.
    Identifier,
    /// The comment's first word, which in Go is the name of what it documents.
    Opening,
    Number,
}

/// Identifiers and numbers with their offsets. A decimal number is one word.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(is_word_part)?;
        let end_from = |from: usize| text[from..].find(|it| !is_word_part(it)).map_or(text.len(), |end| from + end);
        at = end_from(start);
        while is_number(&text[start..]) && text[at..].strip_prefix('.').is_some_and(is_number) {
            at = end_from(at + 1);
        }
        Some((start, &text[start..at]))
    })
}

pub fn is_word_part(found: char) -> bool {
    found.is_alphanumeric() || found == '_'
}

pub fn is_number(word: &str) -> bool {
    word.starts_with(|found: char| found.is_ascii_digit())
}

/// A number without its unit or type: `30s` and `30u64` both say 30.
pub fn bare(word: &str) -> &str {
    let has_unit = is_number(word) && !word.starts_with("0x");
    if has_unit { word.split(char::is_alphabetic).next().unwrap_or(word) } else { word }
}

/// `lead` and `rest` are the comment's line before and after the word.
pub fn of(lead: &str, word: &str, rest: &str) -> Option<Mention> {
    if is_tagged_parameter(lead, rest) {
        return Some(Mention::Parameter);
    }
    let token = lead.rsplit(char::is_whitespace).next().unwrap_or_default().trim_start_matches(['/', '#']);
    let is_the_languages = word.starts_with("__") && word.ends_with("__");
    if token.contains('/') || is_the_languages || COMMON.iter().any(|common| common.eq_ignore_ascii_case(word)) {
        return None;
    }
    if is_number(word) {
        let stands_alone = !token.ends_with(['-', '#', '.', ':']) && !rest.starts_with([')', '/']);
        return (stands_alone && !matches!(bare(word), "0" | "1" | "2")).then_some(Mention::Number);
    }
    let opens = !lead.contains(is_word_part);
    let heads_entry = opens && [":", " :", " (", " --", "` -", "`:"].iter().any(|mark| rest.starts_with(mark));
    if heads_entry && !rest.starts_with("::") {
        return Some(Mention::Parameter);
    }
    // Examples bring their own names, a member belongs to something else, and one letter is usually mathematics.
    let is_example = lead.contains(">>>") || [lead, rest].iter().any(|side| side.contains(" = "));
    let is_foreign = lead.ends_with('.') && !lead.ends_with("self.") && !lead.ends_with("this.");
    // As in `true, // isEnabled`, where the name is the callee's.
    let is_label = opens && !rest.contains(is_word_part) && (lead.starts_with("//") || lead.starts_with("/* "));
    if is_example || is_foreign || is_label || word.len() == 1 {
        return None;
    }
    let has_hump = word.chars().zip(word.chars().skip(1)).any(|(one, next)| one.is_lowercase() && next.is_uppercase());
    let is_quoted = lead.ends_with('`') || (rest.starts_with('`') && token.contains('`')) || lead.ends_with('$');
    if has_hump || (word.contains('_') && word.len() > 2) || is_quoted || rest.starts_with("()") {
        return Some(Mention::Identifier);
    }
    (opens && lead.starts_with("//")).then_some(Mention::Opening)
}

/// Between the tag and the name stands at most a type.
fn is_tagged_parameter(lead: &str, rest: &str) -> bool {
    let Some((tag, between)) = PARAMETER_TAGS.iter().find_map(|tag| Some((*tag, lead.split_once(tag)?.1))) else {
        return false;
    };
    match tag {
        ":param" | ":type" => !between.contains(':') && rest.starts_with(':'),
        "<param" => between.ends_with("name=\""),
        _ if lead.ends_with('$') => between.matches('$').count() == 1,
        _ => {
            let after_type = between.rsplit(['}', ']']).next().unwrap_or_default();
            !after_type.contains(is_word_part) && !after_type.contains('{') && !rest.starts_with('.')
        }
    }
}
