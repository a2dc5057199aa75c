//! `model-catalog.json`: what each role gets unless the user says otherwise.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../plugin/model-catalog.json")).expect("the tests read the catalogue")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    strongest_first: Vec<String>,
    profiles: BTreeMap<String, Profile>,
    roles: BTreeMap<String, Role>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Profile {
    pub effort: String,
    /// In order of preference.
    pub models: Vec<String>,
    /// Whether the role may only move up from the session's model. Otherwise it may only move down.
    pub at_least_session: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Role {
    profile: String,
    effort: Option<String>,
    at_least_session: Option<bool>,
}

impl Catalog {
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.roles.keys().map(String::as_str)
    }

    /// What may follow `routing.` in the settings.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.profiles.keys().map(String::as_str).chain(self.roles())
    }

    /// The name of a role's profile, and that profile with the role's own changes.
    pub(super) fn profile_of(&self, role: &str) -> Option<(&str, Profile)> {
        let role = self.roles.get(role)?;
        let mut profile = self.profiles.get(&role.profile)?.clone();
        profile.effort = role.effort.clone().unwrap_or(profile.effort);
        profile.at_least_session = role.at_least_session.unwrap_or(profile.at_least_session);
        Some((&role.profile, profile))
    }

    pub(super) fn strength(&self, model: &str) -> Option<usize> {
        self.strongest_first.iter().rev().position(|ranked| ranked == model)
    }
}
