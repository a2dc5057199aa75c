//! Where notifications go. Only the user's own file and environment say so, and no message repeats a value.

use std::fmt;

use serde::{Deserialize, Serialize};
use toml::Value;
use url::{Host, Url};

use crate::Settings;

/// Each overrides its key.
pub const VARIABLES: [(&str, &str); 5] = [
    ("OMO_DISCORD_WEBHOOK_URL", "notify.discord.webhook_url"),
    ("OMO_SLACK_WEBHOOK_URL", "notify.slack.webhook_url"),
    ("OMO_TELEGRAM_BOT_TOKEN", "notify.telegram.bot_token"),
    ("OMO_TELEGRAM_CHAT_ID", "notify.telegram.chat_id"),
    ("OMO_TELEGRAM_API_BASE", "notify.telegram.api_base"),
];
const TELEGRAM_API: &str = "https://api.telegram.org";
/// Shorter parts of an address are words such as `webhooks`.
const SHORTEST_SECRET: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Channel {
    Discord,
    Slack,
    Telegram,
}

impl Channel {
    pub const ALL: [Self; 3] = [Self::Discord, Self::Slack, Self::Telegram];

    /// The keys and variables that turn it on, as a phrase.
    pub fn settings(self) -> String {
        let own = VARIABLES.iter().filter(|(_, key)| key.contains(&self.to_string()) && !key.ends_with("api_base"));
        own.map(|(variable, key)| format!("`{key}` (or {variable})")).collect::<Vec<_>>().join(" and ")
    }
}

/// Not `Serialize`, and its `Debug` names only the channels: the addresses are secrets.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Notify {
    pub(crate) discord: Option<Url>,
    pub(crate) slack: Option<Url>,
    pub(crate) telegram_token: Option<String>,
    pub(crate) telegram_chat: Option<String>,
    pub(crate) telegram_api: Option<Url>,
}

/// One channel that is on. Not `Debug`.
pub struct Target {
    pub channel: Channel,
    pub address: Url,
    /// Telegram's.
    pub chat: Option<String>,
}

impl fmt::Debug for Notify {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.channels()).finish()
    }
}

impl Notify {
    pub fn channels(&self) -> Vec<Channel> {
        Channel::ALL.into_iter().filter(|channel| self.target(*channel).is_some()).collect()
    }

    pub fn target(&self, channel: Channel) -> Option<Target> {
        let (address, chat) = match channel {
            Channel::Discord => (self.discord.clone()?, None),
            Channel::Slack => (self.slack.clone()?, None),
            Channel::Telegram => {
                let (token, chat) = (self.telegram_token.as_ref()?, self.telegram_chat.clone()?);
                let mut address = self.telegram_api.clone().or_else(|| TELEGRAM_API.parse().ok())?;
                address.path_segments_mut().ok()?.pop_if_empty().extend([&format!("bot{token}"), "sendMessage"]);
                (address, Some(chat))
            }
        };
        Some(Target { channel, address, chat })
    }

    /// For text that came from elsewhere, such as a server's complaint.
    pub fn without_secrets(&self, text: &str) -> String {
        let addresses = [&self.discord, &self.slack, &self.telegram_api].into_iter().flatten();
        let parts = addresses.flat_map(|address| address.path().split('/').chain(address.password()));
        let token = self.telegram_token.iter().filter_map(|token| token.rsplit(':').next());
        let secrets = parts.filter(|part| part.len() >= SHORTEST_SECRET).chain(token);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }
}

impl Settings {
    /// Lays the environment over the user's file. Returns the problems of both together.
    pub(crate) fn apply_notify_variables(&mut self, variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let mut problems = Vec::new();
        for (name, key) in VARIABLES {
            if let Some(text) = variable(name).filter(|text| !text.trim().is_empty()) {
                problems.extend(self.set(key, Value::String(text)).err().map(|problem| format!("{name}: {problem}")));
            }
        }
        if self.notify.telegram_token.is_some() != self.notify.telegram_chat.is_some() {
            problems.push(format!("Telegram is off, because it needs both {}", Channel::Telegram.settings()));
        }
        problems
    }
}

pub fn is_loopback(address: &Url) -> bool {
    match address.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}

pub(crate) fn address(value: Value) -> Result<Url, String> {
    let parsed = value.as_str().and_then(|text| Url::parse(text.trim()).ok());
    parsed
        .filter(|address| address.scheme() == "https" || (address.scheme() == "http" && is_loopback(address)))
        .ok_or_else(|| "it takes a whole https:// address; http:// is only for this machine".to_owned())
}

/// Often copied from an address, with the `bot` before it.
pub(crate) fn bot_token(value: Value) -> Result<String, String> {
    let token = value.as_str().unwrap_or_default().trim().trim_start_matches("bot");
    match token.split_once(':') {
        Some((bot, secret)) if bot.parse::<u64>().is_ok() && is_word(secret) => Ok(token.to_owned()),
        _ => Err("it takes the token that BotFather gave: digits, a colon and a word".to_owned()),
    }
}

pub(crate) fn chat_id(value: Value) -> Result<String, String> {
    let number = value.as_integer().map(|number| number.to_string());
    let chat = number.as_deref().or(value.as_str()).unwrap_or_default().trim();
    let is_valid = chat.parse::<i64>().is_ok() || chat.strip_prefix('@').is_some_and(is_word);
    is_valid.then(|| chat.to_owned()).ok_or_else(|| "it takes a chat's number, or a channel's @name".to_owned())
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "12:never-shown-anywhere";

    #[test]
    fn a_variable_overrides_the_file_and_values_are_taken_as_pasted() {
        let mut settings = Settings::default();
        let file = "[notify.telegram]\nbot_token = '1:old'\nchat_id = -100\napi_base = 'http://localhost:8081/tg/'";
        assert_eq!(settings.apply(file), [""; 0]);
        let variable = |name: &str| Some(if name.ends_with("TOKEN") { format!(" bot{TOKEN}\r") } else { " ".into() });
        assert_eq!(settings.apply_notify_variables(variable), [""; 0]);
        let target = settings.notify.target(Channel::Telegram).unwrap();
        assert_eq!(target.address.as_str(), format!("http://localhost:8081/tg/bot{TOKEN}/sendMessage"));
        assert_eq!(target.chat.as_deref(), Some("-100"));
        assert!(!format!("{settings:?} {}", serde_json::to_string(&settings).unwrap()).contains("never-shown"));
    }

    #[test]
    fn a_bad_value_is_explained_and_never_repeated() {
        for (line, why) in [
            ("slack.webhook_url = 'http://chat.example/never-shown'", "https://"),
            ("discord.webhook_url = ['never-shown']", "https://"),
            ("telegram.bot_token = '12:never-shown/..'", "BotFather"),
            ("telegram.chat_id = 'never-shown'", "@name"),
            ("telegram.bot_token = '12:never-shown'", "needs both"),
            ("slack.webhook = 'never-shown'", "`notify.slack.webhook_url`"),
            ("slack.webhook_url = never-shown", "line 2"),
        ] {
            let mut settings = Settings::default();
            let problems = [settings.apply(&format!("[notify]\n{line}")), settings.apply_notify_variables(|_| None)];
            let problems = problems.concat().concat();
            assert!(problems.contains(why) && !problems.contains("never-shown"), "{problems}");
            assert_eq!(settings.notify.channels(), []);
        }
    }
}
