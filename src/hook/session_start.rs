//! SessionStart: starts the bootstrap when it is due, and briefs the model.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use omo_bootstrap::plugin::Plugin;
use omo_bootstrap::setup::schedule::{self, Due};
use omo_bootstrap::{activity, git_bash};
use omo_harness::skills::Skills;
use omo_harness::turn::{Opening, Reply, Start};
use omo_host::{Layout, process};
use omo_settings::Settings;

const NOTICE: &str = "omo bootstrap running in background — restart the session when it completes";

pub fn respond(layout: &Layout, plugin: &Plugin, session: &str, cwd: &Path, source: Option<&str>) -> Result<Reply> {
    activity::record_hook(layout, &plugin.release);
    let start = match source {
        Some("compact") => Start::Compacted,
        Some("resume") => Start::Resumed,
        _ => Start::New,
    };
    let due = schedule::due(layout, &plugin.release).filter(|_| start != Start::Compacted);
    let notice = due.map(|due| start_bootstrap(layout, due)).transpose()?;

    let cwd = &dunce::canonicalize(cwd).unwrap_or_else(|_| cwd.to_owned());
    let settings = &Settings::load(layout, Some(cwd));
    let mut reply =
        Opening { layout, session, cwd, settings, skills: &Skills::of_plugin(&plugin.root, settings) }.reply(start)?;
    reply.messages.splice(..0, notice);
    Ok(reply)
}

/// Never waits for it. Returns the line for the user.
fn start_bootstrap(layout: &Layout, due: Due) -> Result<String> {
    let mut worker = Command::new(std::env::current_exe()?);
    // Away from the project, whose npm settings must not choose what is downloaded.
    worker.args(["bootstrap", "--if-due"]).current_dir(layout.codex_home());
    // Asked first, because the worker changes the answer.
    let install = git_bash::planned_install(layout).map(|plan| format!("; it will {plan}")).unwrap_or_default();
    process::detach(worker).context("cannot start the bootstrap")?;
    let notice = match due {
        Due::First => NOTICE.to_owned(),
        Due::Retry(components) => {
            let names: Vec<_> = components.iter().map(ToString::to_string).collect();
            format!("omo is retrying the set-up of {} in the background; `omo doctor` says why", names.join(", "))
        }
    };
    Ok(notice + &install)
}
