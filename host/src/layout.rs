//! The folders that omo uses inside a Codex home.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const MARKETPLACE: &str = "sisyphuslabs";
pub const PLUGIN_NAME: &str = "omo";
pub const PLUGIN_ID: &str = "omo@sisyphuslabs";

const DATA: &str = "plugins/data/omo-sisyphuslabs";

#[derive(Clone, Debug)]
pub struct Layout {
    codex_home: PathBuf,
}

impl Layout {
    pub fn new(codex_home: impl Into<PathBuf>) -> Self {
        Self { codex_home: codex_home.into() }
    }

    /// `CODEX_HOME`, else the home that this binary is installed in, else `~/.codex`.
    pub fn discover() -> Result<Self> {
        let home = env::var_os("CODEX_HOME")
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
            .or_else(|| home_holding(&dunce::canonicalize(env::current_exe().ok()?).ok()?))
            .or_else(Self::default_codex_home)
            .context("cannot find the home folder; set CODEX_HOME")?;
        Ok(Self::new(std::path::absolute(home)?))
    }

    pub fn default_codex_home() -> Option<PathBuf> {
        Some(env::home_dir()?.join(".codex"))
    }

    pub fn codex_home(&self) -> &Path {
        &self.codex_home
    }

    pub fn codex_config(&self) -> PathBuf {
        self.codex_home.join("config.toml")
    }

    pub fn roles(&self) -> PathBuf {
        self.codex_home.join("agents")
    }

    /// Pinned tools, one folder each.
    pub fn runtime(&self) -> PathBuf {
        self.codex_home.join("runtime")
    }

    /// What `omo lsp setup` installs, one folder per server.
    pub fn language_servers(&self) -> PathBuf {
        self.runtime().join("omo-language-servers")
    }

    /// Teams' worktrees. Not in `data`, so that an uninstall takes no uncommitted work.
    pub fn teams(&self) -> PathBuf {
        self.codex_home.join("omo-teams")
    }

    /// Codex's copies of the plugin, one folder per version. Never written by omo.
    pub fn plugin_cache(&self) -> PathBuf {
        self.join("plugins/cache").join(MARKETPLACE).join(PLUGIN_NAME)
    }

    /// The folder that the model's shell can read but not write.
    pub fn data(&self) -> PathBuf {
        self.join(DATA)
    }

    /// One folder per release, each holding an `omo` binary.
    pub fn binaries(&self) -> PathBuf {
        self.data().join("bin")
    }

    pub fn bootstrap(&self) -> PathBuf {
        self.data().join("bootstrap")
    }

    // Part by part, so that Windows paths print with one kind of slash.
    fn join(&self, relative: &str) -> PathBuf {
        relative.split('/').fold(self.codex_home.clone(), |path, part| path.join(part))
    }
}

fn home_holding(binary: &Path) -> Option<PathBuf> {
    let data = binary.ancestors().find(|folder| folder.ends_with(DATA))?;
    data.ancestors().nth(Path::new(DATA).components().count()).map(Path::to_owned)
}
