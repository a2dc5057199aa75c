//! Checking edited files in the background, and keeping what is found until a hook can deliver it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use omo_host::locked;

use super::catalog::{self, Choice, Launch};
use super::documents::{Reread, Source};
use super::introduced::{self, Problem};
use super::server::{Patience, REQUEST_LIMIT, START_LIMIT, Server, Ticket};
use super::{client, pool};
use crate::engine::Caller;
use crate::language;
use crate::source::Edit;

/// The most that one patch waits, for all its servers together.
const WAIT: Duration = Duration::from_secs(1);
const MAX_UNDELIVERED: usize = 200;

static UNDELIVERED: Mutex<Vec<Check>> = Mutex::new(Vec::new());

pub struct Finding {
    pub path: PathBuf,
    pub outcome: Outcome,
}

#[derive(Clone)]
pub enum Outcome {
    /// Never empty: a clean file yields no finding.
    Errors {
        errors: Vec<Problem>,
        are_new: bool,
        is_outdated: bool,
    },
    Unchecked {
        cause: String,
    },
    Pending {
        server: String,
    },
}

type Verdict = OnceLock<Result<Vec<Problem>, String>>;

struct Check {
    thread: String,
    server: String,
    before: Option<Source>,
    after: Source,
    /// Dropping it calls the check off.
    verdict: Arc<Verdict>,
    user_was_told: bool,
}

/// A check, as its worker sees it.
struct Work {
    before: Option<Source>,
    after: Source,
    verdict: Weak<Verdict>,
}

/// Starts checks of a patch's files, and returns what is known after a short wait, of earlier patches too.
pub fn check(caller: &Caller, thread: &str, edits: &[Edit]) -> Vec<Finding> {
    let deadline = Instant::now() + WAIT;
    let mut findings = Vec::new();
    let mut batches: Vec<(Launch, Vec<Work>)> = Vec::new();
    for edit in edits {
        match enlist(caller, thread, edit) {
            Ok(None) => {}
            Ok(Some((launch, work))) => {
                match batches.iter_mut().find(|(it, _)| it.id == launch.id && it.root == launch.root) {
                    Some((_, batch)) => batch.push(work),
                    None => batches.push((launch, vec![work])),
                }
            }
            Err(cause) => findings.push(Finding { path: edit.path.clone(), outcome: Outcome::Unchecked { cause } }),
        }
    }
    let started: Vec<_> = batches.into_iter().filter_map(|(launch, batch)| start(caller, &launch, batch)).collect();
    for (server, finished) in started {
        if !server.state().is_slow && finished.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_err()
        {
            // The worker reports under this lock, so its own word on the server's speed is never overwritten.
            let mut state = server.state();
            state.is_slow |= finished.try_recv().is_err();
        }
    }
    findings.extend(collect(caller, thread));
    findings
}

/// For the model. What has finished is given once.
pub fn collect(caller: &Caller, thread: &str) -> Vec<Finding> {
    let mut checks = locked(&UNDELIVERED);
    let finished: Vec<_> = checks.extract_if(.., |it| it.thread == thread && it.verdict.get().is_some()).collect();
    let pending = checks.iter().filter(|it| it.thread == thread).map(Check::pending);
    finished.iter().filter_map(|it| it.finding(caller)).chain(pending).collect()
}

/// For the user, once. The model still gets it with its next hook.
pub fn preview(caller: &Caller, thread: &str) -> Vec<Finding> {
    let mut checks = locked(&UNDELIVERED);
    let untold = checks.iter_mut().filter(|it| it.thread == thread && !it.user_was_told);
    let tell = |check: &mut Check| {
        check.user_was_told = true;
        check.finding(caller)
    };
    untold.filter_map(tell).collect()
}

impl Check {
    fn pending(&self) -> Finding {
        Finding { path: self.after.path.clone(), outcome: Outcome::Pending { server: self.server.clone() } }
    }

    fn finding(&self, caller: &Caller) -> Option<Finding> {
        let outcome = match self.verdict.get() {
            None => return Some(self.pending()),
            Some(Err(cause)) => Outcome::Unchecked { cause: cause.clone() },
            Some(Ok(errors)) if errors.is_empty() => return None,
            Some(Ok(errors)) => {
                let now = self.after.with_text(&caller.read_source(&self.after.path).ok()?);
                let is_outdated = now.text() != self.after.text();
                Outcome::Errors { errors: errors.clone(), are_new: self.before.is_some(), is_outdated }
            }
        };
        Some(Finding { path: self.after.path.clone(), outcome })
    }
}

/// `None` if nobody expects the file to be checked. `Err` says why it cannot be.
fn enlist(caller: &Caller, thread: &str, edit: &Edit) -> Result<Option<(Launch, Work)>, String> {
    if edit.after.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    let path = caller.resolve(&edit.path).unwrap_or_else(|_| edit.path.clone());
    let launch = match catalog::choose(caller, &path) {
        Choice::Ready(launch) => launch,
        Choice::NotInstalled { id, hint } if language::of(&path).is_some() => {
            return Err(client::not_installed(&id, &hint));
        }
        Choice::NotInstalled { .. } | Choice::Unknown => return Ok(None),
    };
    let after = Source::new(path, launch.language_id.clone(), edit.after.as_ref().map_err(io::Error::to_string)?);
    let mut checks = locked(&UNDELIVERED);
    // An undelivered check of this file is out of date. This one takes its baseline, and so covers both edits.
    let before = match take(&mut checks, thread, &after.path) {
        Some(earlier) => earlier.before,
        None => edit.before.as_deref().map(|text| after.with_text(text)),
    };
    if checks.len() >= MAX_UNDELIVERED {
        checks.retain(|it| it.verdict.get().is_none() || it.thread == thread);
    }
    if checks.len() >= MAX_UNDELIVERED {
        return Err(format!("{MAX_UNDELIVERED} files are waiting for their language servers already"));
    }
    let verdict = Arc::default();
    let work = Work { before: before.clone(), after: after.clone(), verdict: Arc::downgrade(&verdict) };
    checks.push(Check {
        thread: thread.to_owned(),
        server: launch.id.clone(),
        before,
        after,
        verdict,
        user_was_told: false,
    });
    Ok(Some((launch, work)))
}

fn take(checks: &mut Vec<Check>, thread: &str, path: &Path) -> Option<Check> {
    checks.extract_if(.., |it| it.thread == thread && it.after.path == path).next()
}

fn start(caller: &Caller, launch: &Launch, batch: Vec<Work>) -> Option<(Arc<Server>, mpsc::Receiver<()>)> {
    let ticket = pool::join(caller.shell, launch).inspect_err(|error| fail(&batch, error)).ok()?;
    let (server, (finish, finished)) = (ticket.server.clone(), mpsc::channel());
    let reread = server.look_at_disk(caller, &batch[0].after.path);
    thread::spawn(move || {
        let outcome = work(&ticket, reread, &batch).inspect_err(|error| fail(&batch, error));
        let mut state = ticket.server.state();
        state.is_slow = outcome.map_or(state.is_slow, |took| took > WAIT);
        let _ = finish.send(());
    });
    Some((server, finished))
}

/// Returns how long a warm server took.
fn work(ticket: &Ticket, reread: Reread, batch: &[Work]) -> Result<Duration> {
    let server = &ticket.server;
    let unwanted = || batch.iter().all(|it| it.verdict.strong_count() == 0);
    let starting = Patience::new(START_LIMIT + REQUEST_LIMIT, &unwanted);
    ticket.wait(starting)?;
    let show_disk = || batch.iter().for_each(|it| server.show(&it.after));
    let was_warm = server.state().is_warm;
    server.catch_up(reread);
    show_disk();
    server.warm_up(&batch[0].after, starting)?;

    let started = Instant::now();
    let errors = |source| server.diagnostics(source, Patience::new(REQUEST_LIMIT, &unwanted)).map(introduced::errors);
    // Most edits leave no error, and so need no baseline.
    let mut in_doubt = Vec::new();
    for file in batch {
        match (errors(&file.after)?, &file.before) {
            (now, Some(before)) if !now.is_empty() && !before.text().is_empty() => in_doubt.push((file, before, now)),
            (now, _) => file.conclude(Ok(now)),
        }
    }
    if !in_doubt.is_empty() {
        // The whole patch is taken back, since one file's change can break another.
        batch.iter().filter_map(|it| it.before.as_ref()).for_each(|before| server.show(before));
        let compared = in_doubt.into_iter().try_for_each(|(file, before, now)| {
            file.conclude(Ok(introduced::since(before.text(), errors(before)?, file.after.text(), now)));
            anyhow::Ok(())
        });
        show_disk();
        compared?;
    }
    Ok(if was_warm { started.elapsed() } else { Duration::ZERO })
}

fn fail(batch: &[Work], error: &anyhow::Error) {
    batch.iter().for_each(|file| file.conclude(Err(format!("{error:#}"))));
}

impl Work {
    /// The first verdict stands.
    fn conclude(&self, verdict: Result<Vec<Problem>, String>) {
        if let Some(wanted) = self.verdict.upgrade() {
            let _ = wanted.set(verdict);
        }
    }
}
