//! One frame, from a status, a view, a time and a size.

use std::ops::Range;

use jiff::Timestamp;
use omo_harness::engine::status::{RunStatus, Status};
use omo_harness::engine::{CheckResult, wording};
use omo_harness::text;
use ratatui::Frame;
use ratatui::layout::Size;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Text};

use super::view::View;
use super::{cells, rows};

const KEYS: &str = "↑↓ tasks   ←→ runs   tab more workers   q quit";
const NO_RUNS: &str = "No runs here. Start one with $start-work, $ulw-loop or `omo team`.";

pub fn draw(frame: &mut Frame, status: &Status, view: &View, now: Timestamp, has_colour: bool) {
    let area = frame.area();
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let has_keys = height >= 10;
    let mut lines = Page { status, view, now, width, has_cursor: true }.lines(height - usize::from(has_keys));
    if has_keys {
        lines.resize(height - 1, Line::default());
        lines.push(cells::fit(&Line::raw(KEYS).dim(), width));
    }
    frame.render_widget(Text::from(lines), area);
    if !has_colour {
        frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset));
    }
}

/// The first frame, with no styles and no keys.
pub fn plain(status: &Status, now: Timestamp, size: Size) -> String {
    let page = Page { status, view: &View::default(), now, width: size.width.into(), has_cursor: false };
    page.lines(size.height.into()).iter().map(|line| line.to_string().trim_end().to_owned() + "\n").collect()
}

struct Page<'a> {
    status: &'a Status,
    view: &'a View,
    now: Timestamp,
    width: usize,
    has_cursor: bool,
}

impl Page<'_> {
    fn lines(&self, height: usize) -> Vec<Line<'static>> {
        let run = self.status.runs.get(self.view.place(self.status));
        let mut lines = run.map_or_else(|| vec![Line::raw(NO_RUNS)], |run| self.summary(run));
        if let [first, rest @ ..] = &self.status.warnings[..] {
            let count = if rest.is_empty() { String::new() } else { format!(" (1 of {})", rest.len() + 1) };
            lines.push(Line::raw(format!("warning{count}: {first}")).yellow());
        }
        if let Some(run) = run {
            lines.extend(self.sections(run, height.saturating_sub(lines.len())));
        }
        lines.iter().take(height).map(|line| cells::fit(line, self.width)).collect()
    }

    fn summary(&self, run: &RunStatus) -> Vec<Line<'static>> {
        let name_width = cells::widest([&run.name].into_iter(), self.width * 2 / 5);
        let mut lines = vec![rows::headline(run, self.now, name_width), rows::progress(run)];
        if !run.reason.is_empty() {
            lines.push(Line::raw(run.reason.clone()));
        }
        if !run.proposals.is_empty() {
            let changes = text::counted(run.proposals.len(), "change waits", "changes wait");
            lines.push(Line::raw(format!("{changes} for `omo plan accept`")).yellow());
        }
        lines
    }

    fn sections(&self, run: &RunStatus, height: usize) -> Vec<Line<'static>> {
        let (tasks, workers) = (rows::tasks_by_urgency(run), rows::workers(run, self.now));
        let cursor = self.view.task.min(tasks.len().saturating_sub(1));
        let failing = tasks.get(cursor).into_iter().chain(&tasks).find_map(|task| task.failing.as_ref());
        let check_rows = failing.map_or(0, |check| 1 + output_of(check).len());
        let runs = Some(self.status.runs.len()).filter(|runs| *runs > 1).unwrap_or(0);
        let [task_rows, check_rows, worker_rows, run_rows] =
            share(height, [(tasks.len(), 3), (check_rows, 2), (workers.len(), 2), (runs, 1)]);

        let mut lines = Vec::new();
        if worker_rows > 0 {
            let first = self.view.worker_page % workers.len().div_ceil(worker_rows) * worker_rows;
            let shown = window(first, worker_rows, workers.len());
            lines.push(self.heading("Workers", &shown, workers.len()));
            lines.extend_from_slice(&workers[shown]);
        }
        if task_rows > 0 {
            let shown = window(cursor, task_rows, tasks.len());
            let id_width = cells::widest(run.tasks.iter().map(|task| &task.id), 12);
            lines.push(self.heading("Tasks", &shown, tasks.len()));
            lines.extend(
                shown.map(|at| rows::task(tasks[at], run, self.has_cursor && at == cursor, id_width, self.width)),
            );
        }
        if let Some(check) = failing.filter(|_| check_rows > 0) {
            lines.extend(self.check(check, check_rows));
        }
        if run_rows > 0 {
            lines.extend(self.runs(run_rows));
        }
        lines
    }

    fn check(&self, check: &CheckResult, height: usize) -> Vec<Line<'static>> {
        let outcome = wording::outcome_of(check.outcome, check.exit_code);
        let heading = rows::heading(&format!("Failing check of task {}", check.task), &outcome, self.width);
        let output = output_of(check);
        let end = output[output.len() - (height - 1)..].iter().map(|line| Line::raw(format!("  {line}")));
        [heading, Line::raw(format!("  $ {}", check.command)).red()].into_iter().chain(end).collect()
    }

    fn runs(&self, height: usize) -> Vec<Line<'static>> {
        let (runs, place) = (&self.status.runs, self.view.place(self.status));
        let shown = window(place, height, runs.len());
        let name_width = cells::widest(runs.iter().map(|run| &run.name), self.width / 3);
        let heading = self.heading("Runs", &shown, runs.len() + self.status.older);
        let row = |at: usize| {
            let mut line = rows::headline(&runs[at], self.now, name_width);
            line.spans.insert(0, if at == place { "* " } else { "  " }.into());
            line
        };
        [heading].into_iter().chain(shown.map(row)).collect()
    }

    fn heading(&self, title: &str, shown: &Range<usize>, total: usize) -> Line<'static> {
        let left_out = [(shown.start, "above"), (total - shown.end, "more")];
        let notes: Vec<_> =
            left_out.iter().filter(|it| it.0 > 0).map(|(count, word)| format!("{count} {word}")).collect();
        rows::heading(title, &notes.join(", "), self.width)
    }
}

fn output_of(check: &CheckResult) -> Vec<&str> {
    check.output.lines().filter(|line| !line.trim().is_empty()).collect()
}

/// The `rows` items around `focus`, a page at a time.
fn window(focus: usize, rows: usize, total: usize) -> Range<usize> {
    let first = (focus / rows * rows).min(total - rows);
    first..first + rows
}

/// Deals rows to sections, each given as the rows that it wants and those that it takes in a round. A section's first
/// row brings its heading.
fn share<const N: usize>(height: usize, sections: [(usize, usize); N]) -> [usize; N] {
    let (mut given, mut left) = ([0; N], height);
    for round in 0..height {
        for (given, (wanted, weight)) in given.iter_mut().zip(sections) {
            for _ in 0..if round == 0 { 1 } else { weight } {
                let cost = if *given == 0 { 2 } else { 1 };
                if *given < wanted && cost <= left {
                    (*given, left) = (*given + 1, left - cost);
                }
            }
        }
    }
    given
}
