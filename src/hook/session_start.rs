//! SessionStart: starts the bootstrap when it is due, and reminds the model of an open run.

use std::process::Command;

use anyhow::{Context, Result};
use omo_bootstrap::activity;
use omo_bootstrap::plugin::Plugin;
use omo_bootstrap::setup::schedule::{self, Due};
use omo_harness::turn::{self, Reply};
use omo_host::{Layout, process};

const NOTICE: &str = "omo bootstrap running in background — restart the session when it completes";

pub fn respond(layout: &Layout, plugin: &Plugin, session: &str, source: Option<&str>) -> Result<Reply> {
    activity::record_hook(layout, &plugin.release);
    let is_new_process = source != Some("compact");
    let due = schedule::due(layout, &plugin.release).filter(|_| is_new_process);
    Ok(Reply {
        messages: due.map(|due| start_bootstrap(layout, due)).transpose()?.into_iter().collect(),
        context: turn::session_started(layout, session, is_new_process)?.into_iter().collect(),
        continue_with: None,
    })
}

/// Never waits for it. Returns the line for the user.
fn start_bootstrap(layout: &Layout, due: Due) -> Result<String> {
    let mut worker = Command::new(std::env::current_exe()?);
    // Away from the project, whose npm settings must not choose what is downloaded.
    worker.args(["bootstrap", "--if-due"]).current_dir(layout.codex_home());
    process::detach(worker).context("cannot start the bootstrap")?;
    Ok(match due {
        Due::First => NOTICE.to_owned(),
        Due::Retry(components) => {
            let names: Vec<_> = components.iter().map(ToString::to_string).collect();
            format!("omo is retrying the set-up of {} in the background; `omo doctor` says why", names.join(", "))
        }
    })
}
