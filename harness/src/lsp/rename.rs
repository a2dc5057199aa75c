//! Renaming a symbol, in every file or in none.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gen_lsp_types::{Position, Range, TextEdit};
use omo_host::saved::{BOM, without_bom};
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::Catalog;
use super::navigate::holders::holds;
use super::navigate::listing::{Listing, Place, shown};
use super::navigate::{Cursor, Spot, path_of};
use super::open;
use super::position::Lines;
use super::server::MALFORMED;
use crate::engine::Caller;
use crate::text::{self, counted};

const REFUSED: &str = "nothing was renamed";

type Edits = BTreeMap<PathBuf, Vec<TextEdit>>;

#[derive(Default)]
struct Change {
    path: PathBuf,
    before: String,
    after: String,
    first: Position,
    edits: usize,
}

/// The name that a rename would change, if the server allows one there.
pub fn prepare(caller: &Caller, spot: &Spot) -> Result<Listing> {
    let cursor = spot.open(caller)?;
    let answer = cursor.ask("textDocument/prepareRename", json!({}))?;
    ensure!(!answer.is_null(), nothing_there(&cursor));
    // With no range, the server leaves it to us to find the name.
    let range = Range::deserialize(answer.get("range").unwrap_or(&answer)).ok();
    let source = &cursor.document.text;
    let name = range.and_then(|range| Lines::new(source).span(range)).map_or(cursor.name(), |span| &source[span]);
    let place = Place::new(caller, &cursor.document.path, range.map_or(cursor.position, |it| it.start), name);
    Ok(Listing { summary: "It can be renamed".to_owned(), places: vec![place], ..Listing::default() })
}

pub fn rename(caller: &Caller, spot: &Spot, new_name: &str) -> Result<Listing> {
    let new_name = new_name.trim();
    // Servers take any text, and write it into every file.
    let breaks_code = |it: char| it.is_whitespace() || it.is_control() || "()[]{}\",;".contains(it);
    let is_name = (1..=200).contains(&new_name.len()) && !new_name.starts_with(|it: char| it.is_ascii_digit());
    ensure!(is_name && !new_name.contains(breaks_code), "`{}` is not a name", text::line(new_name, 100));
    let cursor = spot.open(caller).context(REFUSED)?;
    let old_name = cursor.name();
    ensure!(old_name != new_name, "it is already called `{new_name}`");
    let holders = cursor.holders(caller);
    let changes = plan(caller, &cursor, &holders, new_name).context(REFUSED)?;
    commit(&changes, |path, text| caller.write_file(path, text.as_bytes()))?;

    let places = changes.iter().map(|it| Place::new(caller, &it.path, it.first, &counted(it.edits, "edit", "edits")));
    let mut listing = Listing::new("file", changes.len(), places);
    listing.summary = format!("Renamed `{old_name}` to `{new_name}` in {}", listing.summary);
    let left: Vec<_> =
        holders.iter().filter(|path| holds(caller, path, old_name)).map(|path| shown(caller, path)).collect();
    if !left.is_empty() {
        listing.notes.push(format!("`{old_name}` still appears in: {}", text::listed(left, 10)));
    }
    Ok(listing)
}

fn plan(caller: &Caller, cursor: &Cursor, holders: &[PathBuf], new_name: &str) -> Result<Vec<Change>> {
    let catalog = Catalog::load(caller);
    // A server that has just started, or has no index, knows only the files that it has been shown.
    let (mut known, unseen) = cursor.show(caller, &catalog, holders)?;
    known.insert(cursor.document.path.clone(), cursor.document.text.clone());
    if let Some(index) = catalog.missing_index(caller, &cursor.document.path).filter(|_| unseen > 0) {
        bail!("too many files hold the name for a server with no {index} to see them all; add one");
    }

    // Edits are applied only to text that was read before the server was asked.
    let ask = || edits_in(caller, &cursor.ask("textDocument/rename", json!({"newName": new_name}))?);
    let mut edits = ask()?;
    let unread: Vec<_> = edits.keys().filter(|path| !known.contains_key(*path)).cloned().collect();
    for path in &unread {
        let source = caller.read_source(path)?;
        // Some servers count the BOM of a file that they read themselves.
        if source.starts_with(BOM) && catalog.server_of(caller, path).is_some() {
            open(caller, path)?;
        }
        known.insert(path.clone(), without_bom(&source).to_owned());
    }
    if !unread.is_empty() {
        edits = ask()?;
    }
    ensure!(!edits.is_empty(), nothing_there(cursor));

    let change = |(path, edits): (PathBuf, Vec<TextEdit>)| {
        let (before, name) = (caller.read_source(&path)?, shown(caller, &path));
        let is_unchanged = known.get(&path).is_some_and(|known| known == without_bom(&before));
        ensure!(is_unchanged, "{name} changed meanwhile; try again");
        let after = Lines::new(&before).apply(&edits).with_context(|| format!("the edits do not fit {name}"))?;
        let first = edits.iter().map(|edit| edit.range.start).min_by_key(|at| (at.line, at.character));
        Ok(Change { path, before, after, first: first.unwrap_or_default(), edits: edits.len() })
    };
    edits.into_iter().map(change).collect()
}

fn nothing_there(cursor: &Cursor) -> String {
    match cursor.name() {
        "" => "there is no name at that character; give `symbol`".to_owned(),
        name => format!("the language server cannot rename `{}` there", text::clip(name, 100)),
    }
}

/// A `WorkspaceEdit`'s edits by real path, if the caller's shell could make them all.
fn edits_in(caller: &Caller, answer: &Value) -> Result<Edits> {
    let mut listed = Vec::new();
    if let Some(changes) = answer["documentChanges"].as_array() {
        for change in changes {
            ensure!(change["kind"].is_null(), "it would create, move or delete a file; do that first, then its uses");
            listed.push((change["textDocument"]["uri"].as_str().unwrap_or_default(), &change["edits"]));
        }
    } else {
        listed.extend(answer["changes"].as_object().into_iter().flatten().map(|(uri, edits)| (uri.as_str(), edits)));
    }
    let mut by_uri = BTreeMap::<_, Vec<_>>::new();
    for (uri, edits) in listed {
        by_uri.entry(uri).or_default().extend(Vec::<TextEdit>::deserialize(edits).context(MALFORMED)?);
    }
    let mut all = Edits::new();
    for (uri, mut edits) in by_uri.into_iter().filter(|(_, edits)| !edits.is_empty()) {
        let earlier = all.entry(caller.resolve_for_writing(&path_of(&uri.parse()?))?).or_default();
        // A file that is reached by two paths gets each edit twice.
        edits.retain(|edit| !earlier.contains(edit));
        earlier.extend(edits);
    }
    Ok(all)
}

/// Writes every file, or puts back those that were written.
fn commit(changes: &[Change], mut write: impl FnMut(&Path, &str) -> io::Result<()>) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        let Err(error) = write(&change.path, &change.after) else { continue };
        let stuck = changes[..done].iter().filter(|change| write(&change.path, &change.before).is_err());
        let stuck: Vec<_> = stuck.map(|change| change.path.to_string_lossy()).collect();
        if stuck.is_empty() {
            bail!("{REFUSED}: {error}");
        }
        return Err(anyhow!(error).context(format!("the rename failed, and stays in {}", text::listed(stuck, 50))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_puts_back_the_files_before_it() {
        let changes = ["a", "b", "c"].map(|path| Change {
            path: path.into(),
            before: "old".into(),
            after: "new".into(),
            ..Change::default()
        });
        let mut disk = BTreeMap::new();
        let error = commit(&changes, |path, text| {
            if path == Path::new("c") {
                return Err(io::ErrorKind::StorageFull.into());
            }
            disk.insert(path.to_owned(), text.to_owned());
            Ok(())
        });
        assert!(error.unwrap_err().to_string().starts_with("nothing was renamed"));
        assert_eq!(disk.into_values().collect::<Vec<_>>(), ["old", "old"]);
    }
}
