//! Ending the server without holding Codex up.

#[cfg(unix)]
pub async fn asked_to_end() {
    use tokio::signal::unix::{SignalKind, signal};
    match signal(SignalKind::terminate()) {
        Ok(mut terminate) => drop(terminate.recv().await),
        Err(_) => std::future::pending().await,
    }
}

#[cfg(not(unix))]
pub async fn asked_to_end() {
    std::future::pending().await
}

/// Codex polls our process group for two seconds without reaping us. An empty group ends that wait.
pub fn leave_process_group() {
    #[cfg(unix)]
    {
        use rustix::process::{getpgid, getppid, setpgid};
        // Fails only if the parent is gone, and then nobody waits.
        let _ = getpgid(getppid()).and_then(|group| setpgid(None, Some(group)));
    }
}
