//! Finds a server's program, and writes the line that starts it.

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use omo_host::Layout;
use omo_host::files::children;
use serde_json::{Value, json};
use shell_words::quote;

use super::Server;
use super::config::merge;
use crate::check::script_word;

const PROJECT_FOLDERS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];

/// `None` if the program is not installed. `folders` are those above the file, nearest first.
pub fn script(server: &Server, layout: &Layout, folders: &[&Path]) -> Option<String> {
    let mut words = shell_words::split(&server.command).ok()?;
    let name = words.first_mut()?;
    let ours = layout.language_servers().join(&server.id).join(PROJECT_FOLDERS[0]);
    let projects = folders.iter().flat_map(|folder| PROJECT_FOLDERS.map(|programs| folder.join(programs)));
    let path = env::var_os("PATH").unwrap_or_default();
    let program = [ours]
        .into_iter()
        .chain(projects)
        .chain(env::split_paths(&path).filter(|folder| folder.is_absolute()))
        .filter_map(|folder| which::which(folder.join(&name)).ok())
        .find(|program| !is_empty_proxy(program))?;
    *name = for_bash(program).to_str()?.replace(MAIN_SEPARATOR, "/");

    let mut script = String::new();
    if let Some(node) = (!server.npm.is_empty()).then(|| pinned_node(layout)).flatten() {
        let folder = script_word(&node);
        // A drive's colon would split the entry.
        let folder = if cfg!(windows) { format!("\"$(cygpath -u {folder})\"") } else { folder };
        script += &format!("export PATH={folder}:\"$PATH\"; ");
    }
    for (variable, value) in &server.env {
        script += &format!("export {}; ", quote(&format!("{variable}={value}")));
    }
    Some(format!("{script}exec {}", shell_words::join(words)))
}

pub fn options(server: &Server, layout: &Layout, folders: &[&Path]) -> Option<Value> {
    if !server.needs_tsdk {
        return server.initialization.clone();
    }
    let ours = layout.language_servers().join(&server.id);
    let mut libraries = folders.iter().copied().chain([&*ours]).map(|it| it.join("node_modules/typescript/lib"));
    let mut options = json!({"typescript": {"tsdk": libraries.find(|it| it.join("typescript.js").is_file())}});
    server.initialization.iter().for_each(|over| merge(&mut options, over.clone()));
    Some(options)
}

/// npm puts a shell script beside each `.cmd` shim. It spares the arguments a second reading by cmd.
fn for_bash(program: PathBuf) -> PathBuf {
    let is_shim = program.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cmd"));
    Some(program.with_extension("")).filter(|script| is_shim && script.is_file()).unwrap_or(program)
}

/// The folder of the Node that omo provisions where the machine has none, or too old a one.
fn pinned_node(layout: &Layout) -> Option<PathBuf> {
    let versions = children(&layout.runtime().join("node"));
    let mut folders = versions.into_iter().rev().flat_map(|version| [version.join("bin"), version]);
    folders.find(|folder| which::which(folder.join("node")).is_ok())
}

/// rustup puts a copy of itself on PATH under this name, whether or not a toolchain has the component.
fn is_empty_proxy(program: &Path) -> bool {
    let (Some(folder), Some(name)) = (program.parent(), program.file_name()) else { return false };
    let size = |path: &Path| path.metadata().ok().map(|found| found.len());
    let rustup = folder.join("rustup").with_extension(env::consts::EXE_EXTENSION);
    if !program.with_extension("").ends_with("rust-analyzer") || size(program) != size(&rustup) {
        return false;
    }
    // Codex does not pass RUSTUP_HOME on to its servers. It usually lies beside Cargo's home.
    let beside = ["../../rustup", "../../.rustup"].map(|home| Some(folder.join(home)));
    let named = [env::var_os("RUSTUP_HOME").map(PathBuf::from), env::home_dir().map(|home| home.join(".rustup"))];
    let mut toolchains = named.into_iter().chain(beside).flatten().flat_map(|home| children(&home.join("toolchains")));
    !toolchains.any(|toolchain| toolchain.join("bin").join(name).exists())
}
