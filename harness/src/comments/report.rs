//! The flags of several files, and how they are told.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Flag, Kind, check, wording};
use crate::engine::Caller;
use crate::source::Edit;
use crate::text::{self, counted};

/// For all the files of one patch.
const PATCH_TIME: Duration = Duration::from_millis(250);
const MAX_ADVISED: usize = 6;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub files: usize,
    pub flags: Vec<InFile<Flag>>,
    pub unchecked: Vec<InFile<Reason>>,
}

#[derive(Debug, Serialize)]
pub struct InFile<T> {
    path: String,
    #[serde(flatten)]
    found: T,
}

#[derive(Debug, Serialize)]
pub struct Reason {
    reason: String,
}

/// What the model is told after a patch.
pub fn advice(caller: &Caller, edits: &[Edit]) -> Option<String> {
    let deadline = caller.settings.comments.then(|| Instant::now() + PATCH_TIME)?;
    let report = Report::of(edits, caller.cwd, || deadline);
    let lines: Vec<_> = report.lines().collect();
    let shown = lines.iter().take(MAX_ADVISED).map(|line| format!("\n- {line}")).collect::<String>();
    let more = lines.len().saturating_sub(MAX_ADVISED);
    let more = if more == 0 { String::new() } else { format!("\nand {more} more") };
    let heading = "omo: comments to look at after this edit. Mend or delete each, or leave one that is right.";
    (!lines.is_empty()).then(|| format!("{heading}{shown}{more}"))
}

impl Report {
    /// Paths are told from `folder`. `deadline` is asked once for each file.
    pub(super) fn of(edits: &[Edit], folder: &Path, deadline: impl Fn() -> Instant) -> Self {
        let came_from_another_file = |flag: &Flag| {
            let mut texts = edits.iter().filter_map(|edit| edit.before.as_deref());
            !matches!(flag.kind, Kind::Stale { .. }) && texts.any(|text| text.contains(wording::body(&flag.comment)))
        };
        let mut report = Self::default();
        for edit in edits {
            let (Some(before), Ok(after)) = (&edit.before, &edit.after) else { continue };
            let path = edit.path.strip_prefix(folder).unwrap_or(&edit.path);
            match check(path, before, after, deadline()) {
                Ok(flags) => {
                    report.files += 1;
                    let own = flags.into_iter().filter(|flag| !came_from_another_file(flag));
                    report.flags.extend(own.map(|found| InFile { path: path.display().to_string(), found }));
                }
                Err(why) => report.could_not_check(path, why),
            }
        }
        report
    }

    pub(super) fn could_not_check(&mut self, path: &Path, why: impl ToString) {
        self.unchecked.push(InFile { path: path.display().to_string(), found: Reason { reason: why.to_string() } });
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let flags = self.flags.iter().map(|InFile { path, found }| {
            let fault = match &found.kind {
                Kind::Stale { name } => format!("names `{}`, which the edit removed", text::line(name, 80)),
                Kind::Narrates => "narrates the change".to_owned(),
                Kind::Restates => "restates its line".to_owned(),
            };
            format!("{}:{}: {fault}: {}", text::line(path, 200), found.line, found.comment)
        });
        flags.chain(self.unchecked.iter().map(|InFile { path, found }| {
            format!("{}: not checked: {}", text::line(path, 200), text::line(&found.reason, 300))
        }))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines().try_for_each(|line| writeln!(out, "{line}"))?;
        write!(
            out,
            "{} in {}.",
            counted(self.flags.len(), "flag", "flags"),
            counted(self.files, "changed source file", "changed source files")
        )
    }
}
