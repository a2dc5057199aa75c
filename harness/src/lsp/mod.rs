//! Language servers.

pub(crate) mod after_edit;
pub mod catalog;
mod client;
mod diagnostics;
mod documents;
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

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::{Document, open};
pub use pool::{Phase, Running, running};

/// A panic costs one call, not every later one.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
