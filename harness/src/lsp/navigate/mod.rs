//! The questions that the model and `omo lsp` put to a language server.

mod diagnose;
pub(super) mod holders;
pub mod listing;
mod status;
mod symbols;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gen_lsp_types::{Position, Range};
use omo_host::saved::BOM;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::catalog::Catalog;
use super::position::Lines;
use super::server::MALFORMED;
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
    pub fn ask(&self, method: &str, parameters: Value) -> Result<Value> {
        self.document.request(method, self.placed(parameters))
    }

    fn placed(&self, mut parameters: Value) -> Value {
        parameters["textDocument"] = json!({"uri": self.document.uri});
        parameters["position"] = json!(self.position);
        parameters
    }

    pub fn name(&self) -> &str {
        Lines::new(&self.document.text).name_at(self.position)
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
        let (_, unseen) = cursor.show(caller, &catalog, &cursor.holders(caller))?;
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
    uri: String,
    #[serde(alias = "targetSelectionRange")]
    range: Range,
}

/// The places in each file, in order.
fn by_file(targets: &[Target]) -> Result<BTreeMap<PathBuf, Vec<Position>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for run in targets.chunk_by(|one, next| one.uri == next.uri) {
        let path = path_of(&run[0].uri.parse().context(MALFORMED)?);
        found.entry(path).or_default().extend(run.iter().map(|target| target.range.start));
    }
    for positions in found.values_mut() {
        positions.sort_by_key(|at| (at.line, at.character));
        positions.dedup();
    }
    Ok(found)
}

fn locate(caller: &Caller, cursor: &Cursor, noun: &str, method: &str, parameters: Value) -> Result<Listing> {
    let ask = || by_file(&cursor.document.list(method, cursor.placed(parameters.clone()))?);
    let mut found = ask()?;
    // Some servers count the BOM of a file that they read themselves.
    let listed = each_place(&found).take(MAX_PLACES);
    let first_lines = listed.filter(|(path, at)| at.line == 0 && **path != cursor.document.path);
    let with_bom = first_lines.filter(|(path, _)| caller.read_source(path).is_ok_and(|text| text.starts_with(BOM)));
    if with_bom.filter(|(path, _)| open(caller, path).is_ok()).count() > 0 {
        found = ask()?;
    }

    let places = found.iter().flat_map(|(path, positions)| {
        let source = caller.read_source(path).unwrap_or_default();
        let lines = Lines::new(&source);
        let place = |at: &Position| Place::new(caller, path, *at, lines.get(at.line).unwrap_or_default());
        positions.iter().take(MAX_PLACES).map(place).collect::<Vec<_>>()
    });
    let mut listing = Listing::new(noun, found.values().map(Vec::len).sum(), places);
    listing.summary += &match cursor.name() {
        "" => ": there is no name at that character; give `symbol`".to_owned(),
        name => format!(" of `{}`", crate::text::clip(name, 100)),
    };
    if let Some((first_unlisted, _)) = each_place(&found).nth(listing.places.len()) {
        let files: Vec<_> = found.range::<PathBuf, _>(first_unlisted..).map(|(path, _)| shown(caller, path)).collect();
        listing.notes.push(format!(
            "They are in {}: {}",
            counted(files.len(), "file", "files"),
            crate::text::listed(files, 20)
        ));
    }
    Ok(listing)
}

fn each_place(found: &BTreeMap<PathBuf, Vec<Position>>) -> impl Iterator<Item = (&PathBuf, &Position)> {
    found.iter().flat_map(|(path, positions)| positions.iter().map(move |at| (path, at)))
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
