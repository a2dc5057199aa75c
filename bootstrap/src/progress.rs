//! How long steps tell a watcher what they are doing.

pub trait Progress: Sync {
    /// A step has begun.
    fn step(&self, _name: &str) {}
    /// A download has received `done` bytes.
    fn download(&self, _done: u64, _total: Option<u64>) {}
}

/// For work that nobody watches.
pub struct Unwatched;

impl Progress for Unwatched {}
