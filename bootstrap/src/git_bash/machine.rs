//! Reads the places to look in from the environment and the registry.

use std::env;
use std::path::{Path, PathBuf};

use super::places::Places;
use crate::tools::Settings;

pub(super) fn places() -> Places {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    let named = |names: &[&str]| -> Vec<String> {
        names.iter().filter_map(|name| env::var(name).ok()).filter(|folder| Path::new(folder).is_absolute()).collect()
    };
    let mut scoop = named(&["SCOOP", "SCOOP_GLOBAL"]);
    scoop.extend(named(&["USERPROFILE", "ProgramData"]).iter().map(|folder| format!(r"{folder}\scoop")));
    let path = Settings::from_env().search_path;
    Places {
        registered: registered(),
        program_files: named(&["ProgramW6432", "ProgramFiles", "ProgramFiles(x86)"]),
        local_app_data: named(&["LOCALAPPDATA"]),
        scoop,
        with_git: path.iter().filter(|folder| folder.join("git.exe").is_file()).map(text).collect(),
        path: path.iter().map(text).collect(),
    }
}

#[cfg(windows)]
fn registered() -> Vec<String> {
    use windows_registry::{CURRENT_USER, LOCAL_MACHINE};
    [LOCAL_MACHINE, CURRENT_USER]
        .iter()
        .filter_map(|hive| hive.open(r"SOFTWARE\GitForWindows").ok()?.get_string("InstallPath").ok())
        .collect()
}

#[cfg(not(windows))]
fn registered() -> Vec<String> {
    Vec::new()
}
