//! What a search found.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Role;
use crate::text;

#[derive(Debug, Serialize)]
pub struct Found {
    /// Newest first.
    pub hits: Vec<Hit>,
    /// Whether the limit left some out.
    pub more: bool,
    /// What was not searched.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub time: Timestamp,
    pub role: Role,
    pub text: String,
    pub session: String,
    pub project: String,
    pub file: String,
}

impl fmt::Display for Found {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (zone, mut previous) = (TimeZone::system(), None);
        for hit in &self.hits {
            if previous.replace(&hit.session) != Some(&hit.session) {
                writeln!(formatter, "{}  {}", text::line(&hit.session, 100), text::line(&hit.project, 300))?;
            }
            let (time, said) = (zone.to_datetime(hit.time).strftime("%F %R"), text::line(&hit.text, usize::MAX));
            writeln!(formatter, "  {time}  {:<9}  {said}", hit.role)?;
        }
        match (self.hits.is_empty(), self.more) {
            (true, _) => writeln!(formatter, "No match."),
            (_, true) => writeln!(formatter, "There are older matches; raise the limit or narrow the search."),
            _ => Ok(()),
        }
    }
}
