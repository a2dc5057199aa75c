//! The values of `Tier`, `Timeout`, `Inputs` and `Blocked by`. An error is the remedy.

use globset::Glob;
use jiff::SignedDuration;

use super::Tier;
use super::fault::quoted;
use super::lines::{code_spans, folded};
use crate::pattern::{WORD, pattern};

const LONGEST_TIMEOUT: SignedDuration = SignedDuration::from_hours(3);

/// What a `Blocked by` line names.
pub enum Reference {
    /// From one id to another; a single task is both.
    Span(String, String),
    EveryTodo,
}

/// Folded, and without markup or notes in parentheses.
fn bare(value: &str) -> String {
    let value = folded(value);
    pattern!(r"\([^()]*\)|[*`\[\]\x22']").replace_all(&value, "").trim_matches([' ', '.', '_', '|', ',']).to_owned()
}

pub fn is_none(value: &str) -> bool {
    let none = pattern!(
        r"^[\s*_`(\[\]-]*(?:no|na|(?:none|nothing|n[/-]a|not (?:applicable|needed|required))(?: needed| required)?",
        r"[*_`]*(?: ?\(.*\)| ?[-,;:.]\D*)?)?[\s*_`)\].,;]*$",
    );
    none.is_match(&folded(value))
}

pub fn tier(value: &str) -> Result<Tier, String> {
    match bare(value).split(" - ").next().unwrap_or_default() {
        "docs" | "v0" => Ok(Tier::Docs),
        "light" | "v1" => Ok(Tier::Light),
        "standard" | "v2" => Ok(Tier::Standard),
        "release" | "heavy" | "v3" => Ok(Tier::Release),
        _ => Err("write docs, light, standard or release".to_owned()),
    }
}

pub fn timeout_secs(value: &str) -> Result<u64, String> {
    let allowed = SignedDuration::from_secs(1)..=LONGEST_TIMEOUT;
    let time = bare(value).parse::<SignedDuration>().ok().filter(|time| allowed.contains(time));
    let time = time.ok_or("write a time from 1s to 3h with its unit, such as 90s, 10m or 1h")?;
    Ok(time.as_secs().unsigned_abs())
}

/// Prose must not pass for globs: they would match nothing, and a receipt would then outlive every edit.
pub fn inputs(value: &str) -> Result<Vec<String>, String> {
    let (mut globs, mut outside, mut from) = (Vec::new(), String::new(), 0);
    for (span, code) in code_spans(value) {
        globs.push(code);
        outside.extend([&value[from..span.start], ","]);
        from = span.end;
    }
    outside.push_str(&value[from..]);
    let outside = pattern!(r"(?:^|\s)\([^()]*\)(?:\s|$)|\sand\s|,\s*\.$").replace_all(&outside, ",");
    for entry in pattern!(r"(?:\{[^{}]*\}|[^,;，、])+").find_iter(&outside) {
        let words: Vec<_> = entry.as_str().split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        if words.len() > 1 && !words.iter().all(|word| word.contains(['/', '.', '*'])) {
            return Err("list globs with commas between them, and put one that holds a space in backticks".to_owned());
        }
        globs.extend(words.into_iter().map(str::to_owned));
    }
    globs.iter().map(|glob| checked_glob(glob)).collect()
}

fn checked_glob(glob: &str) -> Result<String, String> {
    if pattern!(r"^(?:[/~]|[A-Za-z]:|$)|(?:^|/)\.\.(?:/|$)|\\\*|\\", WORD).is_match(glob) {
        return Err(format!("write {} from the project's root, with forward slashes", quoted(glob)));
    }
    Glob::new(glob).map_err(|error| format!("mend {}: {}", quoted(glob), error.kind()))?;
    Ok(glob.strip_prefix("./").unwrap_or(glob).to_owned())
}

pub fn references(value: &str) -> Result<Vec<Reference>, String> {
    const ID: &str = r"(?:(?:task|todo|step)s? ?)?#?([a-z]*\d+(?:\.\d+)*[a-z]?)\b";
    let value = bare(value);
    let value = pattern!(r"\bblocks ?:.*|\|.*").replace(&value, "");
    if is_none(&value) {
        return Ok(Vec::new());
    }
    if pattern!("^(?:all|every|everything)(?: (?:other|previous|the|above|todos?|tasks?))*$").is_match(&value) {
        return Ok(vec![Reference::EveryTodo]);
    }
    let span = pattern!(ID, r"(?: ?(?:-|~|\.{2,3}|…|to|through) ?", ID, ")?");
    if !pattern!(r"^(?:[\s,;&+/.]|and)*$").is_match(&span.replace_all(&value, " ")) {
        return Err("list task ids, as in Blocked by: 1, 3-5, or write none".to_owned());
    }
    let spans = span.captures_iter(&value).map(|found| {
        let last = found.get(2).map_or(&found[1], |last| last.as_str());
        Reference::Span(found[1].to_uppercase(), last.to_uppercase())
    });
    Ok(spans.collect())
}
