//! The rig: a scratch user, a scripted model, and clients that speak to Codex and omo as their real callers do.
//!
//! ```ignore
//! let user = User::with_omo();
//! user.model.script([shell("ls"), say("done")]);
//! user.exec("ulw fix it").ok();
//! assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
//! ```
//!
//! The benchmarks include this folder too, so it uses nothing outside itself.
#![allow(dead_code, unused_imports, reason = "each program that includes the rig uses a part of it")]

mod app_server;
mod chat;
mod editor;
mod file_server;
mod files;
mod installed;
mod marketplace;
mod mcp;
mod model;
mod ran;
mod request;
mod rpc;
mod step;
pub mod tools;
mod transcript;
mod user;
mod wait;

pub use app_server::{AppServer, HookRun, Turn};
pub use chat::{Chat, Posted, Reaction};
pub use editor::Editor;
pub use file_server::{Behaviour, FileServer};
pub use files::{Snapshot, copy_tree, read, write, write_program};
pub use installed::NOTICE;
pub use marketplace::{GitMarketplace, shared_bundle, shared_packs};
pub use mcp::McpClient;
pub use model::{Lane, Model};
pub use ran::{Ran, feed, run};
pub use request::Request;
pub use step::{Step, call, computed, js, mcp, patch, refuse, say, shell, spawn, together};
pub use user::User;
pub use wait::{PATIENCE, wait_for, wait_until};
