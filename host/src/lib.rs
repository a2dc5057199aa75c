//! Where omo keeps things, and how it writes files and runs programs.

pub mod digest;
pub mod files;
mod layout;
pub mod lock;
pub mod process;
pub mod stored;

pub use layout::{Layout, MARKETPLACE, PLUGIN_ID, PLUGIN_NAME};
