//! Runs one SessionStart hook the way Codex does.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use omo_bootstrap::codex::Hook;
use omo_host::{Layout, process};
use serde_json::json;

use super::verdict;

pub const SOURCE: &str = "startup";
/// Codex's default is ten minutes.
const MAX_SECONDS: u64 = 30;

/// How it went, in words that follow the hook's name. `Err` is a fault of the hook.
pub fn run(layout: &Layout, project: &Path, hook: &Hook) -> Result<String, String> {
    let event = json!({
        "hook_event_name": "SessionStart", "source": SOURCE, "session_id": "omo-doctor", "transcript_path": null,
        "cwd": project.to_string_lossy(), "model": "", "permission_mode": "default",
    });
    let limit = Duration::from_secs(hook.timeout_sec.min(MAX_SECONDS));
    let began = Instant::now();
    let output = process::input(event.to_string().as_bytes())
        .and_then(|input| process::start(command(layout, project, hook), input))
        .and_then(|started| process::collect(started, limit))
        .map_err(|error| format!("could not be run: {error}"))?;
    verdict::of(&output, began.elapsed().min(limit), hook.is_async)
}

fn command(layout: &Layout, project: &Path, hook: &Hook) -> Command {
    let (shell, flags): (PathBuf, &[&str]) = if cfg!(windows) {
        ("powershell".into(), &["-NoProfile", "-Command"])
    } else {
        (env::var_os("SHELL").map_or_else(|| "/bin/sh".into(), PathBuf::from), &["-c"])
    };
    let mut command = Command::new(shell);
    let mut line = hook.command.clone().unwrap_or_default();
    for (name, folder) in plugin_folders(layout, hook).into_iter().flatten() {
        for name in [name.to_owned(), format!("CLAUDE_{name}")] {
            line = line.replace(&format!("${{{name}}}"), &folder.to_string_lossy());
            command.env(name, &folder);
        }
    }
    command.args(flags).arg(line).current_dir(project);
    command
}

fn plugin_folders(layout: &Layout, hook: &Hook) -> Option<[(&'static str, PathBuf); 2]> {
    let (name, marketplace) = hook.plugin_id.as_ref()?.split_once('@')?;
    let versions = Path::new("cache").join(marketplace).join(name);
    let root = hook.source_path.ancestors().find(|it| it.parent().is_some_and(|parent| parent.ends_with(&versions)))?;
    let data = layout.data().with_file_name(format!("{name}-{marketplace}"));
    Some([("PLUGIN_ROOT", root.to_owned()), ("PLUGIN_DATA", data)])
}
