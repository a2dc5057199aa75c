//! Language servers.

pub mod catalog;
