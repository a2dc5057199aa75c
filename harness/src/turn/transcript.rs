//! Facts from the two ends of a thread's transcript, which is never read whole.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

const KB: u64 = 1024;

/// The event that ends a task holds the whole last message.
const EVENT_WINDOW: u64 = 128 * KB;

pub fn has_ended(transcript: &Path) -> bool {
    let tail = tail(transcript, EVENT_WINDOW).unwrap_or_default();
    last_event(&tail, "task_complete").max(last_event(&tail, "turn_aborted")) > last_event(&tail, "task_started")
}

pub fn starts_a_task(transcript: &Path, after: u64) -> bool {
    window(transcript, after, EVENT_WINDOW).is_ok_and(|text| last_event(&text, "task_started").is_some())
}

fn last_event(text: &str, event: &str) -> Option<usize> {
    text.rfind(&format!("\"type\":\"{event}\""))
}

pub fn provider(transcript: &Path) -> Option<String> {
    let first = BufReader::new(fs_err::File::open(transcript).ok()?.take(256 * KB)).lines().next()?.ok()?;
    text(&payload(&first, "session_meta")?["model_provider"])
}

/// The effort that the latest turn set, if it set one. `None` when that turn began too far back to tell.
pub fn effort(transcript: &Path) -> Option<Option<String>> {
    Some(text(&latest_turn(transcript)?["effort"]))
}

/// False when the transcript does not tell.
pub fn lacks_subagents(transcript: &Path) -> bool {
    latest_turn(transcript).is_some_and(|turn| turn["multi_agent_version"] == "disabled")
}

fn latest_turn(transcript: &Path) -> Option<Value> {
    let within = |bytes| tail(transcript, bytes).ok()?.lines().rev().find_map(|line| payload(line, "turn_context"));
    // It is usually near the end, and then a long transcript costs no more than a short one.
    [64 * KB, 512 * KB, 4096 * KB].into_iter().find_map(within)
}

fn payload(line: &str, kind: &str) -> Option<Value> {
    let mut record: Value = line.contains(kind).then(|| serde_json::from_str(line).ok())??;
    (record["type"] == kind).then(|| record["payload"].take())
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn tail(transcript: &Path, bytes: u64) -> io::Result<String> {
    window(transcript, transcript.metadata()?.len().saturating_sub(bytes), bytes)
}

fn window(transcript: &Path, offset: u64, length: u64) -> io::Result<String> {
    let mut file = fs_err::File::open(transcript)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
