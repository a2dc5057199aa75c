//! Finding and provisioning tools, against loopback servers.

// The fake tools are shell scripts.
#![cfg(unix)]

mod archives;
mod downloads;
mod environment;
mod fixture;
mod folders;
mod lookup;
mod real;
mod server;
