//! What Codex's own files say about models: which the account has, and which the user chose there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use omo_host::saved::without_bom;
use omo_host::{Layout, files};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Thread;
use crate::Route;

const OPENAI: &str = "openai";
/// Codex renews the list whenever it starts, so one this old was left by an earlier sign-in.
const MAX_CACHE_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Account {
    /// Empty when omo cannot tell.
    pub(super) models: Vec<Model>,
    #[serde(skip)]
    config: Config,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Model {
    pub slug: String,
    pub default_reasoning_level: Option<String>,
    supported_reasoning_levels: Vec<Level>,
    #[serde(default)]
    priority: i64,
}

#[derive(Clone, Debug, Deserialize)]
struct Level {
    effort: String,
}

/// The keys that count here, in `config.toml` or in a role's file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Config {
    model: Option<String>,
    model_reasoning_effort: Option<String>,
    model_provider: Option<String>,
    model_catalog_json: Option<PathBuf>,
    agents: Agents,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Agents {
    default_subagent_model: Option<String>,
    default_subagent_reasoning_effort: Option<String>,
}

impl Account {
    /// `provider` is the thread's own, which a flag can set without a trace in `config.toml`.
    pub fn read(layout: &Layout, provider: Option<&str>) -> Self {
        let config: Config = read_toml(&layout.codex_config()).unwrap_or_default();
        let configured = config.model_provider.as_deref().unwrap_or(OPENAI);
        let cache = layout.codex_home().join("models_cache.json");
        let age = cache.metadata().and_then(|file| file.modified()).map(|time| time.elapsed().unwrap_or_default());
        let list = match &config.model_catalog_json {
            _ if provider.is_some_and(|provider| provider != configured) => None,
            Some(file) => Some(layout.codex_home().join(file)),
            None => (configured == OPENAI && age.is_ok_and(|age| age < MAX_CACHE_AGE)).then_some(cache),
        };
        let listed =
            list.and_then(|file| serde_json::from_slice(&files::read(&file, files::SETTINGS_MEGABYTES).ok()?).ok());
        Self { config, ..listed.unwrap_or_default() }
    }

    pub fn is_known(&self) -> bool {
        !self.models.is_empty()
    }

    /// A new session that is started with no flag.
    pub fn usual_thread(&self) -> Thread {
        let first = || self.models.iter().min_by_key(|model| model.priority).map(|model| model.slug.clone());
        let model = self.config.model.clone().or_else(first).unwrap_or_default();
        self.thread(model, self.config.model_reasoning_effort.clone())
    }

    /// With no effort set, Codex uses the model's default.
    pub fn thread(&self, model: String, effort: Option<String>) -> Thread {
        Thread { effort: effort.or_else(|| self.model(&model)?.default_reasoning_level.clone()), model }
    }

    pub(super) fn model(&self, slug: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.slug.eq_ignore_ascii_case(slug))
    }

    pub(super) fn has_subagent_defaults(&self) -> bool {
        let agents = &self.config.agents;
        agents.default_subagent_model.is_some() || agents.default_subagent_reasoning_effort.is_some()
    }
}

impl Model {
    pub fn efforts(&self) -> impl Iterator<Item = &str> {
        self.supported_reasoning_levels.iter().map(|level| level.effort.as_str())
    }

    pub fn has(&self, effort: &str) -> bool {
        self.efforts().any(|known| known == effort)
    }
}

/// A model or effort that the user wrote into a role's file, and that file. Codex puts it above a spawn's own.
pub fn pinned(layout: &Layout, cwd: Option<&Path>, role: &str) -> Option<(PathBuf, Route)> {
    let project = cwd.map(|cwd| files::repository_root(cwd).unwrap_or(cwd).join(".codex").join("agents"));
    let mut files = project.into_iter().chain([layout.roles()]).map(|folder| folder.join(format!("{role}.toml")));
    let file = files.find(|file| file.is_file())?;
    let config: Config = read_toml(&file)?;
    let route = Route { model: config.model, effort: config.model_reasoning_effort };
    (route != Route::default()).then_some((file, route))
}

/// Codex itself reports a file that it cannot read.
fn read_toml<T: DeserializeOwned>(file: &Path) -> Option<T> {
    toml::from_str(without_bom(&files::read_settings(file).ok()?)).ok()
}
