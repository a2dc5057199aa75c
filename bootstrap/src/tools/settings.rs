//! What the user's environment says about finding and downloading tools.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::fault::{Fault, Reason};

pub(super) const AST_GREP_PATH: &str = "OMO_AST_GREP_SG_PATH";
pub(super) const NODE_MIRROR: &str = "OMO_NODE_MIRROR";
pub(super) const REGISTRY: &str = "npm_config_registry";
pub(super) const TIMEOUT: &str = "OMO_DOWNLOAD_TIMEOUT_SECS";

const DEFAULT_SILENCE: Duration = Duration::from_secs(30);
const MAX_SILENCE_SECS: u64 = 86_400;

/// Values are checked when they are used, so that a bad one stops only the tool that needs it.
/// Not `Debug`, because an address may hold a password.
#[derive(Clone, Default)]
pub struct Settings {
    pub search_path: Vec<PathBuf>,
    /// Where the Codex App's own CLI may be.
    pub app_programs: Vec<PathBuf>,
    pub ast_grep_path: Option<PathBuf>,
    pub node_mirror: Option<String>,
    pub registry: Option<String>,
    pub timeout_secs: Option<String>,
}

impl Settings {
    pub fn from_env() -> Self {
        let text = |name: &str| variable(name).map(|value| value.to_string_lossy().trim().to_owned());
        // A relative entry would run programs from whichever project is open.
        let search_path = env::split_paths(&variable("PATH").unwrap_or_default()).filter(|f| f.is_absolute()).collect();
        Self {
            search_path,
            app_programs: app_programs(),
            ast_grep_path: variable(AST_GREP_PATH).map(PathBuf::from),
            node_mirror: text(NODE_MIRROR),
            registry: text(REGISTRY).or_else(|| text(&REGISTRY.to_uppercase())),
            timeout_secs: text(TIMEOUT),
        }
    }

    /// How long a download may stay silent.
    pub(super) fn silence(&self) -> Result<Duration, Fault> {
        let Some(text) = &self.timeout_secs else { return Ok(DEFAULT_SILENCE) };
        match text.parse() {
            Ok(seconds @ 1..=MAX_SILENCE_SECS) => Ok(Duration::from_secs(seconds)),
            _ => Err(Fault::new(
                Reason::BadOverride,
                format!("{TIMEOUT} is {text:?}; unset it, or give whole seconds from 1 to {MAX_SILENCE_SECS}"),
            )),
        }
    }
}

/// A blank value counts as unset.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.to_string_lossy().trim().is_empty())
}

fn app_programs() -> Vec<PathBuf> {
    if cfg!(target_os = "macos") {
        // The app also ships under ChatGPT's name.
        let apps = ["Codex.app", "ChatGPT.app"];
        let inside =
            |root: PathBuf| apps.map(|app| root.join("Applications").join(app).join("Contents/Resources/codex"));
        [PathBuf::from("/")].into_iter().chain(env::home_dir()).flat_map(inside).collect()
    } else if let Some(local) = variable("LOCALAPPDATA").filter(|_| cfg!(windows)) {
        // The Store's copy cannot be run from outside, so the app unpacks one here, in a folder per build.
        let bin = Path::new(&local).join(r"OpenAI\Codex\bin");
        let mut builds: Vec<_> = bin.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        builds.sort_by_key(|build| std::cmp::Reverse(build.metadata().and_then(|found| found.modified()).ok()));
        builds.into_iter().chain([bin]).map(|folder| folder.join("codex.exe")).collect()
    } else {
        Vec::new()
    }
}
