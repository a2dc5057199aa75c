//! Git Bash, which runs checks on Windows.

mod machine;
mod places;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use omo_host::stored::Stored;
use omo_host::{Layout, process};
use serde::{Deserialize, Serialize};

pub use places::Origin;

use crate::fault::{Fault, Reason};
use crate::tools::{identify, variable};

const OVERRIDE: &str = "OMO_CODEX_GIT_BASH_PATH";
const SKIP_INSTALL: &str = "OMO_CODEX_SKIP_GIT_BASH_AUTO_INSTALL";
const INSTALL: &str = "winget install --id Git.Git -e --source winget";
const INSTALL_LIMIT: Duration = Duration::from_secs(900);

/// A bash that has just run and identified itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    pub version: String,
    pub origin: Origin,
}

impl fmt::Display for Found {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {}: {}", self.version, self.origin, self.path.display())
    }
}

/// What the bootstrap saw, for the MCP server, to which Codex passes only a few variables.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    choice: Option<(PathBuf, Origin)>,
    tried_winget: bool,
}

impl Stored for Record {
    const FORMAT: u32 = 1;
}

impl Record {
    fn path(layout: &Layout) -> PathBuf {
        layout.bootstrap().join("git-bash.json")
    }

    fn of(layout: &Layout) -> Self {
        Self::load(&Self::path(layout)).ok().flatten().unwrap_or_default()
    }

    fn store(&self, layout: &Layout) -> Result<(), Fault> {
        self.save(&Self::path(layout)).map_err(|error| Fault::new(Reason::WriteFailed, error))
    }
}

/// The one answer that every part of omo uses. It runs the program, and writes nothing.
pub fn chosen(layout: &Layout) -> Result<Found, Fault> {
    match override_in_env().or_else(|| Record::of(layout).choice) {
        Some((path, Origin::Override)) => overridden(&path),
        Some((path, origin)) => probe(&path, origin).or_else(|_| search()),
        None => search(),
    }
}

/// Whether the bootstrap has yet to record the override that this process sees.
pub fn override_is_new(layout: &Layout) -> bool {
    cfg!(windows) && override_in_env().is_some_and(|named| Record::of(layout).choice != Some(named))
}

/// Chooses afresh and records the choice. With none to be found, it has winget install Git, once.
pub(crate) fn ensure(layout: &Layout, announce: &dyn Fn(&str)) -> Result<Found, Fault> {
    let mut record = Record { choice: override_in_env(), ..Record::of(layout) };
    if let Some((path, _)) = &record.choice {
        record.store(layout)?;
        return overridden(path);
    }
    let mut found = search();
    if let (Err(absent), Some(winget)) = (&found, winget(&record)) {
        record.tried_winget = true;
        record.store(layout)?;
        announce(&format!("Git Bash is missing, so running: {INSTALL}"));
        let failed = |cause| Fault { detail: format!("{}; winget failed: {cause:#}", absent.detail), ..absent.clone() };
        found = install(&winget).map_err(failed).and_then(|()| search());
    }
    record.choice = found.as_ref().ok().map(|found| (found.path.clone(), found.origin));
    record.store(layout)?;
    found
}

/// What the next pass would install, for telling the user beforehand.
pub fn planned_install(layout: &Layout) -> Option<String> {
    let is_absent = || chosen(layout).is_err_and(|fault| fault.reason == Reason::NotFound);
    (cfg!(windows) && winget(&Record::of(layout)).is_some() && is_absent())
        .then(|| format!("install Git Bash with `{INSTALL}` ({SKIP_INSTALL}=1 turns that off)"))
}

fn winget(record: &Record) -> Option<PathBuf> {
    let skipped = variable(SKIP_INSTALL).is_some_and(|value| value != "0");
    (!skipped && !record.tried_winget).then(|| which::which_global("winget").ok())?
}

fn install(winget: &Path) -> Result<()> {
    let mut command = Command::new(winget);
    command.args(INSTALL.split(' ').skip(1));
    let output = process::run(command, INSTALL_LIMIT)?;
    // winget complains on stdout, after its progress bars.
    let said = output.stdout_text();
    let last_words = identify::one_line(said.lines().last().unwrap_or_default());
    ensure!(output.succeeded(), "{last_words} ({})", output.complaint());
    Ok(())
}

fn override_in_env() -> Option<(PathBuf, Origin)> {
    // cmd's `set` keeps the quotes around a value.
    let path = PathBuf::from(variable(OVERRIDE)?.to_string_lossy().trim().trim_matches('"'));
    Some((std::path::absolute(&path).unwrap_or(path), Origin::Override))
}

fn overridden(path: &Path) -> Result<Found, Fault> {
    probe(path, Origin::Override).map_err(|cause| {
        let remedy = "correct it or unset it, then run the bootstrap";
        Fault::new(Reason::BadOverride, format!("{OVERRIDE} names {}, but {cause:#}; {remedy}", path.display()))
    })
}

fn search() -> Result<Found, Fault> {
    let mut refused = String::new();
    for (path, origin) in machine::places().candidates().into_iter().filter(|(path, _)| Path::new(path).is_file()) {
        match probe(Path::new(&path), origin) {
            Ok(found) => return Ok(found),
            Err(cause) => refused += &format!("; passed over {path}: {cause:#}"),
        }
    }
    let detail = format!("Git Bash was not found; install Git for Windows, or set {OVERRIDE} to its bash.exe{refused}");
    Err(Fault::new(Reason::NotFound, detail).with_hint(INSTALL))
}

fn probe(path: &Path, origin: Origin) -> Result<Found> {
    ensure!(!places::is_launcher(&path.to_string_lossy()), "that is the launcher of WSL, not Git Bash");
    ensure!(path.is_file(), "there is no such file");
    // git-bash.exe, for one, would open a window.
    ensure!(
        path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("bash.exe")),
        r"it is not Git's bin\bash.exe"
    );
    // In English, whatever the user's language.
    let answer = identify::answer(path, Some(("LC_ALL", "C".into())))?;
    let version = places::version_in(&answer)
        .with_context(|| format!("it is not Git Bash: --version gave {:?}", identify::one_line(&answer)))?;
    Ok(Found { path: path.to_owned(), version: version.to_owned(), origin })
}
