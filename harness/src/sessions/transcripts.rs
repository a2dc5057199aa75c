//! Codex's transcripts on disk, and the parts in which they are read.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use ruzstd::decoding::StreamingDecoder;
use walkdir::{DirEntry, WalkDir};

use crate::engine::Caller;

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
const PART: u64 = 4 << 20;
/// The fields that omo needs come before the instructions in the first record.
const HEADER: u64 = 8 << 10;
/// Some file systems round a file's time down.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(2);

pub struct Transcript {
    pub path: PathBuf,
    /// No record is newer.
    pub latest: Timestamp,
    size: u64,
}

/// The lines that start within a range of bytes.
pub struct Part<'a> {
    pub transcript: &'a Transcript,
    pub bytes: Range<u64>,
}

pub struct Header {
    /// A subagent has its parent's.
    pub session: String,
    pub thread: String,
    pub project: String,
}

/// Those that the caller may read, newest first.
pub fn list(caller: &Caller, since: Timestamp, warn: &mut dyn FnMut(String)) -> Vec<Transcript> {
    let mut found = Vec::new();
    for folder in FOLDERS.map(|name| caller.layout.codex_home().join(name)).into_iter().filter(|folder| folder.exists())
    {
        let mut denied = false;
        let entries = WalkDir::new(&folder).into_iter().filter_entry(|entry| {
            let may = caller.shell.can_read(entry.path());
            denied |= !may;
            may
        });
        for entry in entries {
            match entry.and_then(Transcript::of) {
                Ok(transcript) => found.extend(transcript.filter(|it| it.latest >= since)),
                Err(error) => warn(error.to_string()),
            }
        }
        if denied {
            warn(format!("the sandbox denies reading some or all of {}, which was left out", folder.display()));
        }
    }
    found.sort_by(|one, other| (Reverse(one.latest), &other.path).cmp(&(Reverse(other.latest), &one.path)));
    found
}

impl Transcript {
    fn of(entry: DirEntry) -> walkdir::Result<Option<Self>> {
        let name = entry.file_name().to_string_lossy();
        if !entry.file_type().is_file() || !name.trim_end_matches(".zst").ends_with(".jsonl") {
            return Ok(None);
        }
        let file = entry.metadata()?;
        let modified = file.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
        let latest = modified.and_then(|time| time.checked_add(CLOCK_SLACK).ok()).unwrap_or(Timestamp::MAX);
        Ok(Some(Self { path: entry.into_path(), latest, size: file.len() }))
    }

    fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
    }

    /// Last first. A compressed file can be read only from its start, so it is one part.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> + Send {
        let length = if self.is_compressed() { u64::MAX } else { PART };
        let starts = (0..self.size.div_ceil(length)).rev().map(move |index| index * length);
        starts.map(move |start| Part { transcript: self, bytes: start..start + length })
    }

    pub fn open(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        let mut file = File::open(&self.path)?;
        if self.is_compressed() {
            return Ok(Box::new(StreamingDecoder::new(io::BufReader::new(file)).map_err(io::Error::other)?));
        }
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }

    pub fn header(&self) -> io::Result<Header> {
        let mut start = Vec::with_capacity(HEADER as usize);
        self.open(0)?.take(HEADER).read_to_end(&mut start)?;
        let line = &start[..memchr::memchr(b'\n', &start).unwrap_or(start.len())];
        let field = |key: &str| {
            let value = &line[memmem::find(line, key.as_bytes())? + key.len()..];
            serde_json::Deserializer::from_slice(value).into_iter::<String>().next()?.ok()
        };
        let thread =
            field(r#""id":"#).unwrap_or_else(|| self.path.file_prefix().unwrap_or_default().display().to_string());
        Ok(Header {
            session: field(r#""session_id":"#).unwrap_or_else(|| thread.clone()),
            thread,
            project: field(r#""cwd":"#).unwrap_or_default(),
        })
    }
}
