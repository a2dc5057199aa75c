//! The model's language-server tools.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use omo_harness::engine::Caller;
use omo_harness::lsp::catalog::Catalog;
use omo_harness::lsp::navigate::{self, Level, Scope, Spot};
use omo_harness::lsp::rename;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Nothing, Tool};
use crate::thread::Thread;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct At {
    file_path: PathBuf,
    /// From 1.
    line: u32,
    /// A name on that line.
    symbol: Option<String>,
    /// From 0; instead of symbol.
    character: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct References {
    #[serde(flatten)]
    at: At,
    include_declaration: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rename {
    #[serde(flatten)]
    at: At,
    new_name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Diagnostics {
    file_path: PathBuf,
    #[serde(default)]
    severity: Level,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Symbols {
    file_path: PathBuf,
    #[serde(default)]
    scope: Scope,
    query: Option<String>,
    limit: Option<usize>,
}

pub fn all() -> Vec<Tool> {
    let reading = [
        Tool::new("lsp_status", "The project's language servers, and which are missing.", |thread, Nothing {}| {
            answer(thread, |caller| Ok(navigate::status(caller)))
        }),
        Tool::new("lsp_diagnostics", "Errors and warnings in a file or folder.", |thread, it: Diagnostics| {
            answer(thread, |caller| Ok(navigate::diagnostics(caller, &it.file_path, it.severity)?.listing))
        }),
        Tool::new("lsp_goto_definition", "Where a name is defined.", |thread, at: At| {
            answer(thread, |caller| navigate::definition(caller, &at.into()))
        }),
        Tool::new("lsp_find_references", "Every use of a name.", |thread, it: References| {
            answer(thread, |caller| navigate::references(caller, &it.at.into(), it.include_declaration.unwrap_or(true)))
        }),
        Tool::new("lsp_symbols", "A file's outline, or a search of its project's names.", |thread, it: Symbols| {
            answer(thread, |caller| navigate::symbols(caller, &it.file_path, it.scope, it.query.as_deref(), it.limit))
        }),
        Tool::new("lsp_prepare_rename", "Whether a name can be renamed.", |thread, at: At| {
            answer(thread, |caller| rename::prepare(caller, &at.into()))
        }),
    ];
    let renaming = Tool::new("lsp_rename", "Rename a symbol in every file, or in none.", |thread, it: Rename| {
        thread.turn()?.ensure_may_edit()?;
        answer(thread, |caller| rename::rename(caller, &it.at.into(), &it.new_name))
    });
    reading.into_iter().map(Tool::read_only).chain([renaming]).collect()
}

/// A fault in `lsp-client.json` may explain an answer or a failure, so it follows either.
fn answer<T: Display>(thread: &Thread, ask: impl FnOnce(&Caller) -> Result<T>) -> Result<String> {
    let caller = thread.turn()?.caller;
    let warnings: String = Catalog::load(&caller).problems.iter().map(|it| format!("\nwarning: {it}")).collect();
    ask(&caller).map(|reply| format!("{reply}{warnings}")).map_err(|error| anyhow!("{error:#}{warnings}"))
}

impl From<At> for Spot {
    fn from(At { file_path, line, symbol, character }: At) -> Self {
        Self { file: file_path, line, character, symbol }
    }
}
