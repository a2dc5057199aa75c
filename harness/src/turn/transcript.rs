//! Facts from the two ends of a thread's transcript, which is never read whole.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

const KB: u64 = 1024;

pub fn has_ended(transcript: &Path) -> io::Result<bool> {
    let tail = tail(transcript, 32 * KB)?;
    let last = |event: &str| tail.rfind(&format!("\"type\":\"{event}\""));
    Ok(last("task_complete").max(last("turn_aborted")) > last("task_started"))
}

pub fn provider(transcript: &Path) -> Option<String> {
    let first = BufReader::new(fs_err::File::open(transcript).ok()?.take(256 * KB)).lines().next()?.ok()?;
    text(&payload(&first, "session_meta")?["model_provider"])
}

/// The effort that the latest turn set, if it set one. `None` when that turn began too far back to tell.
pub fn effort(transcript: &Path) -> Option<Option<String>> {
    let tail = tail(transcript, 4096 * KB).ok()?;
    Some(text(&tail.lines().rev().find_map(|line| payload(line, "turn_context"))?["effort"]))
}

fn payload(line: &str, kind: &str) -> Option<Value> {
    let mut record: Value = line.contains(kind).then(|| serde_json::from_str(line).ok())??;
    (record["type"] == kind).then(|| record["payload"].take())
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn tail(transcript: &Path, bytes: u64) -> io::Result<String> {
    let mut file = fs_err::File::open(transcript)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.take(bytes).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail).into_owned())
}
