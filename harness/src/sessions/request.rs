//! A search as it is asked for, and as it is run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::Pattern;
use super::transcripts::Header;
use crate::text;
use crate::workspace::project_root;

const MAX_CHARS: usize = 1000;
const MAX_HITS: usize = 1000;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Literal text, not a pattern.
    pub query: String,
    /// 7d, 24h or a date.
    pub since: Option<String>,
    /// current (the default), all, or a part of a folder's path.
    pub project: Option<String>,
    /// A part of a session's id.
    pub session: Option<String>,
    /// Default 10.
    pub limit: Option<usize>,
    /// Characters on each side of a match. Default 80.
    pub context: Option<usize>,
    #[serde(default)]
    pub case_sensitive: bool,
}

pub(super) struct Query {
    pub pattern: Pattern,
    pub since: Option<Timestamp>,
    pub limit: usize,
    pub context: usize,
    project: Project,
    session: String,
}

enum Project {
    All,
    Under(PathBuf),
    Containing(String),
}

impl Request {
    pub(super) fn checked(&self, cwd: &Path, now: &ZonedDateTime) -> Result<Query> {
        let (limit, context) = (self.limit.unwrap_or(10), self.context.unwrap_or(80));
        ensure!(!self.query.trim().is_empty(), "the text to find is empty; give a word or a phrase");
        ensure!(
            self.query.chars().count() <= MAX_CHARS,
            "the text to find is over {MAX_CHARS} characters; give a part of it"
        );
        ensure!((1..=MAX_HITS).contains(&limit), "the limit is from 1 to {MAX_HITS}, not {limit}");
        ensure!(context <= MAX_CHARS, "the context is at most {MAX_CHARS} characters, not {context}");
        let project = self.project.as_deref().unwrap_or("current").trim();
        Ok(Query {
            pattern: Pattern::new(&self.query, self.case_sensitive)?,
            since: self.since.as_deref().map(|since| moment(since, now)).transpose()?,
            limit,
            context,
            project: match project.to_lowercase().as_str() {
                "all" => Project::All,
                "current" | "." => Project::Under(project_root(cwd).to_owned()),
                fragment => Project::Containing(fragment.trim_end_matches(['/', '\\']).to_owned()),
            },
            session: self.session.as_deref().unwrap_or_default().trim().to_lowercase(),
        })
    }
}

impl Query {
    pub fn covers(&self, header: &Header) -> bool {
        let folder = Path::new(&header.project);
        [&header.session, &header.thread].iter().any(|id| id.to_lowercase().contains(&self.session))
            && match &self.project {
                Project::All => true,
                Project::Under(root) => {
                    folder.starts_with(root) || dunce::canonicalize(folder).is_ok_and(|real| real.starts_with(root))
                }
                Project::Containing(fragment) => header.project.to_lowercase().contains(fragment),
            }
    }
}

/// A date or time with no zone is local.
fn moment(since: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let since = since.trim();
    let ago = || now.checked_sub(since.to_lowercase().parse::<Span>().ok()?.abs()).ok();
    let local = || since.parse::<DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok();
    since
        .parse()
        .ok()
        .or_else(|| ago().or_else(local).map(|it| it.timestamp()))
        .with_context(|| format!("`{}` is no age or date; write it like 7d, 24h or 2026-03-31", text::line(since, 60)))
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn ages_and_dates_are_read() {
        let now = "2026-03-10T12:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::fixed(offset(2)));
        for (since, expected) in [
            ("7d", "2026-03-03T12:00:00Z"),
            (" 24H", "2026-03-09T12:00:00Z"),
            ("30m", "2026-03-10T11:30:00Z"),
            ("2 weeks ago", "2026-02-24T12:00:00Z"),
            ("2026-03-01", "2026-02-28T22:00:00Z"),
            ("2026-03-01T10:00:00Z", "2026-03-01T10:00:00Z"),
        ] {
            assert_eq!(moment(since, &now).unwrap().to_string(), expected, "{since}");
        }
        assert!(["7", "soon", "2026-13-01", "99999999999d", ""].iter().all(|since| moment(since, &now).is_err()));
    }
}
