//! Transcripts that the real Codex wrote, and very long ones made from them.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{User, read};

impl User {
    /// Of one finished turn at low effort, in a session that has no subagents. Call it before any other session.
    pub fn real_transcript(&self) -> PathBuf {
        self.codex(&["exec", "-c", "agents.enabled=false", "-c", "model_reasoning_effort=low", "hello"]).ok();
        let mut files = walkdir::WalkDir::new(self.codex_home.join("sessions")).into_iter().map(Result::unwrap);
        files.find(|file| file.path().extension().is_some_and(|it| it == "jsonl")).unwrap().into_path()
    }

    /// The real records at both ends, and between them a hole that takes no room on disk.
    pub fn ten_gigabyte_transcript(&self, real: &Path) -> PathBuf {
        let (path, text) = (self.scratch("long.jsonl"), read(real));
        let (_, turn) = text.split_once('\n').unwrap();
        let mut file = fs_err::File::create(&path).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.seek(SeekFrom::Start(10 << 30)).unwrap();
        file.write_all(format!("\n{turn}").as_bytes()).unwrap();
        path
    }
}
