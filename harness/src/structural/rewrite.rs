//! Previewing and applying a rewrite. omo writes the files itself, since ast-grep would mix their line ends.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::splice::{Replacement, Spliced, splice};
use super::{AstGrep, Query, hints};
use crate::text::{self, counted};

const MAX_HELD_BYTES: usize = 32 << 20;

type ByFile = BTreeMap<String, Vec<Replacement>>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rewrite {
    applied: bool,
    replacements: usize,
    /// Those that changed, or in a preview would.
    files: Vec<String>,
    /// Those that could not be written, and are as they were.
    failed: Vec<Failure>,
    diff: String,
    /// The files whose diff is missing or cut.
    left_out: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Failure {
    file: String,
    error: String,
}

impl AstGrep<'_> {
    /// After an `Err` nothing has changed. A core holds one file's text at a time.
    pub fn rewrite(&self, query: &Query, rewrite: &str, apply: bool) -> Result<Rewrite> {
        hints::check_variables(&query.pattern, rewrite)?;
        let (by_file, notes) = self.replacements(query, rewrite)?;
        let mut report = Rewrite { applied: apply, notes, ..Rewrite::default() };

        let foresee = |(file, replacements): (&String, &Vec<_>)| match self.rehearse(file, replacements) {
            Ok((_, spliced)) if spliced.changed == 0 => (None, None),
            Ok(_) => {
                let refusal = self.caller.resolve_for_writing(Path::new(file)).err().map(|error| error.to_string());
                (Some(file.clone()), refusal)
            }
            Err(error) => (None, Some(format!("{error:#}"))),
        };
        let (changing, refusals): (Vec<_>, Vec<_>) = by_file.par_iter().map(foresee).unzip();
        let [changing, refusals] = [changing, refusals].map(|each| each.into_iter().flatten().collect::<Vec<_>>());
        if !refusals.is_empty() {
            let why = format!("{}. Leave such files out, with paths or globs.", text::listed(refusals, 5));
            ensure!(!apply, "nothing was changed: {why}");
            report.notes.push(format!("Applying this would be refused: {why}"));
        } else if changing.is_empty() && !by_file.is_empty() {
            report.notes.push("Every match already reads as the rewrite.".into());
        }
        ensure!(!(self.caller.cancelled)(), "cancelled; nothing was changed");

        let mut nested = 0;
        for file in &changing {
            let done = self.rehearse(file, &by_file[file]).and_then(|(before, after)| {
                if apply {
                    self.caller.write_file(Path::new(file), after.text.as_bytes())?;
                }
                Ok((before, after))
            });
            match done {
                Ok((before, after)) => {
                    nested += after.nested;
                    report.add(file, &before, &after, self.budget);
                }
                Err(error) => report.failed.push(Failure { file: file.clone(), error: format!("{error:#}") }),
            }
        }
        if nested > 0 {
            report
                .notes
                .push(format!("Matches inside another match stay as they are ({nested}); a second pass reaches them."));
        }
        Ok(report)
    }

    fn replacements(&self, query: &Query, rewrite: &str) -> Result<(ByFile, Vec<String>)> {
        let (mut by_file, mut held) = (ByFile::new(), 0);
        let scanned = self.scan(query, format!("--rewrite={rewrite}"), |found| {
            let (text, matched) = (found.replacement.unwrap_or_else(|| found.text.clone()), found.range.bytes);
            held += text.len() + found.text.len();
            if held <= MAX_HELD_BYTES {
                let bytes = found.replaced.unwrap_or(matched.clone());
                by_file.entry(found.file).or_default().push(Replacement {
                    bytes,
                    matched: (matched.start, found.text),
                    text,
                });
            }
        })?;
        let too_much = (held > MAX_HELD_BYTES).then(|| format!("the rewrite exceeds {} MB", MAX_HELD_BYTES >> 20));
        if let Some(why) = scanned.cut_short.or(too_much) {
            bail!("nothing was changed: {why}. Rewrite one folder at a time.");
        }
        Ok((by_file, scanned.notes))
    }

    /// The file's text, and what it would become.
    fn rehearse(&self, file: &str, replacements: &[Replacement]) -> Result<(String, Spliced)> {
        let before = self.caller.read_source(Path::new(file))?;
        let after = splice(&before, replacements).with_context(|| format!("{file} changed during the search"))?;
        Ok((before, after))
    }
}

impl Rewrite {
    pub fn succeeded(&self) -> bool {
        self.failed.is_empty()
    }

    fn add(&mut self, file: &str, before: &str, after: &Spliced, budget: usize) {
        self.replacements += after.changed;
        self.files.push(file.to_owned());
        if self.left_out.is_empty() {
            let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", file.trim_start_matches('/')));
            let mut options = diffy::DiffOptions::new();
            let diff = options.set_original_filename(old).set_modified_filename(new).create_patch(before, &after.text);
            let diff = diff.to_string();
            let room = budget - self.diff.len();
            if diff.len() <= room {
                return self.diff.push_str(&diff);
            }
            let whole_lines = memchr::memrchr(b'\n', &diff.as_bytes()[..room]).map_or(0, |end| end + 1);
            self.diff += &diff[..whole_lines];
        }
        self.left_out.push(file.to_owned());
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let matches = counted(self.replacements, "match", "matches");
        let files = counted(self.files.len(), "file", "files");
        match (self.files.is_empty(), self.applied) {
            (true, _) if self.succeeded() => write!(formatter, "Nothing to rewrite.")?,
            (true, _) => write!(formatter, "Nothing was rewritten.")?,
            (false, true) => write!(formatter, "{}\nRewrote {matches} in {files}.", self.diff)?,
            (false, false) => {
                write!(formatter, "{}\nWould rewrite {matches} in {files}. Nothing was changed.", self.diff)?
            }
        }
        if !self.left_out.is_empty() {
            write!(
                formatter,
                "\nThe diff is cut short, and leaves out changes in: {}",
                text::listed(&self.left_out, 10)
            )?;
        }
        if !self.succeeded() {
            let failures = self.failed.iter().map(|Failure { file, error }| format!("{file} ({error})"));
            write!(formatter, "\nFailed, and left as they were: {}", text::listed(failures, 10))?;
        }
        self.notes.iter().try_for_each(|note| write!(formatter, "\n{note}"))
    }
}
