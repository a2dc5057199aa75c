//! The edits between two revisions, or between one and the working tree.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Report;
use super::grammar::Grammar;
use crate::engine::Caller;
use crate::source::Edit;
use crate::tree::git::{self, Listing};
use crate::workspace::repository_root;

const FILE_TIME: Duration = Duration::from_secs(5);

/// A blob is `None` where git has none: before a file was added, or for its text in the working tree.
struct Changed {
    path: String,
    before: Option<String>,
    after: Option<String>,
    is_deleted: bool,
}

impl Report {
    /// `revisions` reads as for `git diff`. Against the working tree, untracked files count as new.
    pub fn since(caller: &Caller, revisions: Option<&str>) -> Result<Self> {
        let root = repository_root(caller.cwd)
            .context("this folder is not in a git repository, so there is no earlier text; run it inside one")?;
        let (mut edits, mut unreadable) = (Vec::new(), Vec::new());
        for file in changes(root, revisions)?.into_iter().filter(|file| Grammar::of(file.path.as_ref()).is_some()) {
            let path = root.join(&file.path);
            let text_of = |blob: &String| ask(root, &["cat-file", "blob", blob]);
            let before = file.before.as_ref().map_or(Ok(String::new()), text_of);
            let after = match &file.after {
                Some(blob) => text_of(blob),
                None if file.is_deleted => Ok(String::new()),
                None => caller.read_source(&path).map_err(Into::into),
            };
            match before.and_then(|before| Ok((before, after?))) {
                Ok((before, after)) => edits.push(Edit { path, before: Some(before), after: Ok(after) }),
                Err(why) => unreadable.push((file.path, why)),
            }
        }
        let mut report = Self::of(&edits, root, || Instant::now() + FILE_TIME);
        unreadable.iter().for_each(|(path, why)| report.could_not_check(path.as_ref(), why));
        Ok(report)
    }
}

fn changes(root: &Path, revisions: Option<&str>) -> Result<Vec<Changed>> {
    let base = match revisions {
        Some(revisions) => revisions.to_owned(),
        None if ask(root, &["rev-parse", "--verify", "HEAD"]).is_ok() => "HEAD".to_owned(),
        // Before the first commit, the empty tree.
        None => ask(root, &["hash-object", "-t", "tree", "--stdin"])?.trim().to_owned(),
    };
    let raw = ask(root, &["diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--end-of-options", &base, "--"])
        .with_context(|| format!("cannot compare with `{base}`; name a revision, or a range such as main..HEAD"))?;
    let mut changes = parse_raw(&raw);
    if !["..", "^!", "^-"].iter().any(|range| base.contains(range)) {
        let untracked = git::list(root, b"", Listing::Untracked)?;
        let paths = untracked.iter().map(|name| String::from_utf8_lossy(name).into_owned());
        changes.extend(paths.map(|path| Changed { path, before: None, after: None, is_deleted: false }));
    }
    Ok(changes)
}

/// Each record is `:mode mode blob blob status`, then the path; a rename has its old path first.
fn parse_raw(raw: &str) -> Vec<Changed> {
    let (mut fields, mut changes) = (raw.split('\0'), Vec::new());
    while let Some(record) = fields.next() {
        let [_, mode, before, after, status] = record.split(' ').collect::<Vec<_>>()[..] else { break };
        let Some(path) = fields.nth(usize::from(status.starts_with(['R', 'C']))) else { break };
        let blob = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
        let is_deleted = status == "D";
        if is_deleted || mode.starts_with("100") {
            changes.push(Changed { path: path.to_owned(), before: blob(before), after: blob(after), is_deleted });
        }
    }
    changes
}

fn ask(root: &Path, arguments: &[&str]) -> Result<String> {
    let output = git::git(root, arguments)?;
    ensure!(output.succeeded(), "{}", output.complaint());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
