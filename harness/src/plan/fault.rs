//! What can be wrong with a plan.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// Counted from 1.
    pub line: usize,
    pub code: FaultCode,
    /// The cause, then the remedy.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FaultCode {
    NoTasks,
    TooLarge,
    DuplicateId,
    Cycle,
    UnknownDependency,
    BadValue,
    NoCheck,
    UncountedBox,
    NoCommand,
    UnclearCheck,
    Placeholder,
    Unclosed,
}

impl Fault {
    pub(super) fn new(line: usize, code: FaultCode, cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self { line, code, message: format!("{cause}; {remedy}") }
    }

    /// No run can be armed from a plan with such a fault.
    pub fn is_fatal(&self) -> bool {
        use FaultCode::*;
        matches!(self.code, NoTasks | TooLarge | DuplicateId | Cycle | UnknownDependency | BadValue)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.message)
    }
}

/// A user's text as part of a message: quoted, short and on one line.
pub fn quoted(text: &str) -> String {
    let mut characters = text.trim().chars().map(|found| if found.is_control() { ' ' } else { found });
    let start: String = characters.by_ref().take(60).collect();
    format!("\"{start}{}\"", if characters.next().is_some() { "..." } else { "" })
}

/// How many names one message lists.
pub const MOST_NAMES: usize = 12;
