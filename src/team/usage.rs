//! A worker's tokens so far. `codex exec` tells them only at a good end, so they are read from its transcript.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use omo_host::{Layout, files};
use serde_json::Value;

use super::events::{self, Events};

const EVERY: Duration = Duration::from_millis(500);

pub struct Usage {
    sessions: PathBuf,
    transcript: Option<BufReader<File>>,
    line: Vec<u8>,
    told: u64,
    looked: Instant,
}

impl Usage {
    pub fn new(layout: &Layout) -> Self {
        let sessions = layout.codex_home().join("sessions");
        Self { sessions, transcript: None, line: Vec::new(), told: 0, looked: Instant::now() }
    }

    pub fn now_and_then(&mut self, events: &Events) -> Option<u64> {
        if self.looked.elapsed() < EVERY { None } else { self.new_tokens(events) }
    }

    /// Those used since the last answer.
    pub fn new_tokens(&mut self, events: &Events) -> Option<u64> {
        self.looked = Instant::now();
        let total = events.tokens.or_else(|| self.read_on(events.thread.as_ref()?))?;
        let new = total.checked_sub(self.told).filter(|new| *new > 0)?;
        self.told = total;
        Some(new)
    }

    fn read_on(&mut self, thread: &str) -> Option<u64> {
        if self.transcript.is_none() {
            self.transcript = Some(BufReader::new(File::open(self.find(thread)?).ok()?));
        }
        let (transcript, mut total) = (self.transcript.as_mut()?, None);
        // The last line may be half written. An overlong one comes in pieces, none of which parses.
        while transcript.take(events::MAX_LINE as u64).read_until(b'\n', &mut self.line).is_ok()
            && (self.line.ends_with(b"\n") || self.line.len() >= events::MAX_LINE)
        {
            let entry: Value = serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default();
            total = entry.pointer("/payload/info/total_token_usage").map(events::tokens).or(total);
        }
        total
    }

    /// In `<year>/<month>/<day>`, for one of the last two days.
    fn find(&self, thread: &str) -> Option<PathBuf> {
        let newest = |folder: PathBuf| files::children(&folder).into_iter().rev();
        let days = newest(self.sessions.clone()).flat_map(newest).flat_map(newest).take(2);
        days.flat_map(newest).find(|file| file.to_string_lossy().ends_with(&format!("{thread}.jsonl")))
    }
}
