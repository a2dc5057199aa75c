//! Sends notices to Discord, Slack and Telegram. Never called on a hook's path.

mod answer;
mod message;
mod pace;

use std::io::Read;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use omo_harness::notice::{Delivery, Journal};
use omo_harness::text;
use omo_host::Layout;
use omo_settings::notify::{Channel, Notify, Target, VARIABLES, is_loopback};
use reqwest::blocking::Client;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;

use answer::{Answer, Verdict};
use pace::Turn;

const ATTEMPTS: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: u64 = 64 * 1024;

/// Whether Codex gives this variable to the server only so that it can send. Such a variable may hold a secret.
pub fn is_for_sending(variable: &str) -> bool {
    VARIABLES.iter().any(|(name, _)| *name == variable) || variable.to_uppercase().ends_with("_PROXY")
}

/// Side by side, so that a slow service holds up no other.
pub fn deliver(layout: &Layout, notify: &Notify, channels: &[Channel], text: &str) -> Vec<Delivery> {
    let deliver_to = |channel: Channel| {
        let unset = || anyhow!("it is not set up; set {} in your own omo.toml", channel.settings());
        let sent = notify.target(channel).ok_or_else(unset).and_then(|target| send(layout, notify, &target, text));
        let failure = sent.err().map(|error| text::line(&notify.without_secrets(&format!("{error:#}")), 800));
        let delivery = Delivery::new(channel, text, failure);
        // A folder that cannot be written has already failed the delivery, with that as its cause.
        let _ = Journal::record(layout, &delivery);
        delivery
    };
    thread::scope(|scope| {
        let senders: Vec<_> = channels.iter().map(|channel| scope.spawn(|| deliver_to(*channel))).collect();
        senders.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn send(layout: &Layout, notify: &Notify, target: &Target, text: &str) -> Result<()> {
    let client = client(target)?;
    let turn = Turn::take(layout, target)?;
    let mut attempts = 1..ATTEMPTS;
    loop {
        turn.wait()?;
        let answer = post(&client, notify, target, text);
        turn.rest(answer.as_ref().ok().and_then(Answer::pause))?;
        match answer.map_or_else(|error| Verdict::of_silence(target, error), |answer| answer.verdict(target.channel)) {
            Verdict::Delivered => return Ok(()),
            Verdict::NotTaken(_) if attempts.next().is_some() => {}
            Verdict::NotTaken(why) | Verdict::Failed(why) => return Err(anyhow!(why)),
        }
    }
}

fn client(target: &Target) -> Result<Client> {
    let builder = Client::builder()
        .user_agent(message::user_agent(target.channel))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    // Over plain HTTP a proxy would see the token.
    Ok(if is_loopback(&target.address) { builder.no_proxy() } else { builder }.build()?)
}

fn post(client: &Client, notify: &Notify, target: &Target, text: &str) -> reqwest::Result<Answer> {
    let request = client.post(message::address(target)).timeout(TIMEOUT).header(CONTENT_TYPE, "application/json");
    let response = request.body(message::body(target, text).to_string()).send()?;
    let (status, headers, mut body) = (response.status(), response.headers().clone(), Vec::new());
    // The status stands even if the body breaks off.
    let _ = response.take(MAX_ANSWER_BYTES).read_to_end(&mut body);
    Ok(Answer { status, headers, body: notify.without_secrets(&String::from_utf8_lossy(&body)) })
}
