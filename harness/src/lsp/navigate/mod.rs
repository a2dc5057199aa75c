//! The questions that the model and `omo lsp` put to a language server.

mod diagnose;
pub mod listing;
mod status;
mod symbols;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gen_lsp_types::{Position, Range};
use omo_host::saved::BOM;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::catalog::Catalog;
use super::position::{Lines, occurrences};
use super::{Document, open};
use crate::engine::Caller;
use crate::survey::NOT_OWN_CODE;
use crate::text::counted;
pub use diagnose::{Findings, Level, diagnostics};
pub use listing::Listing;
use listing::{MAX_PLACES, Place, shown};
pub use status::{Status, status};
pub use symbols::{Scope, symbols};

/// How many of a project's files are looked at.
pub(super) const MAX_WALKED: usize = 20_000;
/// Fewer than a server keeps open.
const MAX_SHOWN: usize = 50;

/// A name in a file, as a person or the model points at it.
pub struct Spot {
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    /// From 0, in UTF-16 units.
    pub character: Option<u32>,
    pub symbol: Option<String>,
}

/// A spot whose file is open in its server.
pub(super) struct Cursor<'a> {
    pub document: Document<'a>,
    pub position: Position,
}

impl Spot {
    pub(super) fn open<'a>(&self, caller: &'a Caller) -> Result<Cursor<'a>> {
        let document = open(caller, &self.file)?;
        let position = Lines::new(&document.text).find(self.line, self.character, self.symbol.as_deref());
        Ok(Cursor { position: position.with_context(|| self.file.display().to_string())?, document })
    }
}

impl Cursor<'_> {
    pub fn ask(&self, method: &str, mut parameters: Value) -> Result<Value> {
        parameters["textDocument"] = json!({"uri": self.document.uri});
        parameters["position"] = json!(self.position);
        self.document.request(method, parameters)
    }

    pub fn name(&self) -> &str {
        Lines::new(&self.document.text).name_at(self.position)
    }

    /// The project's files in which the name stands as a word.
    pub fn holders(&self, caller: &Caller) -> impl Iterator<Item = PathBuf> {
        let name = self.name();
        let files = files_under(self.document.root()).take(if name.is_empty() { 0 } else { MAX_WALKED });
        files.filter(move |path| {
            caller.read_source(path).is_ok_and(|source| occurrences(&source, name).next().is_some())
        })
    }

    /// Opens the holders that share this server. Returns their texts, and how many were past the limit.
    pub fn show_holders(&self, caller: &Caller, catalog: &Catalog) -> Result<(BTreeMap<PathBuf, String>, usize)> {
        let server = catalog.server_of(caller, &self.document.path);
        let mut holders = self.holders(caller).filter(|path| catalog.server_of(caller, path) == server);
        let shown = holders.by_ref().take(MAX_SHOWN).map(|path| open(caller, &path)).collect::<Result<Vec<_>>>()?;
        if catalog.missing_index(caller, &self.document.path).is_some() {
            // A file's diagnostics are the sign that the server has read it.
            shown.iter().try_for_each(|document| document.diagnostics().map(drop))?;
        }
        Ok((shown.into_iter().map(|document| (document.path, document.text)).collect(), holders.count()))
    }
}

pub fn definition(caller: &Caller, spot: &Spot) -> Result<Listing> {
    locate(caller, &spot.open(caller)?, "definition", "textDocument/definition", json!({}))
}

pub fn references(caller: &Caller, spot: &Spot, with_declaration: bool) -> Result<Listing> {
    let context = json!({"context": {"includeDeclaration": with_declaration}});
    let (cursor, catalog) = (spot.open(caller)?, Catalog::load(caller));
    let mut note = None;
    if let Some(index) = catalog.missing_index(caller, &cursor.document.path) {
        let (_, unseen) = cursor.show_holders(caller, &catalog)?;
        note = (unseen > 0).then(|| {
            format!("With no {index}, {} that hold the name may have been missed.", counted(unseen, "file", "files"))
        });
    }
    let mut listing = locate(caller, &cursor, "reference", "textDocument/references", context)?;
    listing.notes.extend(note);
    Ok(listing)
}

/// A `Location` or a `LocationLink`.
#[derive(Deserialize)]
struct Target {
    #[serde(alias = "targetUri")]
    uri: Url,
    #[serde(alias = "targetSelectionRange")]
    range: Range,
}

fn locate(caller: &Caller, cursor: &Cursor, noun: &str, method: &str, parameters: Value) -> Result<Listing> {
    let ask = || -> Result<BTreeSet<(PathBuf, u32, u32)>> {
        let targets = list_of::<Target>(cursor.ask(method, parameters.clone())?)?.into_iter();
        Ok(targets.map(|Target { uri, range }| (path_of(&uri), range.start.line, range.start.character)).collect())
    };
    let mut found = ask()?;
    // Some servers count the BOM of a file that they read themselves.
    let first_lines =
        found.iter().take(MAX_PLACES).filter(|(path, line, _)| *line == 0 && *path != cursor.document.path);
    let with_bom = first_lines.filter(|(path, ..)| caller.read_source(path).is_ok_and(|text| text.starts_with(BOM)));
    if with_bom.filter(|(path, ..)| open(caller, path).is_ok()).count() > 0 {
        found = ask()?;
    }

    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (path, line, character) in &found {
        by_file.entry(path).or_default().push(Position::new(*line, *character));
    }
    let places = by_file.iter().flat_map(|(path, positions)| {
        let source = caller.read_source(path).unwrap_or_default();
        let lines = Lines::new(&source);
        let place = |at: &Position| Place::new(caller, path, *at, lines.get(at.line).unwrap_or_default());
        positions.iter().take(MAX_PLACES).map(place).collect::<Vec<_>>()
    });
    let mut listing = Listing::new(noun, found.len(), places);
    listing.summary += &match cursor.name() {
        "" => ": there is no name at that character; give `symbol`".to_owned(),
        name => format!(" of `{}`", crate::text::clip(name, 100)),
    };
    if listing.left_out > 0 {
        let unlisted = found.iter().skip(listing.places.len()).map(|(path, ..)| shown(caller, path));
        let files: BTreeSet<_> = unlisted.collect();
        listing.notes.push(format!(
            "They are in {}: {}",
            counted(files.len(), "file", "files"),
            crate::text::listed(files, 20)
        ));
    }
    Ok(listing)
}

/// An answer that may be nothing, one item or a list.
fn list_of<T: serde::de::DeserializeOwned>(answer: Value) -> Result<Vec<T>> {
    let list = if answer.is_object() { json!([answer]) } else { answer };
    Ok(Option::deserialize(list).context("the language server's answer is malformed")?.unwrap_or_default())
}

/// What is not a file, such as a class in an archive, keeps its address.
pub(super) fn path_of(uri: &Url) -> PathBuf {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file").unwrap_or_else(|| uri.as_str().into())
}

/// The project's own files under a folder, in order, without ignored, hidden and vendored ones.
pub(super) fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.depth() == 0 || !NOT_OWN_CODE.iter().any(|name| entry.file_name() == *name));
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path)
}
