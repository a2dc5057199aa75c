//! `notify`, and doctor's check on it.

use anyhow::{Result, ensure};
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use omo_bootstrap::doctor::{Check, Status};
use omo_harness::notice::{self, Delivery, Journal};
use omo_host::Layout;
use omo_settings::Settings;
use omo_settings::notify::Channel;

use super::output::{Output, status_row};
use super::runs::Here;
use crate::notify::deliver;

const TEST_MESSAGE: &str = "omo: this is a test\nA message arrives here when a run ends or needs you.";

#[derive(Subcommand)]
pub enum NotifyCommand {
    /// Send a test message, and say why if it fails
    Test {
        /// Default: every channel that is set up
        #[arg(ignore_case = true, value_parser = channel_parser())]
        channel: Option<Channel>,
    },
    /// Show the latest deliveries, newest first
    Log,
    /// Deliver a notice that a run's ending left in the data folder
    #[command(hide = true)]
    Send { id: String },
}

fn channel_parser() -> impl TypedValueParser<Value = Channel> {
    PossibleValuesParser::new(["discord", "slack", "telegram"]).try_map(|name| name.parse::<Channel>())
}

impl NotifyCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let caller = here.caller();
        let (layout, notify) = (caller.layout, &caller.settings.notify);
        let (channels, text) = match self {
            Self::Log => return output.print(&Journal::read(layout)?, history).map(|()| true),
            Self::Send { id } => (notify.channels(), notice::take(layout, &id)?),
            Self::Test { channel } => (channel.map_or(notify.channels(), |it| vec![it]), TEST_MESSAGE.to_owned()),
        };
        ensure!(
            !channels.is_empty(),
            "notifications are off; to turn them on, set one of these in {}:\n  {}",
            layout.codex_home().join("omo.toml").display(),
            Channel::ALL.map(Channel::settings).join("\n  ")
        );
        let sent = Journal { deliveries: deliver(layout, notify, &channels, &text) };
        output.print(&sent, |sent| sent.deliveries.iter().map(|delivery| row(delivery, "")).collect())?;
        Ok(sent.deliveries.iter().all(|delivery| delivery.failure.is_none()))
    }
}

fn history(journal: &Journal) -> String {
    if journal.deliveries.is_empty() {
        return "Nothing has been sent. `omo notify test` sends a test message.".to_owned();
    }
    journal.deliveries.iter().map(|it| row(it, &format!("{:.0} {}\n", it.at, it.headline))).collect()
}

fn row(delivery: &Delivery, heading: &str) -> String {
    let status = if delivery.failure.is_some() { "failed" } else { "sent" };
    let detail = format!("{heading}{}", delivery.failure.as_deref().unwrap_or_default());
    status_row(status, delivery.channel, &detail, "")
}

/// `None` while notifications are off.
pub fn check(layout: &Layout) -> Option<Check> {
    let channels = Settings::load(layout, None).notify.channels();
    let degraded = |detail| Some(Status::Degraded.check("notify", detail).hint("omo notify test"));
    if channels.is_empty() {
        return None;
    }
    let journal = match Journal::read(layout) {
        Ok(journal) => journal,
        Err(error) => return degraded(format!("{error:#}")),
    };
    let latest = channels.iter().filter_map(|channel| journal.deliveries.iter().find(|it| it.channel == *channel));
    let failures: Vec<_> = latest
        .filter_map(|it| Some(format!("{} failed at {:.0}: {}", it.channel, it.at, it.failure.as_ref()?)))
        .collect();
    if !failures.is_empty() {
        return degraded(failures.join("\n"));
    }
    let names: Vec<_> = channels.iter().map(Channel::to_string).collect();
    Some(Status::Ok.check("notify", format!("on, for {}", names.join(", "))))
}
