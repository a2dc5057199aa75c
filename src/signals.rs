//! Being asked to stop, for a command that has something to put in order first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::{Builder, Runtime};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Returns whether Ctrl-C or SIGTERM has come since this call. A second one ends the process at once.
pub fn listen() -> io::Result<impl Fn() -> bool + Sync> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let mut next = runtime.block_on(async { subscribe() })?;
    let heard = Arc::new(AtomicBool::new(false));
    let flag = heard.clone();
    std::thread::spawn(move || {
        next(&runtime);
        flag.store(true, Ordering::Relaxed);
        next(&runtime);
        std::process::exit(INTERRUPTED);
    });
    Ok(move || heard.load(Ordering::Relaxed))
}

#[cfg(unix)]
fn subscribe() -> io::Result<impl FnMut(&Runtime) -> Option<()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(move |runtime: &Runtime| {
        runtime.block_on(async {
            tokio::select! { heard = interrupt.recv() => heard, heard = terminate.recv() => heard }
        })
    })
}

#[cfg(windows)]
fn subscribe() -> io::Result<impl FnMut(&Runtime) -> Option<()> + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(move |runtime: &Runtime| runtime.block_on(interrupt.recv()))
}
