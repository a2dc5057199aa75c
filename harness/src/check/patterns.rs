//! Building the patterns that output is matched against.

use regex::Regex;

/// Classes are ASCII, which keeps matching fast on any text.
pub fn any_of(patterns: &[&str]) -> Regex {
    let either = patterns.iter().map(|pattern| format!("(?:{pattern})")).collect::<Vec<_>>().join("|");
    let ascii = either.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]");
    Regex::new(&ascii).expect("the patterns are fixed")
}
