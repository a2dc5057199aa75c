//! `--codex-autonomous`: the only code that touches Codex's permissions.

use omo_host::Layout;
use toml_edit::{Item, Value};

use super::Config;
use crate::fault::Fault;
use crate::receipt::{ConfigChange, Receipt};

pub struct Setting {
    pub key: &'static str,
    pub value: &'static str,
    turns_off: &'static str,
}

const APPROVALS: Setting = Setting { key: "approval_policy", value: "never", turns_off: "approval prompts" };
const SANDBOX_MODE: Setting = Setting { key: "sandbox_mode", value: "danger-full-access", turns_off: "the sandbox" };
const PROFILE: Setting = Setting { key: "default_permissions", value: ":danger-full-access", turns_off: "the sandbox" };

impl Setting {
    fn is_set(&self, config: &Config) -> bool {
        config.text_at(&[self.key]) == Some(self.value)
    }

    pub fn describe(&self) -> String {
        format!("{} ({} = \"{}\")", self.turns_off, self.key, self.value)
    }
}

/// A config with permission profiles is governed by them, not by `sandbox_mode`.
fn sandbox_setting(config: &Config) -> Setting {
    if config.get(&[PROFILE.key]).is_some() { PROFILE } else { SANDBOX_MODE }
}

/// The setting that has the sandbox off, if one does.
pub fn sandbox_switch(config: &Config) -> Option<Setting> {
    Some(sandbox_setting(config)).filter(|setting| setting.is_set(config))
}

pub fn missing(config: &Config) -> Vec<Setting> {
    [APPROVALS, sandbox_setting(config)].into_iter().filter(|setting| !setting.is_set(config)).collect()
}

pub fn apply(layout: &Layout, receipt: &mut Receipt) -> Result<Vec<Setting>, Fault> {
    let mut config = Config::read(layout)?;
    let settings = missing(&config);
    for setting in &settings {
        let before =
            config.get(&[setting.key]).and_then(Item::as_value).map(|old| old.clone().decorated("", "").to_string());
        receipt.config.insert(setting.key.to_owned(), ConfigChange { before, written: setting.value.to_owned() });
        set(&mut config, setting.key, setting.value.into());
    }
    receipt.store(layout)?;
    config.save()?;
    Ok(settings)
}

/// Puts back each value that is still the one omo wrote. Returns their keys.
pub fn revert<'a>(config: &mut Config, receipt: &'a Receipt) -> Vec<&'a str> {
    let mut reverted = Vec::new();
    for (key, change) in &receipt.config {
        if config.text_at(&[key]) == Some(&change.written) {
            match change.before.as_ref().and_then(|text| text.parse().ok()) {
                Some(value) => set(config, key, value),
                None => drop(config.remove(&[key])),
            }
            reverted.push(key.as_str());
        }
    }
    reverted
}

fn set(config: &mut Config, key: &str, mut value: Value) {
    if let Some(old) = config.get(&[key]).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    config.document[key] = Item::Value(value);
}
