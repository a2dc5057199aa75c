//! The files in which a name stands as a word. A server with no index knows only those that it has been shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Cursor, MAX_WALKED, files_under};
use crate::engine::Caller;
use crate::lsp::catalog::Catalog;
use crate::lsp::position::occurrences;
use crate::source::MAX_BYTES;
use crate::workspace::Workspace;

/// Fewer than a server keeps open.
const MAX_SHOWN: usize = 50;

impl Cursor<'_> {
    pub fn holders(&self, caller: &Caller) -> Vec<PathBuf> {
        let name = self.name();
        let files: Vec<_> =
            files_under(self.document.root()).take(if name.is_empty() { 0 } else { MAX_WALKED }).collect();
        let by_folder = files.chunk_by(|one, next| one.parent() == next.parent());
        let likely = by_folder.flat_map(|files| mentioning(caller, files, name).unwrap_or_default());
        likely.filter(|path| holds(caller, path, name)).cloned().collect()
    }

    /// Opens the holders that share this server. Returns their texts, and how many more the server cannot know of.
    pub fn show(
        &self,
        caller: &Caller,
        catalog: &Catalog,
        holders: &[PathBuf],
    ) -> Result<(BTreeMap<PathBuf, String>, usize)> {
        let server = catalog.server_of(caller, &self.document.path);
        let mut holders = holders.iter().filter(|path| catalog.server_of(caller, path) == server);
        let shown = holders.by_ref().take(MAX_SHOWN).map(|path| self.document.open_beside(caller, path));
        let shown = shown.collect::<Result<Vec<_>>>()?;
        let mut unseen = 0;
        if catalog.missing_index(caller, &self.document.path).is_some() {
            // A file's diagnostics are the sign that the server has read it.
            shown.iter().try_for_each(|document| document.diagnostics().map(drop))?;
            unseen = holders.count();
        }
        Ok((shown.into_iter().map(|document| (document.path, document.text)).collect(), unseen))
    }
}

pub fn holds(caller: &Caller, path: &Path, name: &str) -> bool {
    caller.read_source(path).is_ok_and(|source| occurrences(&source, name).next().is_some())
}

/// A first sieve for one folder's files. Resolving a path costs more than reading its file, so it is done once for all.
fn mentioning<'a>(caller: &Caller, files: &'a [PathBuf], name: &str) -> Option<Vec<&'a PathBuf>> {
    let folder = Workspace::reopen(&caller.resolve(files.first()?.parent()?).ok()?).ok()?;
    let text = |path: &Path| {
        let file = path.file_name()?.to_str().filter(|file| caller.shell.can_read(&folder.root().join(file)))?;
        folder.read_text(file, MAX_BYTES).ok()?
    };
    Some(files.iter().filter(|path| text(path).is_some_and(|text| text.contains(name))).collect())
}
