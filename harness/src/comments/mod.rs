//! Comments that an edit made stale, and new ones that say nothing. The text alone names the suspects, and a parser
//! runs only to confirm them, so most edits are never parsed.

mod change;
mod fresh;
mod grammar;
mod mention;
mod nodes;
mod report;
mod revision;
mod stale;
mod syntax;
#[cfg(test)]
mod tests;
mod wording;

use std::path::Path;
use std::time::Instant;

use omo_host::saved::as_unix_text;
use serde::Serialize;

pub use report::{Report, advice};

use change::Change;
use grammar::Grammar;
use syntax::Syntax;

const MAX_PARSED_BYTES: usize = 512 << 10;
const GENERATED_MARKS: [&str; 4] = ["@generated", "do not edit", "auto-generated", "automatically generated"];

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Flag {
    /// In the text after the edit, from 1.
    pub line: usize,
    #[serde(flatten)]
    pub kind: Kind,
    pub comment: String,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Stale { name: String },
    Narrates,
    Restates,
}

/// Why a file's suspects were neither confirmed nor cleared.
#[derive(Debug, PartialEq, Eq, strum::Display)]
pub enum Unchecked {
    #[strum(to_string = "it is larger than the limit of 512 KB")]
    TooLarge,
    #[strum(to_string = "parsing it took too long")]
    TooSlow,
}

/// By line. A file in a language with no grammar has no flags.
pub fn check(path: &Path, before: &str, after: &str, deadline: Instant) -> Result<Vec<Flag>, Unchecked> {
    let Some(grammar) = Grammar::of(path) else { return Ok(Vec::new()) };
    let (before, after) = (as_unix_text(before), as_unix_text(after));
    let change = Change::between(&before, &after, grammar.markers);
    let (fresh, stale) = (fresh::suspects(&change), stale::suspects(&change));
    if (fresh.is_empty() && stale.is_empty()) || is_generated(&after) {
        return Ok(Vec::new());
    }
    let in_time = || Instant::now() < deadline;
    let new = Syntax::parse(&grammar, &after, deadline)?;
    let fresh = fresh.into_iter().take_while(|_| in_time());
    let mut flags: Vec<_> = fresh.filter_map(|suspect| fresh::confirm(suspect, &before, &new)).collect();
    if !stale.is_empty() {
        let old = Syntax::parse(&grammar, &before, deadline)?;
        flags.extend(stale::confirm(stale.into_iter().take_while(|_| in_time()), &old, &new));
    }
    flags.sort_by_key(|flag| flag.line);
    if in_time() { Ok(flags) } else { Err(Unchecked::TooSlow) }
}

fn is_generated(text: &str) -> bool {
    text.lines().take(10).map(str::to_lowercase).any(|line| GENERATED_MARKS.iter().any(|mark| line.contains(mark)))
}
