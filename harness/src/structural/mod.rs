//! Search and rewrite by syntax tree. ast-grep finds the matches, in the caller's shell.

mod hints;
pub mod languages;
mod rewrite;
mod scan;
mod search;
mod splice;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::Caller;
pub use rewrite::Rewrite;
pub use search::Search;

pub struct AstGrep<'a> {
    pub caller: Caller<'a>,
    pub program: &'a Path,
    /// How many bytes of matches or diff a result shows.
    pub budget: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// Code that parses as one node. $A stands for a node, $$$A for any number of them. Not a regex.
    pub pattern: String,
    /// Search only this language's files. Default: each file in its own language.
    pub lang: Option<String>,
    /// Files or folders. Default: the working folder.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// As in .gitignore; a leading ! excludes.
    #[serde(default)]
    pub globs: Vec<String>,
}
