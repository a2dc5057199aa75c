//! Language servers.

pub(crate) mod after_edit;
pub mod catalog;
mod client;
mod diagnostics;
mod documents;
mod incoming;
mod introduced;
pub mod navigate;
mod pool;
mod position;
mod protocol;
pub mod rename;
mod server;
pub mod setup;
mod watch;
mod wire;

pub use client::{Document, open};
pub use pool::{Phase, Running, running, stop_all};
