//! Where the user is looking, and what each key does to that.

use jiff::Timestamp;
use omo_harness::engine::status::{RunStatus, Status};
use omo_harness::run::State;
use ratatui::crossterm::event::KeyCode;

const PAGE: usize = 10;

#[derive(Default)]
pub struct View {
    /// A name and a start, since the order of runs changes as they are worked on.
    run: Option<(String, Timestamp)>,
    pub task: usize,
    pub worker_page: usize,
}

impl View {
    /// The place of the chosen run, or else of the newest active one.
    pub fn place(&self, status: &Status) -> usize {
        let is_chosen =
            |run: &RunStatus| self.run.as_ref().is_some_and(|it| it.0 == run.name && it.1 == run.started_at);
        let first_active = || status.runs.iter().position(|run| run.state == State::Active);
        status.runs.iter().position(is_chosen).or_else(first_active).unwrap_or(0)
    }

    /// Two active runs would otherwise take turns on the screen.
    pub fn hold_an_active_run(&mut self, status: &Status) {
        if let Some(run) = status.runs.get(self.place(status)).filter(|run| run.state == State::Active) {
            self.run = Some((run.name.clone(), run.started_at));
        }
    }

    pub fn press(&mut self, key: KeyCode, status: &Status) {
        let place = self.place(status);
        let Some(run) = status.runs.get(place) else { return };
        let last = run.tasks.len().saturating_sub(1);
        let task = self.task.min(last);
        let turned = |steps: usize| {
            let run = &status.runs[(place + steps) % status.runs.len()];
            Self { run: Some((run.name.clone(), run.started_at)), ..Self::default() }
        };
        match key {
            KeyCode::Down | KeyCode::Char('j') => self.task = last.min(task + 1),
            KeyCode::Up | KeyCode::Char('k') => self.task = task.saturating_sub(1),
            KeyCode::PageDown => self.task = last.min(task + PAGE),
            KeyCode::PageUp => self.task = task.saturating_sub(PAGE),
            KeyCode::Home => self.task = 0,
            KeyCode::End => self.task = last,
            KeyCode::Tab => self.worker_page += 1,
            KeyCode::Right | KeyCode::Char('l') => *self = turned(1),
            KeyCode::Left | KeyCode::Char('h') => *self = turned(status.runs.len() - 1),
            _ => {}
        }
    }
}
