//! What Codex itself says about its login and hooks. No model is called.

use std::path::PathBuf;

use anyhow::{Context, Result};
use omo_host::PLUGIN_ID;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use crate::rpc::Peer;

pub struct Survey {
    pub login: Login,
    /// Everyone's hooks, not only omo's.
    pub hooks: Vec<Hook>,
    /// Hook files that Codex could not use.
    pub hook_problems: Vec<String>,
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
    pub command: Option<String>,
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
        self.hooks.iter().filter(|hook| hook.plugin_id.as_deref() == Some(PLUGIN_ID)).collect()
    }
}

impl Codex<'_> {
    pub fn survey(&self) -> Result<Survey> {
        let mut command = self.command();
        command.arg("app-server");
        let mut server = Peer::app_server(command)?;

        let account = server.request("account/read", json!({}))?;
        let login = match (&account["account"], &account["requiresOpenaiAuth"]) {
            (Value::Null, Value::Bool(false)) => Login::NotNeeded,
            (Value::Null, _) => Login::LoggedOut,
            _ => Login::LoggedIn,
        };
        let listing = server.request("hooks/list", json!({ "cwds": [self.layout.codex_home()] }))?;
        let listing = &listing["data"][0];
        let problems = ["errors", "warnings"].into_iter().filter_map(|key| listing[key].as_array()).flatten();
        Ok(Survey {
            login,
            hooks: Vec::deserialize(&listing["hooks"]).context("its list of hooks has an unknown form")?,
            hook_problems: problems
                .map(|problem| problem.as_str().map_or_else(|| problem.to_string(), str::to_owned))
                .collect(),
        })
    }
}
