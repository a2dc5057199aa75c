//! Running ast-grep, and reading its matches as they come.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use omo_host::process::{self, Exit, Pipe};
use serde::Deserialize;

use super::{AstGrep, Query, hints, languages};
use crate::text;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_MATCHES: usize = 100_000;
/// Of one match as JSON, which repeats the lines around it.
const MAX_MATCH_BYTES: usize = 16 << 20;
const MAX_COMPLAINT_BYTES: usize = 4000;
/// Linux takes no longer argument than 128 KB.
const MAX_SCRIPT_BYTES: usize = 100_000;
/// ast-grep holds a copy of the whole line for each match in a file, which is gigabytes for a minified one.
#[cfg(unix)]
const PREPARE: &str = "ulimit -c 0; ulimit -d 2097152 2>/dev/null";
/// Git Bash cannot limit a Windows program, and would rewrite a pattern that looks like a path.
#[cfg(windows)]
const PREPARE: &str = "export MSYS_NO_PATHCONV=1 MSYS2_ARG_CONV_EXCL='*'";

#[derive(Deserialize)]
pub struct Match {
    pub file: String,
    pub text: String,
    pub range: Span,
    /// The whole lines that it touches, and any context.
    pub lines: String,
    pub replacement: Option<String>,
    #[serde(rename = "replacementOffsets")]
    pub replaced: Option<Range<usize>>,
}

#[derive(Deserialize)]
pub struct Span {
    #[serde(rename = "byteOffset")]
    pub bytes: Range<usize>,
    pub start: Position,
    pub end: Position,
}

/// From zero, in characters.
#[derive(Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Scanned {
    pub matches: usize,
    pub files: usize,
    /// Why it stopped before the last file.
    pub cut_short: Option<String>,
    pub notes: Vec<String>,
}

impl AstGrep<'_> {
    /// `option` is one more for ast-grep. Matches come in no order, each once.
    pub(super) fn scan(&self, query: &Query, option: String, mut on_match: impl FnMut(Match)) -> Result<Scanned> {
        ensure!(!query.pattern.trim().is_empty(), "the pattern is empty; give code such as `log($$$A)`");
        let language = query.lang.as_deref().map(languages::name_of).filter(|name| !name.is_empty());
        // With `=`, a value that starts with a dash is still a value.
        let pattern = format!("--pattern={}", query.pattern);
        let mut arguments = vec![pattern.clone(), option, "--json=stream".into(), "--inspect=entity".into()];
        arguments.extend(language.map(|name| format!("--lang={name}")));
        arguments.extend(query.globs.iter().map(|glob| format!("--globs={glob}")));
        arguments.extend(query.paths.iter().map(|path| self.path_argument(path)).collect::<Result<Vec<_>>>()?);

        let mut seen = HashMap::<String, HashSet<Range<usize>>>::new();
        let (mut matches, mut trace) = (0, Trace::default());
        let exit = self.run(&arguments, &mut trace, |line| {
            let mut found: Match =
                serde_json::from_slice(line).context("ast-grep printed a match that omo cannot read")?;
            if cfg!(windows) {
                found.file = found.file.replace('\\', "/");
            }
            // Paths that overlap give a file twice.
            if seen.entry(found.file.clone()).or_default().insert(found.range.bytes.clone()) {
                ensure!(matches < MAX_MATCHES, "there are more than {MAX_MATCHES} matches");
                matches += 1;
                on_match(found);
            }
            Ok(())
        })?;
        let cut_short = match exit {
            Ok(Some(0)) => None,
            // 1 is "no match", unless something went wrong before the first file.
            Ok(Some(1)) if trace.finished => None,
            Ok(_) => bail!(hints::about_failure(&query.pattern, language.unwrap_or_default(), &trace.complaint)),
            Err(why) => Some(why),
        };

        let mut notes = trace.notes(language);
        if matches == 0 && cut_short.is_none() {
            let commonest = trace.languages.iter().max_by_key(|(_, files)| **files).map(|(name, _)| name.clone());
            // ast-grep judges a pattern only when it is told the language.
            if let (None, Some(name)) = (language, &commonest) {
                let arguments = [pattern, format!("--lang={name}"), "--stdin".into()];
                self.run(&arguments, &mut trace, |_| Ok(()))?.ok();
            }
            let judged_as = language.or(commonest.as_deref()).unwrap_or_default();
            notes.extend(hints::about_pattern(&query.pattern, judged_as, &trace.complaint));
        }
        Ok(Scanned { matches, files: seen.len(), cut_short, notes })
    }

    /// It starts with `.` or the root, so it is never taken for an option.
    fn path_argument(&self, path: &Path) -> Result<String> {
        let resolved = self.caller.resolve(path)?;
        ensure!(resolved.is_dir() || resolved.is_file(), "{} is neither a file nor a folder", path.display());
        let short = Path::new(".").join(resolved.strip_prefix(self.caller.cwd).unwrap_or(&resolved));
        Ok(short.to_str().with_context(|| format!("the name of {} is not UTF-8", path.display()))?.to_owned())
    }

    /// The exit code, or why omo stopped it.
    fn run(
        &self,
        arguments: &[String],
        trace: &mut Trace,
        mut on_json: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Result<Option<i32>, String>> {
        // `echo` ends a line that the user's profile left open.
        let script = format!(
            "echo; {PREPARE}; exec {} run {}",
            crate::check::script_word(self.program),
            shell_words::join(arguments)
        );
        ensure!(!script.contains('\0'), "a pattern, rewrite or glob cannot hold a NUL character");
        ensure!(script.len() <= MAX_SCRIPT_BYTES, "the pattern, rewrite and paths exceed {MAX_SCRIPT_BYTES} bytes");
        let command = self.caller.shell.command(&script, self.caller.cwd)?;

        let (mut stdout, mut stderr, mut fault) = (Vec::new(), Vec::new(), None);
        let stopped = Cell::new(false);
        let exit =
            process::stream(command, TIME_LIMIT, &|| stopped.get() || (self.caller.cancelled)(), |pipe, bytes| {
                let read = match pipe {
                    _ if stopped.get() => return,
                    Pipe::Stdout => split_lines(&mut stdout, bytes, |line| {
                        if line.starts_with(br#"{"text":"#) { on_json(line) } else { Ok(()) }
                    }),
                    Pipe::Stderr => split_lines(&mut stderr, bytes, |line| {
                        trace.read(String::from_utf8_lossy(line).trim());
                        Ok(())
                    }),
                };
                fault = read.err();
                stopped.set(fault.is_some());
            })?;
        Ok(match (fault, exit) {
            (Some(fault), _) => Err(format!("{fault:#}")),
            (None, Exit::Cancelled) => bail!("cancelled; nothing was changed"),
            (None, Exit::TimedOut) => Err(format!("it took more than {} seconds", TIME_LIMIT.as_secs())),
            (None, Exit::Finished(status)) => Ok(status.code()),
        })
    }
}

fn split_lines(unfinished: &mut Vec<u8>, bytes: &[u8], mut on_line: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
        unfinished.extend_from_slice(piece);
        ensure!(unfinished.len() <= MAX_MATCH_BYTES, "one match is larger than {} MB", MAX_MATCH_BYTES >> 20);
        if piece.ends_with(b"\n") {
            on_line(unfinished)?;
            unfinished.clear();
        }
    }
    Ok(())
}

/// What ast-grep says on stderr under `--inspect`.
#[derive(Default)]
struct Trace {
    /// How many files it met in each.
    languages: BTreeMap<String, usize>,
    /// The same, for files that it gave up on. It does not say whether the file or the pattern was the cause.
    failures: BTreeMap<String, usize>,
    /// The first few of `skips`.
    skipped: Vec<String>,
    skips: usize,
    finished: bool,
    complaint: String,
}

impl Trace {
    fn read(&mut self, line: &str) {
        if let Some((file, fact)) = line.strip_prefix("sg: entity|file|").and_then(|rest| rest.rsplit_once(": ")) {
            match fact.split_once('=') {
                Some(("language", name)) => *self.languages.entry(name.to_lowercase()).or_default() += 1,
                Some(("skipped", "error")) => {
                    let name = languages::name_of(file.rsplit('.').next().unwrap_or_default());
                    for counts in [&mut self.languages, &mut self.failures] {
                        *counts.entry(name.to_owned()).or_default() += 1;
                    }
                }
                Some(("skipped", "emptyFile")) => {}
                Some(("skipped", "invalidUtf8")) => self.skip(format!("{file} (not UTF-8)")),
                Some(("skipped", "fileTooLarge")) => self.skip(format!("{file} (too large)")),
                Some(("skipped", why)) => self.skip(format!("{file} ({why})")),
                _ => {}
            }
        } else if let Some(unreadable) = line.strip_prefix("ERROR: ") {
            self.skip(unreadable.to_owned());
        } else if line.starts_with("sg: ") {
            self.finished |= line.starts_with("sg: summary|file");
        } else if self.complaint.len() < MAX_COMPLAINT_BYTES && !line.starts_with("See also:") {
            self.complaint += &format!("{}\n", text::clip(line, MAX_COMPLAINT_BYTES));
        }
    }

    fn skip(&mut self, what: String) {
        self.skips += 1;
        if self.skipped.len() < 5 {
            self.skipped.push(what);
        }
    }

    fn notes(&self, language: Option<&str>) -> Vec<String> {
        let skipped = format!("Not searched ({}): {}", self.skips, text::listed(&self.skipped, 5));
        let failures = self.failures.iter().map(|(name, files)| format!("{name} ({files})"));
        let failed =
            format!("Files that the pattern does not fit, or that are unreadable: {}", text::listed(failures, 10));
        let nothing = format!(
            "No {} file was searched. Hidden and git-ignored files count only when named, and .tsx is the language tsx.",
            language.unwrap_or("source")
        );
        [
            (self.skips > 0, skipped),
            (!self.failures.is_empty(), failed),
            (self.finished && self.languages.is_empty(), nothing),
        ]
        .into_iter()
        .filter_map(|(applies, note)| applies.then_some(note))
        .collect()
    }
}
