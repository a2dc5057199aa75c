//! The real binary and the real Codex, driven by a scripted model. Run them with `scripts/test`.
#![cfg(unix)]

mod bundle_route;
mod comments;
mod config;
mod docs;
mod doctor;
mod downloads;
mod edges;
mod gate;
mod install;
mod kills;
mod lazycodex;
mod lsp_catalog;
mod lsp_edits;
mod lsp_faults;
mod lsp_setup;
mod lsp_tools;
mod notify;
mod plan_check;
mod powershell;
mod release;
mod rig;
mod roles;
mod rules_cli;
mod shipped_text;
mod source_route;
mod structural;
mod support;
mod ultrawork;
mod ulw_loop_cli;
mod uninstall;
mod upgrade;
mod views;
mod visual;
mod voice;
