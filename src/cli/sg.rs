//! `sg`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use omo_harness::structural::{AstGrep, Query, languages};

use super::output::Output;
use super::runs::Here;
use crate::ast_grep;

const BUDGET: usize = 4 << 20;

#[derive(Subcommand)]
pub enum SgCommand {
    /// Find code that matches a pattern
    Search {
        /// Code in single quotes; $A stands for a node, and $$$A for any number of them
        #[arg(allow_hyphen_values = true)]
        pattern: String,
        #[command(flatten)]
        scope: Scope,
        /// Lines to show around each match
        #[arg(short = 'C', long, default_value_t = 0)]
        context: usize,
    },
    /// Show a rewrite as a diff, or apply it
    Replace {
        /// Code in single quotes; $A stands for a node, and $$$A for any number of them
        #[arg(allow_hyphen_values = true)]
        pattern: String,
        /// The new code, with the pattern's variables
        #[arg(allow_hyphen_values = true)]
        rewrite: String,
        #[command(flatten)]
        scope: Scope,
        /// Change the files
        #[arg(long)]
        apply: bool,
    },
    /// List the languages and their extensions
    Langs,
}

#[derive(Args)]
pub struct Scope {
    /// Files or folders (default: this folder)
    paths: Vec<PathBuf>,
    /// Search only this language's files (default: each file in its own language)
    #[arg(short, long)]
    lang: Option<String>,
    /// As in .gitignore; a leading ! excludes. Repeat it for more
    #[arg(long)]
    globs: Vec<String>,
}

impl SgCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let caller = here.caller();
        let program = || ast_grep::program(caller.layout);
        let query = |pattern, Scope { paths, lang, globs }| Query { pattern, lang, paths, globs };
        match self {
            Self::Search { pattern, scope, context } => {
                let ast_grep = AstGrep { caller, program: &program()?, budget: BUDGET };
                output.print(&ast_grep.search(&query(pattern, scope), context)?, ToString::to_string).map(|()| true)
            }
            Self::Replace { pattern, rewrite, scope, apply } => {
                let ast_grep = AstGrep { caller, program: &program()?, budget: BUDGET };
                let report = ast_grep.rewrite(&query(pattern, scope), &rewrite, apply)?;
                output.print(&report, ToString::to_string).map(|()| report.succeeded())
            }
            Self::Langs => {
                let row = |(name, extensions): (&&str, &&[&str])| format!("{name:<12}.{}\n", extensions.join(" ."));
                output.print(&BTreeMap::from(languages::ALL), |all| all.iter().map(row).collect()).map(|()| true)
            }
        }
    }
}
