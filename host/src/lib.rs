//! Where omo keeps things, and how it writes files and runs programs.

pub mod digest;
pub mod files;
pub mod hint;
mod layout;
pub mod lock;
mod mutex;
pub mod process;
pub mod saved;
pub mod stored;
#[cfg(windows)]
mod windows;

pub use layout::{Layout, MARKETPLACE, PLUGIN_ID, PLUGIN_NAME};
pub use mutex::locked;
