//! Text as editors save it.

pub const BOM: char = '\u{feff}';

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches(BOM)
}

/// With no BOM, and `\n` for each `\r\n`.
pub fn as_unix_text(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n")
}
