//! The problems in a file, or in a folder's files.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use gen_lsp_types::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::listing::{Listing, Place, shown};
use super::{MAX_WALKED, files_under, open};
use crate::engine::Caller;
use crate::lsp::catalog::{Catalog, Choice};
use crate::text::{self, counted};

const MAX_FILES: usize = 50;

/// A severity, which takes in the graver ones.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Level {
    Error,
    #[default]
    Warning,
    Information,
    Hint,
    All,
}

#[derive(Debug, Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub listing: Listing,
    pub errors: usize,
    pub checked: usize,
    /// Files that have a server, and were past the limit or got no answer.
    pub unchecked: usize,
}

pub fn diagnostics(caller: &Caller, path: &Path, level: Level) -> Result<Findings> {
    let mut tally = Tally::default();
    let resolved = caller.resolve(path)?;
    if resolved.is_dir() {
        tally.folder(caller, &resolved)?;
    } else {
        tally.add(caller, &resolved, open(caller, path)?.diagnostics()?);
    }
    let Tally { mut found, checked, skipped } = tally;
    let notes = skipped.iter().map(|(why, it)| format!("Not checked: {} ({why})", text::listed(&it.files, 3)));
    let mut notes: Vec<_> = notes.take(10).collect();
    ensure!(checked > 0, "no file in {} was checked by a language server\n{}", path.display(), notes.join("\n"));

    found.sort_by(|(one, at), (other, to)| (one, &at.path, at.line).cmp(&(other, &to.path, to.line)));
    let count = |level: Level| found.iter().take_while(|(severity, _)| *severity <= level).count();
    let (errors, wanted) = (count(Level::Error), count(level));
    if wanted < found.len() {
        notes.push(format!("{} below {level}; severity `all` lists them.", found.len() - wanted));
    }
    let mut listing = Listing::new("problem", wanted, found.into_iter().take(wanted).map(|(_, place)| place));
    listing.summary += &format!(" in {}", counted(checked, "checked file", "checked files"));
    listing.notes = notes;
    let unchecked = skipped.values().filter(|it| it.has_server).map(|it| it.files.len()).sum();
    Ok(Findings { listing, errors, checked, unchecked })
}

#[derive(Default)]
struct Tally {
    found: Vec<(Level, Place)>,
    checked: usize,
    /// By reason.
    skipped: BTreeMap<String, Skipped>,
}

struct Skipped {
    files: Vec<String>,
    has_server: bool,
}

impl Tally {
    fn folder(&mut self, caller: &Caller, folder: &Path) -> Result<()> {
        let catalog = Catalog::load(caller);
        // A server that hangs is waited for once, not once for each file.
        let mut failed = BTreeMap::<_, String>::new();
        let mut files = files_under(folder).filter(|file| caller.shell.can_read(file));
        for file in files.by_ref().take(MAX_WALKED) {
            ensure!(!(caller.cancelled)(), "cancelled");
            let (why, has_server) = match catalog.choose(caller, &file) {
                Choice::Unknown => continue,
                Choice::NotInstalled { id, hint } => (format!("{id} is not installed: {hint}"), false),
                Choice::Ready(_) if self.checked == MAX_FILES => {
                    (format!("past the limit of {MAX_FILES} files; name a smaller folder"), true)
                }
                Choice::Ready(launch) => {
                    let server = (launch.id, launch.root);
                    let why = match (caller.read_source(&file), failed.get(&server)) {
                        (Err(error), _) => error.to_string(),
                        (_, Some(why)) => why.clone(),
                        _ => match open(caller, &file).and_then(|document| document.diagnostics()) {
                            Ok(list) => {
                                self.add(caller, &file, list);
                                continue;
                            }
                            Err(error) => failed.entry(server).or_insert(format!("{error:#}")).clone(),
                        },
                    };
                    (why, true)
                }
            };
            self.skip(&why, shown(caller, &file), has_server);
        }
        if let Some(next) = files.next() {
            self.skip(&format!("and all after it: the folder has over {MAX_WALKED} files"), shown(caller, &next), true);
        }
        Ok(())
    }

    fn skip(&mut self, why: &str, file: String, has_server: bool) {
        self.skipped.entry(text::line(why, 400)).or_insert(Skipped { files: Vec::new(), has_server }).files.push(file);
    }

    fn add(&mut self, caller: &Caller, file: &Path, list: Vec<Diagnostic>) {
        self.checked += 1;
        for diagnostic in list {
            // As JSON, since a code and a message each have two forms.
            let fields = json!(diagnostic);
            let level = match fields["severity"].as_u64() {
                Some(2) => Level::Warning,
                Some(3) => Level::Information,
                Some(4) => Level::Hint,
                _ => Level::Error,
            };
            let code = match &fields["code"] {
                Value::Null => String::new(),
                Value::String(name) => format!(" [{name}]"),
                number => format!(" [{number}]"),
            };
            let message = fields["message"].as_str().or(fields["message"]["value"].as_str()).unwrap_or_default();
            let words = format!("{level}{code}: {message}");
            self.found.push((level, Place::new(caller, file, diagnostic.range.start, &words)));
        }
    }
}
