//! What a user's prompt asks of omo.

mod prose;
pub mod ultrawork;
