//! Listing a folder that git does not look after. The `ignore` crate's own walker would follow a link to an ignore
//! file and wait on a pipe in its place, so only its matcher is used.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use omo_host::saved::without_bom;

use super::cursor::{Root, as_path, open_regular, reachable};
use super::{Name, git, join};

pub const MAX_FILES: usize = 500_000;
const MAX_IGNORE_FILE: u64 = 1 << 20;
const GENERATED_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];
/// Files that mark their folder as a cache or a Python environment.
const GENERATED_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// The names under `start`. As in git's listings, a nested repository is one name.
pub fn list(root: &Root, start: &[u8], max_files: usize) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    let mut cursor = root.cursor();
    let mut pending = vec![(start.to_vec(), Vec::<Rc<Gitignore>>::new())];
    while let Some((name, mut rules)) = pending.pop() {
        let Some(folder) = cursor.enter(&name)? else { continue };
        let path = root.path().join(as_path(&name));
        let entries = reachable(folder.entries().and_then(Iterator::collect::<Result<Vec<_>, _>>))
            .with_context(|| format!("cannot list {}", path.display()))?;
        let entries: Vec<_> =
            entries.iter().flatten().filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect();
        let holds_file = |wanted: &&str| entries.iter().any(|(leaf, kind)| leaf == wanted && kind.is_file());
        if name != start && GENERATED_MARKS.iter().any(holds_file) {
            continue;
        }
        if name != start && entries.iter().any(|(leaf, _)| leaf == ".git") && git::is_repository(&path) {
            names.push(name);
            continue;
        }
        let ignore_files = [".gitignore", ".ignore"].into_iter().filter(holds_file);
        rules.extend(ignore_files.filter_map(|file| read_rules(folder, &path, file)).map(Rc::new));
        for (leaf, kind) in &entries {
            if leaf == ".git" || leaf == ".omo" || is_ignored(&rules, &path.join(leaf), kind.is_dir()) {
                continue;
            }
            let inner = join(&name, leaf.as_encoded_bytes());
            if !kind.is_dir() {
                names.push(inner);
            } else if !GENERATED_FOLDERS.iter().any(|generated| leaf == generated) {
                pending.push((inner, rules.clone()));
            }
        }
        ensure!(
            names.len() <= max_files,
            "{} holds more than {max_files} files. Start in the project's own folder, or list what is generated in a \
             .gitignore there",
            root.path().join(as_path(start)).display()
        );
    }
    Ok(names)
}

/// The innermost rule that speaks of a path decides.
fn is_ignored(rules: &[Rc<Gitignore>], path: &Path, is_folder: bool) -> bool {
    let mut verdicts = rules.iter().rev().map(|rules| rules.matched(path, is_folder));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

/// Rules that cannot be read ignore nothing, which errs towards running a check again.
fn read_rules(folder: &Dir, path: &Path, file: &str) -> Option<Gitignore> {
    let mut bytes = Vec::new();
    open_regular(folder, Path::new(file)).ok()?.take(MAX_IGNORE_FILE).read_to_end(&mut bytes).ok()?;
    let mut rules = GitignoreBuilder::new(path);
    for line in without_bom(&String::from_utf8_lossy(&bytes)).lines() {
        let _ = rules.add_line(None, line);
    }
    rules.build().ok()
}
