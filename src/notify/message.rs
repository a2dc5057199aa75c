//! A notice as each service takes it: within its size, and as text that it will not interpret.

use omo_harness::text;
use omo_settings::notify::{Channel, Target};
use serde_json::{Value, json};
use url::Url;

const DISCORD_HOSTS: [&str; 4] = ["discord.com", "ptb.discord.com", "canary.discord.com", "discordapp.com"];
const DISCORD_LIMIT: usize = 2000;
const SLACK_LIMIT: usize = 3000;
const TELEGRAM_LIMIT: usize = 4096;
const SUPPRESS_EMBEDS: u32 = 1 << 2;

/// Discord may block a client that does not name itself in this form.
pub fn user_agent(channel: Channel) -> String {
    let version = env!("CARGO_PKG_VERSION");
    if channel == Channel::Discord { format!("DiscordBot (omo, {version})") } else { format!("omo/{version}") }
}

pub fn address(target: &Target) -> Url {
    if target.channel == Channel::Discord { for_discord(target.address.clone()) } else { target.address.clone() }
}

fn for_discord(mut address: Url) -> Url {
    // A copied address names no version, and the old one that it gets may count its pauses in milliseconds.
    let is_discords = address.domain().is_some_and(|name| DISCORD_HOSTS.contains(&name));
    if let Some(webhook) = address.path().strip_prefix("/api/webhooks/").filter(|_| is_discords) {
        address.set_path(&format!("/api/v10/webhooks/{webhook}"));
    }
    // Otherwise Discord reports success for a message that it did not save.
    if address.query_pairs().all(|(name, _)| name != "wait") {
        address.query_pairs_mut().append_pair("wait", "true");
    }
    address
}

pub fn body(target: &Target, notice: &str) -> Value {
    match target.channel {
        Channel::Discord => json!({
            "content": fitted(notice, DISCORD_LIMIT, code_block),
            "allowed_mentions": {"parse": []},
            "flags": SUPPRESS_EMBEDS,
        }),
        Channel::Slack => {
            let text = fitted(notice, SLACK_LIMIT, with_entities);
            json!({
                "text": text,
                "blocks": [{"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}}],
                "mrkdwn": false,
                "unfurl_links": false,
                "unfurl_media": false,
            })
        }
        Channel::Telegram => {
            let text = fitted(notice, TELEGRAM_LIMIT, str::to_owned);
            // Telegram finds mentions, commands and links in plain text too, but `pre` can hold no other entity.
            json!({
                "chat_id": target.chat,
                "text": text,
                "entities": [{"type": "pre", "offset": 0, "length": length(&text)}],
                "link_preview_options": {"is_disabled": true},
            })
        }
    }
}

/// Telegram's unit, which is never less than the others'.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Cuts before escaping, so that no escape is cut in two.
fn fitted(notice: &str, limit: usize, escape: fn(&str) -> String) -> String {
    let mut candidates = (0..=notice.len().min(limit)).rev().map(|bytes| escape(&text::clip(notice, bytes)));
    candidates.find(|escaped| length(escaped) <= limit).unwrap_or_default()
}

/// Discord has no escape inside a block, so a zero-width space keeps backticks from closing it.
fn code_block(text: &str) -> String {
    format!("```\n{}\n```", text.replace("``", "`\u{200b}`\u{200b}"))
}

fn with_entities(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discord_is_asked_for_the_version_that_counts_in_seconds() {
        for (copied, asked) in [
            (
                "https://discord.com/api/webhooks/1/a?thread_id=2",
                "https://discord.com/api/v10/webhooks/1/a?thread_id=2&wait=true",
            ),
            ("https://discord.com/api/v9/webhooks/1/a", "https://discord.com/api/v9/webhooks/1/a?wait=true"),
            ("https://relay.example/api/webhooks/1/a", "https://relay.example/api/webhooks/1/a?wait=true"),
        ] {
            assert_eq!(for_discord(copied.parse().unwrap()).as_str(), asked);
        }
    }

    #[test]
    fn text_that_grows_when_escaped_still_fits() {
        let slack = fitted(&"&".repeat(1000), SLACK_LIMIT, with_entities);
        assert!(length(&slack) <= SLACK_LIMIT && slack.ends_with("&amp;…"), "{slack}");
        let discord = fitted(&"`".repeat(1501), DISCORD_LIMIT, code_block);
        assert!(length(&discord) <= DISCORD_LIMIT && discord.matches("```").count() == 2, "{discord}");
        assert_eq!(fitted("🙂 whole", TELEGRAM_LIMIT, str::to_owned), "🙂 whole");
    }
}
