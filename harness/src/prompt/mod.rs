//! What a user's prompt asks of omo.

pub mod arguments;
pub mod intent;
pub mod invocation;
mod prose;
pub mod research;
pub mod ultrawork;
mod usage;
