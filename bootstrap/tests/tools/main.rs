//! Finding and provisioning tools, against loopback servers.

mod archives;
mod downloads;
mod environment;
mod fixture;
mod folders;
// These use shell scripts and this machine's Node. `tests/windows` has the real tools for Windows.
#[cfg(unix)]
mod lookup;
#[cfg(unix)]
mod real;
mod server;
