//! Regular expressions that are fixed in the source.

/// A pattern that is compiled once, when first used.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&[$($part),+].concat()).expect("the pattern is fixed"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
