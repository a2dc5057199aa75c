//! The text to find: exactly in decoded text, and roughly in JSON, so that most lines are never decoded.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::Result;
use regex::{Regex, RegexBuilder, bytes};

pub struct Pattern {
    decoded: Regex,
    /// The longest stretches of the text that JSON writes as they are, however often it is encoded.
    stretches: Vec<bytes::Regex>,
    /// A `\u` escape beyond ASCII, if the text has a character that one could stand for.
    escape: Option<bytes::Regex>,
}

impl Pattern {
    pub fn new(text: &str, case_sensitive: bool) -> Result<Self> {
        let lines: Vec<_> = text.replace("\r\n", "\n").split('\n').map(regex::escape).collect();
        let mut stretches: Vec<_> = text.split(|it: char| it.is_control() || "\"\\".contains(it)).collect();
        stretches.sort_by_key(|stretch| Reverse(stretch.len()));
        let raw =
            |text: &&str| bytes::RegexBuilder::new(&regex::escape(text)).case_insensitive(!case_sensitive).build();
        Ok(Self {
            decoded: RegexBuilder::new(&lines.join(r"\r?\n")).case_insensitive(!case_sensitive).build()?,
            stretches: stretches.iter().take(3).map(raw).collect::<Result<_, _>>()?,
            escape: (!text.is_ascii())
                .then(|| bytes::Regex::new(r"\\u(?:00[89a-fA-F]|0[1-9a-fA-F]|[1-9a-fA-F])"))
                .transpose()?,
        })
    }

    pub fn may_be_in(&self, json: &[u8]) -> bool {
        self.stretches.iter().all(|stretch| stretch.find_iter(json).any(|found| !ends_a_key(&json[found.end()..])))
            || self.escape.as_ref().is_some_and(|escape| escape.is_match(json))
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.decoded.find(text).map(|found| found.range())
    }
}

/// Within a value, the quote would be escaped.
fn ends_a_key(rest: &[u8]) -> bool {
    let name = rest.iter().take(64).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    rest[name..].starts_with(b"\":")
}
