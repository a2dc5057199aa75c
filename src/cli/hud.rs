//! `hud`.

use std::io::{self, IsTerminal, Write};
use std::thread;

use anyhow::{Result, ensure};
use clap::Args;
use jiff::Timestamp;
use omo_harness::engine::status::{self, Status};
use ratatui::crossterm::terminal;
use ratatui::layout::Size;

use super::output::Output;
use super::runs::Here;
use crate::hud;

#[derive(Args)]
pub struct Hud {
    /// Keep it up to date until q is pressed; with --json, print a line at each change
    #[arg(long)]
    watch: bool,
}

impl Hud {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let caller = here.caller();
        let read = || status::of_latest(caller.layout, caller.cwd, hud::MOST_RUNS);
        if !self.watch {
            output.print(&read()?, |status| hud::plain(status, Timestamp::now(), size()))?;
        } else if output.json {
            print_changes(read)?;
        } else {
            ensure!(
                io::stdin().is_terminal() && io::stdout().is_terminal(),
                "--watch needs a terminal; use `omo hud` for one frame, or `omo hud --watch --json` for JSON lines"
            );
            hud::terminal::watch(read)?;
        }
        Ok(true)
    }
}

/// Leaves a row for the prompt.
fn size() -> Size {
    let known = io::stdout().is_terminal().then(terminal::size).and_then(Result::ok);
    let (width, height) = known.filter(|(width, height)| *width > 0 && *height > 1).unwrap_or((80, 24));
    Size::new(width, height - 1)
}

fn print_changes(read: impl Fn() -> Result<Status>) -> Result<()> {
    let mut last = String::new();
    loop {
        let line = serde_json::to_string(&read()?)?;
        if line != last {
            writeln!(io::stdout(), "{line}")?;
            last = line;
        }
        thread::sleep(hud::terminal::REFRESH);
    }
}
