//! Reading parts of transcripts, from several threads, into one result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use omo_host::locked;

use super::newest::Newest;
use super::record::{self, Role};
use super::report::{Found, Hit};
use super::request::Query;
use super::transcripts::{Header, Part};
use crate::text;

const MAX_LINE: u64 = 4 << 20;
/// Decoding takes twice a line's size again, so lines above this are decoded one at a time.
const LARGE_LINE: usize = 256 << 10;
const BUFFER: usize = 128 << 10;
const MAX_WARNINGS: usize = 5;
/// How many characters on each side of a match tell it from another.
const KEY_CONTEXT: usize = 200;

pub struct Scan {
    query: Query,
    hits: Mutex<Newest<Hit>>,
    warnings: Mutex<Vec<String>>,
    large_line: Mutex<()>,
}

impl Scan {
    pub fn new(query: Query) -> Self {
        // One more than the limit shows that there are more.
        let hits = Mutex::new(Newest::new(query.limit + 1));
        Self { query, hits, warnings: Mutex::default(), large_line: Mutex::default() }
    }

    pub fn warn(&self, warning: String) {
        locked(&self.warnings).push(text::line(&warning, 600));
    }

    pub fn read(&self, part: &Part) {
        if let Err(error) = self.try_read(part) {
            self.warn(format!("{} was not searched to its end: {error}", part.transcript.path.display()));
        }
    }

    pub fn finish(self) -> Found {
        let mut hits = self.hits.into_inner().unwrap_or_else(PoisonError::into_inner).newest_first();
        let mut warnings = self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner);
        warnings.sort();
        warnings.dedup();
        if let left_out @ 1.. = warnings.len().saturating_sub(MAX_WARNINGS) {
            warnings.splice(MAX_WARNINGS.., [format!("and {left_out} more")]);
        }
        let more = hits.len() > self.query.limit;
        hits.truncate(self.query.limit);
        Found { hits, more, warnings }
    }

    fn floor(&self) -> Timestamp {
        locked(&self.hits).floor().max(self.query.since).unwrap_or(Timestamp::MIN)
    }

    fn try_read(&self, Part { transcript, bytes }: &Part) -> io::Result<()> {
        let floor = self.floor();
        if transcript.latest < floor {
            return Ok(());
        }
        let header = transcript.header()?;
        if !self.query.covers(&header) {
            return Ok(());
        }
        // The byte before the part says whether a line starts with it.
        let mut next = bytes.start.saturating_sub(1);
        let mut reader = BufReader::with_capacity(BUFFER, transcript.open(next)?);
        let mut line = Vec::new();
        let mut is_mid_line = bytes.start > 0;
        loop {
            if is_mid_line {
                next += reader.by_ref().take(bytes.end.saturating_sub(next)).skip_until(b'\n')? as u64;
            }
            let offset = next;
            line.clear();
            if offset >= bytes.end || reader.by_ref().take(record::HEAD).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            let wanted = record::role(&line)
                .map(|role| (role, record::time(&line).unwrap_or(transcript.latest)))
                .filter(|(_, time)| *time >= floor);
            if wanted.is_some() && !line.ends_with(b"\n") {
                reader.by_ref().take(MAX_LINE - record::HEAD).read_until(b'\n', &mut line)?;
            }
            next += line.len() as u64;
            is_mid_line = !line.ends_with(b"\n");

            let Some((role, time)) = wanted else { continue };
            if is_mid_line && line.len() as u64 == MAX_LINE {
                let (size, file) = (MAX_LINE >> 20, transcript.path.display());
                self.warn(format!("passed over a line of more than {size} MB, at byte {offset} of {file}"));
            } else if self.query.pattern.may_be_in(&line)
                && let Some((key, text)) = self.look_in(&line, role, &header)
            {
                let (session, project) = (header.session.clone(), header.project.clone());
                let hit = Hit { time, role, text, session, project, file: transcript.path.display().to_string() };
                locked(&self.hits).offer(time, offset, key, hit);
            }
        }
    }

    /// A key that the copies of one message share, and the excerpt.
    fn look_in(&self, line: &[u8], role: Role, header: &Header) -> Option<(u64, String)> {
        let _alone = (line.len() > LARGE_LINE).then(|| locked(&self.large_line));
        record::find_text(line, role, &|text| {
            let found = self.query.pattern.find(text)?;
            let mut key = DefaultHasher::new();
            (&header.session, role, own_words(text, &found)).hash(&mut key);
            Some((key.finish(), excerpt(text, &found, self.query.context)))
        })
    }
}

/// The line of a match, less its indent and a diff's marks. Copies differ in those, and in the lines around.
fn own_words<'a>(text: &'a str, found: &Range<usize>) -> &'a str {
    let near = widened(text, found, KEY_CONTEXT);
    let start = text[near.start..found.start].rfind('\n').map_or(near.start, |at| near.start + at);
    let end = text[found.end..near.end].find('\n').map_or(near.end, |at| found.end + at);
    text[start..end].trim().trim_start_matches(['+', '-', ' ', '\t'])
}

fn excerpt(text: &str, found: &Range<usize>, context: usize) -> String {
    let shown = widened(text, found, context);
    let mark = |cut: &str| if cut.trim().is_empty() { "" } else { "…" };
    [mark(&text[..shown.start]), &text[shown.clone()], mark(&text[shown.end..])].concat()
}

fn widened(text: &str, found: &Range<usize>, characters: usize) -> Range<usize> {
    let before: usize = text[..found.start].chars().rev().take(characters).map(char::len_utf8).sum();
    let after: usize = text[found.end..].chars().take(characters).map(char::len_utf8).sum();
    found.start - before..found.end + after
}
