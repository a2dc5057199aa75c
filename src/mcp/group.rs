//! Ending the server without holding Codex up.

/// Codex signals our process group and then polls it, without reaping us: for two seconds if we die in it, and for
/// one round if we leave only then. So we move into Codex's own group at once. Needs a running Tokio.
#[cfg(unix)]
pub fn join_parent() -> std::io::Result<()> {
    use std::io::{IsTerminal, stdin};

    use rustix::process::{Signal, getpgid, getppid, setpgid};
    use tokio::signal::unix::{SignalKind, signal};

    // Someone who starts us by hand would lose the terminal.
    if stdin().is_terminal() {
        return Ok(());
    }
    // Ctrl-C and Ctrl-Z reach that whole group. Tokio's handlers stay for good, and no child inherits them.
    for key in [Signal::INT, Signal::TSTP] {
        drop(signal(SignalKind::from_raw(key.as_raw()))?);
    }
    // Fails only if the parent is gone or in another session, and then nobody polls.
    let _ = getpgid(getppid()).and_then(|group| setpgid(None, Some(group)));
    Ok(())
}

#[cfg(not(unix))]
pub fn join_parent() -> std::io::Result<()> {
    Ok(())
}
