//! The model's tools for searching and rewriting by syntax tree.

use anyhow::{Result, ensure};
use omo_harness::structural::{AstGrep, Query};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::ast_grep;
use crate::thread::Thread;

const BUDGET: usize = 10_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    #[serde(flatten)]
    query: Query,
    /// Lines to show around each match.
    #[serde(default)]
    context: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Replace {
    #[serde(flatten)]
    query: Query,
    /// The new code, with the pattern's variables.
    rewrite: String,
    /// True by default. Pass false to change the files.
    dry_run: Option<bool>,
}

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new("ast_grep_search", "Find code by its syntax tree, whatever its layout.", search).read_only(),
        Tool::new("ast_grep_replace", "Rewrite code by its syntax tree. Shows a diff unless dryRun is false.", replace),
    ]
}

fn search(thread: &Thread, Search { query, context }: Search) -> Result<String> {
    Ok(with_ast_grep(thread, |ast_grep| ast_grep.search(&query, context))?.to_string())
}

fn replace(thread: &Thread, Replace { query, rewrite, dry_run }: Replace) -> Result<String> {
    if dry_run == Some(false) {
        thread.turn()?.ensure_may_edit()?;
    }
    let report = with_ast_grep(thread, |ast_grep| ast_grep.rewrite(&query, &rewrite, dry_run == Some(false)))?;
    ensure!(report.succeeded(), "{report}");
    Ok(report.to_string())
}

fn with_ast_grep<T>(thread: &Thread, work: impl FnOnce(AstGrep) -> Result<T>) -> Result<T> {
    work(AstGrep { caller: thread.turn()?.caller, program: &ast_grep::program(thread.layout)?, budget: BUDGET })
}
