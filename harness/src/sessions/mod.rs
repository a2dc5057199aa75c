//! Searching Codex's transcripts, in memory that does not grow with them.

mod newest;
mod pattern;
mod record;
mod report;
mod request;
mod scan;
mod strings;
mod transcripts;

use std::num::NonZero;
use std::sync::Mutex;
use std::{iter, thread};

use anyhow::{Result, ensure};
use jiff::{Timestamp, ZonedDateTime};

pub use record::Role;
pub use report::{Found, Hit};
pub use request::Request;

use crate::engine::Caller;
use scan::Scan;

/// Each may hold a line of the largest size.
const MAX_THREADS: usize = 6;

pub fn search(caller: &Caller, request: &Request) -> Result<Found> {
    let query = request.checked(caller.cwd, &ZonedDateTime::now())?;
    let since = query.since.unwrap_or(Timestamp::MIN);
    let scan = Scan::new(query);
    let transcripts = transcripts::list(caller, since, &mut |problem| scan.warn(problem));

    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    // Parts are handed out newest first, so the hits of the first few rule out most of the others.
    let parts = Mutex::new(transcripts.iter().flat_map(|transcript| transcript.parts()));
    let next_parts = || iter::from_fn(|| parts.lock().ok()?.next());
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|| next_parts().for_each(|part| scan.read(&part)));
        }
        next_parts().take_while(|_| !(caller.cancelled)()).for_each(|part| scan.read(&part));
        // After a cancellation, this leaves the other threads nothing.
        next_parts().for_each(drop);
    });
    ensure!(!(caller.cancelled)(), "the search was cancelled");
    Ok(scan.finish())
}
