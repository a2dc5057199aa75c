//! The project's decisions: an append-only ledger, replayed in full on every use.

mod event;
mod recall;
mod request;
mod state;

use anyhow::{Result, anyhow, ensure};
use serde::de::IgnoredAny;

pub use recall::{Filter, Recalled};
pub use request::{NewDecision, Outcome, Request, Target};

use crate::engine::Caller;
use crate::notes::Place;
use event::Event;
use request::Draft;
use state::State;

const MAX_MEGABYTES: u64 = 16;

pub fn recall(caller: Caller, filter: &Filter) -> Result<Recalled> {
    let place = place(caller)?;
    let bytes = place.read(place.home, MAX_MEGABYTES)?.unwrap_or_default();
    let (state, torn) = replay(place.home, &bytes)?;
    let mut recalled = recall::recall(place.home, &state, filter, jiff::ZonedDateTime::now().date())?;
    recalled.warnings.extend(torn.map(|at| {
        format!("{} is cut short and does not count; the next change sets it aside", at.in_file(place.home))
    }));
    Ok(recalled)
}

pub fn change(caller: Caller, request: Request) -> Result<Outcome> {
    let place = place(caller)?;
    let (path, _lock) = (place.home, place.lock()?);
    let bytes = place.read(path, MAX_MEGABYTES)?.unwrap_or_default();
    let (state, torn) = replay(path, &bytes)?;
    let mut draft = Draft { state, events: Vec::new() };
    let mut outcome = draft.carry_out(request, &place.root().file_name().unwrap_or_default().to_string_lossy())?;
    if !outcome.changed {
        return Ok(outcome);
    }

    let (whole, fragment) = bytes.split_at(torn.map_or(bytes.len(), |at| at.offset));
    let mut lines = String::from(if whole.is_empty() || whole.ends_with(b"\n") { "" } else { "\n" });
    for event in &draft.events {
        lines += &event.to_line(caller.actor)?;
    }
    let has_room = (whole.len() + lines.len()) as u64 <= MAX_MEGABYTES << 20;
    ensure!(has_room, "{path} is at its limit of {MAX_MEGABYTES} MB; rename it to start a new ledger");
    if let Some(at) = torn {
        let aside = format!("{path}.torn");
        place.append(&aside, &[fragment, b"\n"].concat())?;
        place.write(path, whole)?;
        outcome.warnings.push(format!("{} was cut short, and is now in {aside}", at.in_file(path)));
    }
    place.append(path, lines.as_bytes())?;
    Ok(outcome)
}

fn place(caller: Caller) -> Result<Place> {
    Place::find(caller, ".omo/decisions/ledger.jsonl", ".lazybuddy/decisions/ledger.jsonl")
}

#[derive(Clone, Copy)]
struct Position {
    line: usize,
    offset: usize,
}

impl Position {
    fn in_file(self, path: &str) -> String {
        format!("line {} of {path} (byte {})", self.line, self.offset)
    }
}

/// Also returns where an unfinished last line starts. Its writer was killed, so nobody was told that it was recorded.
fn replay(path: &str, bytes: &[u8]) -> Result<(State, Option<Position>)> {
    let (mut state, mut at) = (State::default(), Position { line: 1, offset: 0 });
    for whole in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let line = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole).trim_ascii();
        let is_unended = !matches!(whole.last(), Some(b'\n' | b'\r')) && line.starts_with(b"{");
        if is_unended && serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof()) {
            return Ok((state, Some(at)));
        }
        if !line.is_empty() {
            let fault = |cause| anyhow!("{}: {cause}. The ledger opens again once that is mended", at.in_file(path));
            Event::parse(line).and_then(|event| state.apply(event)).map_err(fault)?;
        }
        at.offset += whole.len();
        at.line += usize::from(!(whole.ends_with(b"\r") && bytes.get(at.offset) == Some(&b'\n')));
    }
    Ok((state, None))
}
