//! What someone says of a criterion. It travels as the message of a `Noted` event.

use std::fmt;

use crate::run::{Event, EventKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub criterion: String,
    pub status: NoteStatus,
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum NoteStatus {
    Pass,
    Fail,
    Blocked,
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "criterion {} noted as {}: {}", self.criterion, self.status, self.evidence)
    }
}

impl Note {
    pub(super) fn of(event: &Event) -> Option<Self> {
        let message = event.message.strip_prefix("criterion ").filter(|_| event.kind == EventKind::Noted)?;
        let (criterion, rest) = message.split_once(" noted as ")?;
        let (status, evidence) = rest.split_once(": ")?;
        Some(Self { criterion: criterion.to_owned(), status: status.parse().ok()?, evidence: evidence.to_owned() })
    }
}
