//! The installed omo binaries, one per release.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use omo_host::hint::TERMINAL;
use omo_host::lock::Lock;
use omo_host::{Layout, files, process};

use crate::fault::{Fault, Reason};
use crate::plugin::Plugin;
use crate::setup::link;

const IN_USE: &str = "in-use.lock";
/// The launcher may have to build from source.
const PLACING_LIMIT: Duration = Duration::from_secs(3600);

/// Keeps this binary from being cleared out while the guard lives.
pub fn hold_own(layout: &Layout) -> Option<Lock> {
    let folder = std::env::current_exe().ok()?.parent()?.to_owned();
    let installed = same_file(folder.parent()?, &layout.binaries());
    installed.then(|| Lock::shared(&folder.join(IN_USE)).ok())?
}

/// Has the launcher put the plugin's binary in place, if it is not there yet.
pub fn ensure(layout: &Layout, plugin: &Plugin) -> Result<PathBuf, Fault> {
    let binary = plugin.binary(layout);
    // The Windows launcher would need PowerShell, whose scripts a company's policy may forbid.
    if cfg!(windows)
        && !binary.is_file()
        && let Some(own) = std::env::current_exe().ok().filter(|own| plugin.names(own))
    {
        files::write_atomic(&binary, fs_err::read(own)?)?;
    }
    if !binary.is_file() {
        let mut launcher = Command::new(plugin.launcher());
        launcher.arg("--version");
        let output = process::run(launcher, PLACING_LIMIT).map_err(|error| Fault::new(Reason::CannotRun, error))?;
        if !output.succeeded() {
            let hint = format!("{} bootstrap", TERMINAL.program(&plugin.launcher()));
            return Err(Fault::new(Reason::NoBinary, output.complaint()).with_hint(hint));
        }
    }
    Ok(binary)
}

/// Removes the other releases that no process holds, and what a source build left. Returns their names.
pub fn clear_unused(layout: &Layout, current: &Plugin) -> io::Result<Vec<String>> {
    let mut cleared = Vec::new();
    for path in files::children(&layout.binaries()) {
        if !path.is_dir() {
            files::remove(&path)?;
        } else if !path.ends_with(&current.release)
            && let Some(_unused) = Lock::try_exclusive(&path.join(IN_USE))?
        {
            files::evict_running(&path);
            files::remove(&path)?;
            cleared.push(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        }
    }
    files::remove(&layout.data().join("build"))?;
    Ok(cleared)
}

/// How to start omo from a terminal: `omo` if PATH leads to it, else its full path.
pub fn own_command(layout: &Layout) -> String {
    // The installed binary outlasts a build folder or a download.
    let installed = Plugin::installed(layout).map(|plugin| plugin.binary(layout)).filter(|binary| binary.is_file());
    let own = installed.or_else(|| std::env::current_exe().ok()).unwrap_or_else(|| "omo".into());
    command_for(layout, "omo", &own)
}

/// A command that starts `program` for this Codex home, as a person would type it.
pub fn command_for(layout: &Layout, name: &str, program: &Path) -> String {
    let on_path = which::which(name).is_ok_and(|found| {
        same_file(&found, program) || link::target(&found).is_some_and(|target| same_file(&target, program))
    });
    let word = if on_path { name.to_owned() } else { TERMINAL.program(program) };
    let home_is_implied = Layout::default_codex_home().is_some_and(|home| home == layout.codex_home())
        || (name == "omo" && program.starts_with(layout.binaries()));
    if home_is_implied { word } else { TERMINAL.with_variable("CODEX_HOME", layout.codex_home(), &word) }
}

pub fn same_file(one: &Path, other: &Path) -> bool {
    matches!((dunce::canonicalize(one), dunce::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}
