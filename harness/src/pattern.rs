//! Regular expressions that are fixed in the source.

/// Stands for `\w` where any character outside ASCII may count as a letter.
pub const WORD: &str = "[[:word:][:^ascii:]]";

/// A pattern that is compiled once, when first used.
///
/// Every command pays for that, and one `\w`, `\W` or `\p{L}` costs as much as five small patterns. On a usual path,
/// test for letters in code, use [`WORD`], or first see that the text could match at all.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&[$($part),+].concat()).expect("the pattern is fixed"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
