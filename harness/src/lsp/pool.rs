//! This process's language servers: one for each command, root and sandbox.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use omo_host::digest;
use omo_host::locked;
use serde::Serialize;

use super::catalog::Launch;
use super::server::{End, Server, Ticket};
use crate::check::Shell;

const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
const MAX_SERVERS: usize = 8;
const MAX_FAILURES: usize = 3;
/// How long after its start a failed server still counts against the next.
const FAILURES_COUNT_FOR: Duration = Duration::from_secs(5 * 60);

/// Runs inside the sandbox, and so finds a folder that the server can write. `$project` is set before it.
const CHOOSE_CACHE: &str = r#"for cache in "${XDG_CACHE_HOME:-$HOME/.cache}/omo-lsp" "${TMPDIR:-/tmp}/omo-lsp-$(id -u)"; do
    if mkdir -p -m 700 "$cache" 2>/dev/null && [ -O "$cache" ] && [ -w "$cache" ]; then
        export CARGO_TARGET_DIR="$cache/cargo-$project"
        [ -w "${XDG_CACHE_HOME:-$HOME/.cache}" ] || export XDG_CACHE_HOME="$cache" GOCACHE="$cache/go-build"
        break
    fi
done"#;

/// Oldest first, with those that failed lately.
static POOL: Mutex<Vec<(String, Arc<Server>)>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, Serialize)]
pub struct Running {
    pub id: String,
    pub root: PathBuf,
    pub state: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Starting,
    Ready,
    Unresponsive,
    Failed,
}

pub fn running() -> Vec<Running> {
    let mut pool = locked(&POOL);
    forget_ended(&mut pool);
    let is_newest = |index: &usize| pool[index + 1..].iter().all(|(key, _)| *key != pool[*index].0);
    let describe = |server: &Server| Running {
        id: server.launch.id.clone(),
        root: server.launch.root.clone(),
        state: server.state().phase(),
    };
    (0..pool.len()).filter(is_newest).map(|index| describe(&pool[index].1)).collect()
}

/// Asks every server to exit, and waits a moment for that. The MCP server does not: Codex would wait with it.
pub fn stop_all() {
    let servers = std::mem::take(&mut *locked(&POOL));
    servers.iter().for_each(|(_, server)| server.end(End::Stopped));
    servers.iter().for_each(|(_, server)| server.wait_until_gone());
}

/// A place in the queue of the server for `launch`, which is started if need be.
pub fn join(shell: &dyn Shell, launch: &Launch) -> Result<Ticket> {
    let key = format!("{:?}", (shell.identity(), &launch.id, &launch.root, &launch.script, &launch.initialization));
    if let Some(ticket) = join_live(&mut locked(&POOL), &key)? {
        return Ok(ticket);
    }
    // Entering a sandbox takes time, so the pool is not held meanwhile.
    let project = &digest::of_bytes(launch.root.as_os_str().as_encoded_bytes())[..16];
    let command = shell.command(&format!("project={project}\n{CHOOSE_CACHE}\n{}", launch.script), &launch.root)?;
    let mut pool = locked(&POOL);
    if let Some(ticket) = join_live(&mut pool, &key)? {
        return Ok(ticket);
    }
    let live: Vec<_> = pool.iter().map(|(_, server)| server).filter(|server| server.state().ended.is_none()).collect();
    if live.len() >= MAX_SERVERS
        && let Some(least_used) = live.iter().min_by_key(|server| server.state().last_used.unwrap_or(server.started))
    {
        least_used.end(End::Stopped);
    }
    let server = Server::start(command, launch.clone(), IDLE_LIMIT)?;
    // An edit has waited for its predecessor already.
    server.state().is_slow = pool.iter().any(|(other, failed)| *other == key && failed.state().is_slow);
    pool.push((key, server.clone()));
    Ok(Ticket::new(&server))
}

fn join_live(pool: &mut Vec<(String, Arc<Server>)>, key: &str) -> Result<Option<Ticket>> {
    forget_ended(pool);
    let same: Vec<_> = pool.iter().filter(|(other, _)| other == key).map(|(_, server)| server).collect();
    let Some(newest) = same.last() else { return Ok(None) };
    let ticket = Ticket::new(newest);
    let state = newest.state();
    match &state.ended {
        None => Ok(Some(ticket)),
        Some(End::Failed(how)) if same.len() >= MAX_FAILURES => bail!(
            "{} {how}; after {MAX_FAILURES} failures omo leaves it off for up to {} minutes; `omo lsp setup` tests it",
            newest.name(),
            FAILURES_COUNT_FOR.as_secs() / 60
        ),
        Some(_) => Ok(None),
    }
}

fn forget_ended(pool: &mut Vec<(String, Arc<Server>)>) {
    pool.retain(|(_, server)| match server.state().ended {
        None => true,
        Some(End::Stopped) => false,
        Some(End::Failed(_)) => server.started.elapsed() < FAILURES_COUNT_FOR,
    });
}
