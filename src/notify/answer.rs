//! What a service's answer, or the lack of one, means.

use std::time::Duration;

use jiff::Timestamp;
use omo_harness::text;
use omo_settings::notify::{Channel, Target};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

/// For a rate limit that names no time.
const DEFAULT_PAUSE: Duration = Duration::from_secs(5);
const DISCORD_NEEDS_A_THREAD: u32 = 220_001;

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

/// A failure carries its cause and its remedy.
pub enum Verdict {
    Delivered,
    /// Surely not posted, so that another attempt cannot double it.
    NotTaken(String),
    Failed(String),
}

impl Answer {
    /// How long the service asks to be left alone.
    pub fn pause(&self) -> Option<Duration> {
        let header = |name: &str| self.headers.get(name)?.to_str().ok();
        let seconds = |name: &str| header(name)?.trim().parse::<f64>().ok();
        let date = header("retry-after").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
        let json = self.json();
        let asked = [
            seconds("retry-after"),
            date.map(|date| date.timestamp().duration_since(Timestamp::now()).as_secs_f64()),
            seconds("x-ratelimit-reset-after").filter(|_| header("x-ratelimit-remaining") == Some("0")),
            json["retry_after"].as_f64(),
            json["parameters"]["retry_after"].as_f64(),
        ];
        let longest = asked.into_iter().flatten().filter_map(|seconds| Duration::try_from_secs_f64(seconds).ok()).max();
        longest.or((self.status == StatusCode::TOO_MANY_REQUESTS).then_some(DEFAULT_PAUSE))
    }

    pub fn verdict(&self, channel: Channel) -> Verdict {
        let check = format!("check {}", channel.settings());
        let failure = |remedy: &str| format!("the answer was HTTP {}{}; {remedy}", self.status, self.complaint());
        let is_the_services = !self.is_page() && self.json()["ok"].as_bool().unwrap_or(channel != Channel::Telegram);
        match self.status.as_u16() {
            200..300 if is_the_services => Verdict::Delivered,
            200..300 => Verdict::Failed(failure(&format!("that is not how {channel} confirms a message, so {check}"))),
            300..400 => Verdict::Failed(failure("omo follows no redirect, so set the final address")),
            429 | 503 => Verdict::NotTaken(failure("the service is busy or limits this sender, so try again later")),
            500.. => Verdict::Failed(failure("the service has a fault, so try again later")),
            400 | 403 if channel == Channel::Telegram => {
                let remedy = match self.json()["parameters"]["migrate_to_chat_id"].as_i64() {
                    Some(id) => format!("use the chat's new id, {id}"),
                    None => "send the bot /start or add it to the chat".to_owned(),
                };
                Verdict::Failed(failure(&format!("{remedy}, and {check}")))
            }
            _ if self.json()["code"] == DISCORD_NEEDS_A_THREAD => {
                Verdict::Failed(failure(&format!("add `?thread_id=` and a post's id to {}", channel.settings())))
            }
            _ if matches!(self.body.trim(), "action_prohibited" | "posting_to_general_channel_denied") => {
                Verdict::Failed(failure("ask the workspace's admin to allow it, or use another channel's webhook"))
            }
            _ if self.body.trim() == "channel_is_archived" => {
                Verdict::Failed(failure("unarchive the channel, or use another channel's webhook"))
            }
            _ => Verdict::Failed(failure(&format!("it may be mistyped or revoked, so {check}"))),
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    fn is_page(&self) -> bool {
        self.body.trim_start().starts_with('<')
    }

    /// Discord's `message`, Telegram's `description`, or Slack's whole body.
    fn complaint(&self) -> String {
        let json = self.json();
        let words = text::line(json["message"].as_str().or(json["description"].as_str()).unwrap_or(&self.body), 200);
        if words.is_empty() || self.is_page() { String::new() } else { format!(" ({words})") }
    }
}

impl Verdict {
    /// Names only the server, since the rest of the address is the secret.
    pub fn of_silence(target: &Target, error: reqwest::Error) -> Self {
        let (server, never_connected) = (target.address.origin().ascii_serialization(), error.is_connect());
        let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
        let remedy = "check the address, the network and HTTPS_PROXY";
        if never_connected {
            Self::NotTaken(format!("cannot reach {server}: {cause}; {remedy}"))
        } else {
            Self::Failed(format!("{server} gave no answer, though the message may have arrived: {cause}; {remedy}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_that_became_a_supergroup_is_given_its_new_id() {
        let body = r#"{"ok": false, "parameters": {"migrate_to_chat_id": -1001234567890}}"#.to_owned();
        let answer = Answer { status: StatusCode::BAD_REQUEST, headers: HeaderMap::new(), body };
        assert!(
            matches!(answer.verdict(Channel::Telegram), Verdict::Failed(why) if why.contains("new id, -1001234567890"))
        );
    }

    #[test]
    fn a_refusal_of_a_sound_address_has_its_own_remedy() {
        for (channel, status, body, remedy) in [
            (Channel::Discord, 400, r#"{"message": "needs a thread", "code": 220001}"#, "add `?thread_id=`"),
            (Channel::Slack, 403, "action_prohibited", "ask the workspace's admin"),
            (Channel::Slack, 410, "channel_is_archived", "unarchive"),
            (Channel::Slack, 200, r#"{"ok": false, "error": "not_authed"}"#, "not_authed"),
        ] {
            let status = StatusCode::from_u16(status).unwrap();
            let answer = Answer { status, headers: HeaderMap::new(), body: body.to_owned() };
            assert!(matches!(answer.verdict(channel), Verdict::Failed(why) if why.contains(remedy)), "{body}");
        }
    }

    #[test]
    fn reads_each_services_way_of_asking_for_a_pause() {
        for (status, headers, body, seconds) in [
            (429, &[("retry-after", "7")][..], "rate_limited", Some(7.0)),
            (429, &[("retry-after", "1")], r#"{"retry_after": 1.5}"#, Some(1.5)),
            (429, &[], r#"{"parameters": {"retry_after": 9}}"#, Some(9.0)),
            (429, &[("retry-after", "-1")], "", Some(5.0)),
            (200, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset-after", "2.5")], "", Some(2.5)),
            (200, &[("x-ratelimit-remaining", "4"), ("x-ratelimit-reset-after", "2.5")], "", None),
        ] {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            let answer = Answer { status: StatusCode::from_u16(status).unwrap(), headers, body: body.to_owned() };
            assert_eq!(answer.pause().map(|pause| pause.as_secs_f64()), seconds, "{body}");
        }
    }
}
