//! A file's outline, and a search of a project's names.

use std::path::Path;

use anyhow::{Context, Result};
use gen_lsp_types::Range;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::listing::{Listing, MAX_PLACES, Place};
use super::{open, path_of};
use crate::engine::Caller;

/// In the protocol's order, which starts at 1.
const KINDS: &str = "file module namespace package class method property field constructor enum interface function \
    variable constant string number boolean array object key null member struct event operator type-parameter";

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, strum::EnumString)]
#[strum(ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Document,
    Workspace,
}

/// A `DocumentSymbol`, a `SymbolInformation` or a `WorkspaceSymbol`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Symbol {
    name: String,
    kind: usize,
    container_name: Option<String>,
    location: Option<Site>,
    selection_range: Option<Range>,
    children: Option<Vec<Symbol>>,
}

#[derive(Deserialize)]
struct Site {
    uri: Url,
    range: Option<Range>,
}

/// For a workspace, `file` picks the server and the project.
pub fn symbols(
    caller: &Caller,
    file: &Path,
    scope: Scope,
    query: Option<&str>,
    limit: Option<usize>,
) -> Result<Listing> {
    let query = query.map(str::trim).filter(|query| !query.is_empty());
    let document = open(caller, file)?;
    let found: Result<Vec<Symbol>> = match scope {
        Scope::Document => document.list("textDocument/documentSymbol", json!({"textDocument": {"uri": document.uri}})),
        Scope::Workspace => {
            document.list("workspace/symbol", json!({"query": query.context("a workspace search needs `query`")?}))
        }
    };
    let mut places = Vec::new();
    for symbol in found? {
        symbol.flatten(None, &mut |symbol, name| {
            let site = symbol.location.as_ref();
            let path = site.map_or_else(|| document.path.clone(), |site| path_of(&site.uri));
            let start = symbol.selection_range.or(site.and_then(|site| site.range)).unwrap_or_default().start;
            let is_asked =
                |query: &str| scope == Scope::Workspace || name.to_lowercase().contains(&query.to_lowercase());
            if query.is_none_or(is_asked) {
                places.push(Place::new(caller, &path, start, &format!("{} {name}", symbol.kind())));
            }
        });
    }
    // A search comes best match first.
    if scope == Scope::Document {
        places.sort_by_key(|place| (place.line, place.character));
    }
    Ok(Listing::new("symbol", places.len(), places.into_iter().take(limit.unwrap_or(MAX_PLACES))))
}

impl Symbol {
    fn kind(&self) -> &'static str {
        KINDS.split_whitespace().nth(self.kind.wrapping_sub(1)).unwrap_or("symbol")
    }

    /// Visits it and its members, each with its full name. A function's local values would drown an outline.
    fn flatten(&self, parent: Option<&str>, visit: &mut impl FnMut(&Self, &str)) {
        let parent = parent.or(self.container_name.as_deref()).filter(|parent| !parent.is_empty());
        let name = parent.map_or_else(|| self.name.clone(), |parent| format!("{parent}.{}", self.name));
        visit(self, &name);
        let is_callable = matches!(self.kind(), "function" | "method" | "constructor");
        let is_local = |child: &&Self| is_callable && matches!(child.kind(), "variable" | "constant" | "property");
        self.children.iter().flatten().filter(|it| !is_local(it)).for_each(|child| child.flatten(Some(&name), visit));
    }
}
