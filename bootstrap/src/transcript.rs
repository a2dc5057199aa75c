//! The bootstrap's log: one plain line per step or fault.

use std::io::Write;
use std::path::PathBuf;

use omo_host::{Layout, files};

use crate::fault::{Component, Fault};

const FILE: &str = if cfg!(windows) { "ps-bootstrap.log" } else { "bootstrap.log" };
const MAX_BYTES: u64 = 1 << 20;

pub struct Transcript(PathBuf);

impl Transcript {
    pub fn of(layout: &Layout) -> Self {
        Self(layout.bootstrap().join(FILE))
    }

    pub fn path(&self) -> &std::path::Path {
        &self.0
    }

    /// Sets a full log aside, so that there are never more than two.
    pub fn rotate(&self) {
        if fs_err::metadata(&self.0).is_ok_and(|file| file.len() > MAX_BYTES) {
            let _ = fs_err::rename(&self.0, self.0.with_extension("log.1"));
        }
    }

    /// A log that cannot be written stops no step; the report carries the same facts.
    pub fn line(&self, text: &str) {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
        let line = format!("{now} {}\n", text.replace(char::is_control, " "));
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&self.0);
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    pub fn degraded(&self, component: Component, fault: &Fault, hint: &str) {
        let detail = serde_json::Value::from(fault.detail.as_str());
        self.line(&format!("degraded component={component} reason={} detail={detail} hint={hint}", fault.reason));
    }

    /// The faults of the newest pass or build.
    pub fn last_faults(&self) -> Vec<String> {
        let bytes = files::read(&self.0, files::STATE_MEGABYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let messages = text.lines().rev().filter_map(|line| Some((line, line.split_once(' ')?.1)));
        let mut faults: Vec<_> = messages
            .take_while(|(_, message)| !message.starts_with("started ") && !message.starts_with("building "))
            .filter(|(_, message)| message.starts_with("degraded "))
            .map(|(line, _)| line.to_owned())
            .take(8)
            .collect();
        faults.reverse();
        faults
    }
}
