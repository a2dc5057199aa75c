//! `omo.toml`: the user's, then the project's on top. No setting names a program, and only the user's an address.

mod keys;
pub mod notify;
pub mod routing;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use omo_host::{Layout, files};
use serde::{Deserialize, Serialize};

pub use keys::{KEYS, nearest};

const MAX_BYTES: u64 = 256 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// Whether a failed gate continues the turn, or ends it for the user to decide.
    pub auto_continue: bool,
    /// Additions to the working agreement: the user's, then the project's.
    pub agreement: Vec<String>,
    pub caps: Caps,
    /// Asked of every task, on top of what its tier asks.
    pub required_gates: Vec<RequiredGate>,
    /// Whether a loop needs the Oracle's verdict.
    pub loop_review: bool,
    /// `None` is all of them.
    pub enabled_skills: Option<Vec<String>>,
    pub disabled_skills: Vec<String>,
    pub rules: bool,
    /// Whether language servers check each edit.
    pub diagnostics: bool,
    /// Whether comments are checked after a patch.
    pub comments: bool,
    /// By profile or role name.
    pub routing: BTreeMap<String, Route>,
    #[serde(skip)]
    pub notify: notify::Notify,
    /// Each names its file or variable, and what was ignored.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Caps {
    pub continuations: u32,
    pub ultrawork_continuations: u32,
    pub same_stops: u32,
    pub review_rounds: u32,
    pub spawns: u32,
    pub check_minutes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequiredGate {
    Reread,
    Checks,
    ManualQa,
    AdversarialQa,
    Cleanup,
    /// The Oracle's verdict, for plans too.
    Review,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Route {
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_continue: true,
            agreement: Vec::new(),
            caps: Caps {
                continuations: 100,
                ultrawork_continuations: 500,
                same_stops: 3,
                review_rounds: 3,
                spawns: 60,
                check_minutes: 30,
            },
            required_gates: Vec::new(),
            loop_review: true,
            enabled_skills: None,
            disabled_skills: Vec::new(),
            rules: true,
            diagnostics: true,
            comments: true,
            routing: BTreeMap::new(),
            notify: notify::Notify::default(),
            problems: Vec::new(),
        }
    }
}

impl Settings {
    /// Never fails: what cannot be used is left out, and listed in `problems`.
    pub fn load(layout: &Layout, cwd: Option<&Path>) -> Self {
        let mut settings = Self::default();
        for (file, is_users) in Self::files(layout, cwd) {
            let problems = match read(&file, is_users) {
                Ok(text) => text.map(|text| settings.apply_file(&text, is_users)).unwrap_or_default(),
                Err(error) => vec![format!("ignored: {error}")],
            };
            settings.problems.extend(problems.into_iter().map(|problem| format!("{}: {problem}", file.display())));
        }
        let problems = settings.apply_notify_variables(|name| std::env::var(name).ok());
        settings.problems.extend(problems);
        settings
    }

    /// Where settings may be, and whether that file is the user's own.
    pub fn files(layout: &Layout, cwd: Option<&Path>) -> impl Iterator<Item = (PathBuf, bool)> {
        let user_file = layout.codex_home().join("omo.toml");
        let project_file = cwd.map(project_file).filter(|file| *file != user_file);
        [(user_file, true)].into_iter().chain(project_file.map(|file| (file, false)))
    }

    pub fn skill_is_active(&self, name: &str) -> bool {
        let has = |names: &[String]| names.iter().any(|listed| listed == name);
        self.enabled_skills.as_deref().is_none_or(has) && !has(&self.disabled_skills)
    }
}

/// Under the repository's root, since the sandbox lets the model write a `.codex` folder further down.
fn project_file(cwd: &Path) -> PathBuf {
    files::repository_root(cwd).unwrap_or(cwd).join(".codex").join("omo.toml")
}

fn read(file: &Path, may_be_link: bool) -> io::Result<Option<String>> {
    let Some(found) = files::optional(std::fs::metadata(file)).ok().flatten() else { return Ok(None) };
    if !may_be_link && file.ancestors().take(2).any(Path::is_symlink) {
        return Err(io::Error::other("a project's settings must be a plain file, not a link"));
    }
    if !found.is_file() || found.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is not a file of at most {} KB", MAX_BYTES / 1024)));
    }
    io::read_to_string(fs_err::File::open(file)?.take(MAX_BYTES)).map(Some)
}
