//! What Codex itself says about its login and hooks. No model is called.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use omo_host::PLUGIN_ID;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use crate::rpc::Peer;

pub struct Survey {
    pub login: Login,
    /// With no project's settings.
    pub at_home: Hooks,
    pub in_project: Hooks,
}

/// Everyone's hooks, not only omo's.
#[derive(Debug)]
pub struct Hooks {
    pub loaded: Vec<Hook>,
    /// Hook files that Codex could not use.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Login {
    #[strum(to_string = "logged in")]
    LoggedIn,
    #[strum(to_string = "the model provider needs no login")]
    NotNeeded,
    #[strum(to_string = "not logged in")]
    LoggedOut,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hook {
    pub plugin_id: Option<String>,
    pub event_name: String,
    pub matcher: Option<String>,
    pub command: Option<String>,
    pub timeout_sec: u64,
    #[serde(default, rename = "async")]
    pub is_async: bool,
    pub source_path: PathBuf,
    pub enabled: bool,
    pub trust_status: Trust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trust {
    #[serde(alias = "managed")]
    Trusted,
    Modified,
    #[serde(other)]
    Untrusted,
}

impl Survey {
    pub fn our_hooks(&self) -> Vec<&Hook> {
        self.at_home.loaded.iter().filter(|hook| hook.is_ours()).collect()
    }
}

impl Hook {
    pub fn is_ours(&self) -> bool {
        self.plugin_id.as_deref() == Some(PLUGIN_ID)
    }
}

impl Hooks {
    fn read(listing: &Value) -> Result<Self> {
        let problems = ["errors", "warnings"].into_iter().filter_map(|key| listing[key].as_array()).flatten();
        Ok(Self {
            loaded: Vec::deserialize(&listing["hooks"]).context("its list of hooks has an unknown form")?,
            problems: problems
                .map(|problem| problem.as_str().map_or_else(|| problem.to_string(), str::to_owned))
                .collect(),
        })
    }
}

impl Codex<'_> {
    pub fn survey(&self) -> Result<Survey> {
        self.survey_in(self.layout.codex_home())
    }

    pub fn survey_in(&self, project: &Path) -> Result<Survey> {
        let mut command = self.command();
        command.arg("app-server");
        let mut server = Peer::app_server(command)?;

        let account = server.request("account/read", json!({}))?;
        let login = match (&account["account"], &account["requiresOpenaiAuth"]) {
            (Value::Null, Value::Bool(false)) => Login::NotNeeded,
            (Value::Null, _) => Login::LoggedOut,
            _ => Login::LoggedIn,
        };
        let folders = [self.layout.codex_home(), project].map(Path::to_string_lossy);
        let listed = &server.request("hooks/list", json!({ "cwds": folders }))?["data"];
        Ok(Survey { login, at_home: Hooks::read(&listed[0])?, in_project: Hooks::read(&listed[1])? })
    }
}
