//! Before and after a patch. What omo says here is context, never a block.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use omo_host::files;
use omo_host::locked;

use super::{Reply, Turn};
use crate::patch;
use crate::skills::Skills;
use crate::source::Edit;

/// A patch that fails never reaches its second hook, so what is kept for it must be bounded.
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_FILES_READ: usize = 50;

/// The text of files that are about to be patched, by the path that they will have.
fn texts_before() -> MutexGuard<'static, BTreeMap<PathBuf, String>> {
    static TEXTS: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
    locked(&TEXTS)
}

impl Turn<'_> {
    /// `folder` is what the patch's paths are relative to.
    pub fn about_to_edit(&self, patch: &str, folder: &Path) {
        let mut kept = texts_before();
        if kept.values().map(String::len).sum::<usize>() > MAX_KEPT_BYTES {
            kept.clear();
        }
        for edit in patch::parse(patch).iter().take(MAX_FILES_READ) {
            let Some(result) = edit.result().map(|path| folder.join(path)) else { continue };
            match files::optional(self.caller.read_source(&folder.join(&edit.path))) {
                Ok(text) => kept.insert(result, text.unwrap_or_default()),
                Err(_) => kept.remove(&result),
            };
        }
    }

    pub fn edited(&self, patch: &str, folder: &Path, skills: &Skills) -> Result<Reply> {
        let files: Vec<_> = patch::parse(patch).iter().filter_map(|edit| Some(folder.join(edit.result()?))).collect();
        let mut reply = self.guidance_for(&files, skills)?;
        let read = |path: &PathBuf| Edit {
            path: path.clone(),
            before: texts_before().remove(path),
            after: self.caller.read_source(path),
        };
        let edits: Vec<Edit> = files.iter().take(MAX_FILES_READ).map(read).collect();
        reply.context.extend(self.diagnose(&edits, files.len() - edits.len())?);
        reply.context.extend(crate::comments::advice(&self.caller, &edits));
        Ok(reply)
    }
}
