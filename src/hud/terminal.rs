//! The full-screen loop.

use std::env;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use omo_harness::engine::status::Status;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};

use super::frame;
use super::view::View;
use crate::signals;

pub const REFRESH: Duration = Duration::from_secs(1);

pub fn watch(read: impl Fn() -> Result<Status>) -> Result<()> {
    let is_asked_to_stop = signals::listen()?;
    // Also sets a panic hook that restores the terminal.
    let ended = ratatui::try_init().map_err(Into::into).and_then(|terminal| show(terminal, read, is_asked_to_stop));
    ratatui::restore();
    ended
}

fn show(
    mut terminal: DefaultTerminal,
    read: impl Fn() -> Result<Status>,
    is_asked_to_stop: impl Fn() -> bool,
) -> Result<()> {
    let has_colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut view = View::default();
    while !is_asked_to_stop() {
        let (status, due) = (read()?, Instant::now() + REFRESH);
        view.hold_an_active_run(&status);
        loop {
            terminal.draw(|frame| frame::draw(frame, &status, &view, Timestamp::now(), has_colour))?;
            let left = due.saturating_duration_since(Instant::now());
            if left.is_zero() || !event::poll(left)? {
                break;
            }
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            match key.code {
                KeyCode::Char('q' | 'Q') | KeyCode::Esc => return Ok(()),
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(()),
                code => view.press(code, &status),
            }
        }
    }
    Ok(())
}
