//! Choosing the files that a check's `Inputs:` name.

use std::ops::Range;
use std::sync::OnceLock;

use globset::{Glob, GlobSet};

use super::contents::File;
use super::cursor::as_path;
use super::parts;

/// Finds a glob's files without trying it on every name.
#[derive(Debug, Default)]
pub struct Selector {
    /// All names back to back, and where each ends.
    joined: OnceLock<(Vec<u8>, Vec<usize>)>,
}

impl Selector {
    /// Indexes into the sorted `files`, possibly repeated. As in git's pathspecs, `*` also matches `/`.
    pub fn select(&self, files: &[File], folder: &[u8], input: &str) -> Vec<usize> {
        let input = if cfg!(windows) { input.replace('\\', "/") } else { input.to_owned() };
        let Some((base, pattern)) = resolve(folder, input.trim()) else { return Vec::new() };
        if pattern.is_empty() {
            return starting_with(files, &base).collect();
        }
        // Brackets and braces are also plain parts of names, as in `app/[id]`.
        let plain = [&base, pattern.as_bytes()].concat();
        let is_whole_part = |index: &usize| matches!(files[*index].name.get(plain.len()), None | Some(b'/'));
        let mut chosen: Vec<_> = starting_with(files, &plain).filter(is_whole_part).collect();

        let Some(wild) = pattern.find(['*', '?', '[', '{', '\\']) else { return chosen };
        let Some(globs) = compile(&pattern) else { return chosen };
        let near = starting_with(files, &plain[..base.len() + wild]);
        let candidates = self.containing(files, near, longest_literal(&pattern[wild..]));
        chosen
            .extend(candidates.into_iter().filter(|index| globs.is_match(as_path(&files[*index].name[base.len()..]))));
        chosen
    }

    /// At least those of `range` whose name holds `literal`.
    fn containing(&self, files: &[File], range: Range<usize>, literal: &str) -> Vec<usize> {
        if literal.is_empty() || range.len() < 1000 {
            return range.collect();
        }
        let (names, ends) = self.joined.get_or_init(|| {
            let mut names = Vec::new();
            let append = |file: &File| {
                names.extend_from_slice(&file.name);
                names.push(0);
                names.len()
            };
            let ends = files.iter().map(append).collect();
            (names, ends)
        });
        let start = range.start.checked_sub(1).map_or(0, |before| ends[before]);
        let hits = memchr::memmem::find_iter(&names[start..ends[range.end - 1]], literal);
        hits.map(|hit| ends.partition_point(|end| *end <= start + hit)).collect()
    }
}

/// The folder that an input starts from, ending in a slash unless it is the root, and the rest. `None` outside the tree.
fn resolve(folder: &[u8], input: &str) -> Option<(Vec<u8>, String)> {
    let (mut base, mut pattern): (Vec<_>, _) = (parts(folder).collect(), Vec::new());
    for part in input.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." {
            pattern.push(part);
        } else if pattern.pop().is_none() {
            base.pop()?;
        }
    }
    Some((base.iter().flat_map(|part| [*part, b"/"].concat()).collect(), pattern.join("/")))
}

/// A glob that names a folder takes all that is under it.
fn compile(pattern: &str) -> Option<GlobSet> {
    GlobSet::new([Glob::new(pattern).ok()?, Glob::new(&format!("{pattern}/**")).ok()?]).ok()
}

/// Text that every match contains.
fn longest_literal(pattern: &str) -> &str {
    let simple = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    simple.split(['*', '?']).map(|piece| piece.trim_matches('/')).max_by_key(|piece| piece.len()).unwrap_or_default()
}

fn starting_with(files: &[File], prefix: &[u8]) -> Range<usize> {
    let start = files.partition_point(|file| &file.name[..] < prefix);
    start..start + files[start..].partition_point(|file| file.name.starts_with(prefix))
}
