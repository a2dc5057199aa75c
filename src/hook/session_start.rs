//! SessionStart: starts the bootstrap when it is due, and never waits for it.

use std::process::Command;

use anyhow::{Context, Result};
use omo_bootstrap::activity;
use omo_bootstrap::plugin::Plugin;
use omo_bootstrap::setup::schedule::{self, Due};
use omo_host::{Layout, process};

use super::wire::Reply;

const NOTICE: &str = "omo bootstrap running in background — restart the session when it completes";

pub fn respond(layout: &Layout, source: Option<&str>) -> Result<Reply> {
    let plugin = Plugin::installed(layout).context("the plugin is not in Codex's cache")?;
    activity::record_hook(layout, &plugin.release);
    let Some(due) = schedule::due(layout, &plugin.release).filter(|_| source != Some("compact")) else {
        return Ok(Reply::default());
    };
    let mut worker = Command::new(std::env::current_exe()?);
    // Away from the project, whose npm settings must not choose what is downloaded.
    worker.args(["bootstrap", "--if-due"]).current_dir(layout.codex_home());
    process::detach(worker).context("cannot start the bootstrap")?;
    Ok(Reply::message(match due {
        Due::First => NOTICE.to_owned(),
        Due::Retry(components) => {
            let names: Vec<_> = components.iter().map(ToString::to_string).collect();
            format!("omo is retrying the set-up of {} in the background; `omo doctor` says why", names.join(", "))
        }
    }))
}
