//! The rows of a frame. Each state is a word, so colour only repeats it.

use jiff::Timestamp;
use omo_harness::engine::status::{RunStatus, TaskStatus};
use omo_harness::run::team::Doing;
use omo_harness::run::{State, TaskState};
use omo_harness::team::status::{WorkerState, WorkerStatus};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};

use super::cells::{self, column, duration, tokens};

/// In the order of the list: what needs attention comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Standing {
    Failed,
    Failing,
    Blocked,
    Running,
    Unverified,
    Open,
    Attested,
    Verified,
    Superseded,
}

impl Standing {
    fn of(task: &TaskStatus, run: &RunStatus) -> Self {
        match task.state {
            TaskState::Failed => Self::Failed,
            TaskState::Blocked => Self::Blocked,
            TaskState::Open if task.failing.is_some() => Self::Failing,
            TaskState::Open if worker_on(task, run).is_some() => Self::Running,
            TaskState::Open => Self::Open,
            TaskState::Unverified => Self::Unverified,
            TaskState::Attested => Self::Attested,
            TaskState::Verified => Self::Verified,
            TaskState::Superseded => Self::Superseded,
        }
    }

    fn colour(self) -> Color {
        match self {
            Self::Failed | Self::Failing => Color::Red,
            Self::Blocked | Self::Unverified => Color::Yellow,
            Self::Running => Color::Cyan,
            Self::Attested | Self::Verified => Color::Green,
            Self::Open | Self::Superseded => Color::Reset,
        }
    }
}

fn worker_on<'a>(task: &TaskStatus, run: &'a RunStatus) -> Option<&'a WorkerStatus> {
    let is_on_it = |worker: &&WorkerStatus| worker.task.as_ref() == Some(&task.id) && is_busy(worker);
    run.team.as_ref()?.workers.iter().find(is_on_it)
}

fn is_busy(worker: &WorkerStatus) -> bool {
    matches!(worker.state, WorkerState::Busy(_))
}

pub fn tasks_by_urgency(run: &RunStatus) -> Vec<&TaskStatus> {
    let mut tasks: Vec<_> = run.tasks.iter().collect();
    tasks.sort_by_cached_key(|task| Standing::of(task, run));
    tasks
}

pub fn headline(run: &RunStatus, now: Timestamp, name_width: usize) -> Line<'static> {
    let colour = match run.state {
        State::Active => Color::Cyan,
        State::Complete => Color::Green,
        State::Cancelled => Color::Reset,
        _ => Color::Yellow,
    };
    let time = match run.state {
        State::Active => duration(now.duration_since(run.started_at).as_secs()),
        _ => format!("{} ago", duration(now.duration_since(run.updated_at).as_secs())),
    };
    let spent = run.team.as_ref().map(|team| {
        let budget = team.token_budget.map(|budget| format!(" of {}", tokens(budget)));
        format!("  {}{} tokens", tokens(team.tokens), budget.unwrap_or_default())
    });
    let took = (!run.state.is_open())
        .then(|| format!("  took {}", duration(run.updated_at.duration_since(run.started_at).as_secs())));
    Line::from(vec![
        column(&run.name, name_width).bold(),
        format!("  {}", run.state).replace('_', " ").fg(colour),
        format!("  {time}{}{}", took.unwrap_or_default(), spent.unwrap_or_default()).into(),
    ])
}

pub fn progress(run: &RunStatus) -> Line<'static> {
    const BAR: usize = 16;
    let mut standings: Vec<_> = run.tasks.iter().map(|task| Standing::of(task, run)).collect();
    standings.retain(|standing| *standing != Standing::Superseded);
    standings.sort();
    let verified = standings.iter().filter(|standing| **standing == Standing::Verified).count();
    let filled = verified * BAR / standings.len().max(1);
    let mut line = Line::from(vec![
        "█".repeat(filled).green(),
        format!("{} {verified} of {} verified", "░".repeat(BAR - filled), standings.len()).into(),
    ]);
    for alike in standings.chunk_by(PartialEq::eq).filter(|alike| alike[0] != Standing::Verified) {
        line.extend([Span::raw(", "), format!("{} {}", alike.len(), alike[0]).fg(alike[0].colour())]);
    }
    line
}

pub fn workers(run: &RunStatus, now: Timestamp) -> Vec<Line<'static>> {
    let urgency = |worker: &WorkerStatus| match worker.state {
        WorkerState::Dead => (0, Color::Red),
        WorkerState::Busy(Doing::RateLimited) => (1, Color::Yellow),
        WorkerState::Busy(_) => (2, Color::Cyan),
        WorkerState::Idle | WorkerState::Stopped => (3, Color::Reset),
    };
    let mut workers: Vec<_> = run.team.iter().flat_map(|team| &team.workers).collect();
    workers.sort_by_key(|worker| urgency(worker).0);
    let row = |worker: &WorkerStatus| {
        let time = worker.since.filter(|_| is_busy(worker)).map(|since| duration(now.duration_since(since).as_secs()));
        let task = run.tasks.iter().find(|task| worker.task.as_ref() == Some(&task.id));
        let task = task.map(|task| format!("{}. {}", task.id, task.title));
        Line::from(vec![
            format!("  {} ", column(&worker.name, 12)).into(),
            column(&worker.state.to_string().replace('_', " "), 15).fg(urgency(worker).1),
            format!(" {:>6}  {}", time.unwrap_or_default(), task.unwrap_or_default()).into(),
        ])
    };
    workers.into_iter().map(row).collect()
}

pub fn task(task: &TaskStatus, run: &RunStatus, is_chosen: bool, id_width: usize, width: usize) -> Line<'static> {
    let standing = Standing::of(task, run);
    let spent = match task.job.as_ref().filter(|job| job.millis > 0 && width >= 60) {
        None => String::new(),
        Some(job) => {
            let attempt = if job.attempts > 1 { format!("try {}", job.attempts) } else { String::new() };
            format!(" {attempt:>6} {:>6} {:>6} tok", duration((job.millis / 1000) as i64), tokens(job.tokens))
        }
    };
    let mut line = Line::from(vec![
        format!("{} {} ", if is_chosen { '>' } else { ' ' }, column(&task.id, id_width)).into(),
        format!("{standing:<11}").fg(standing.colour()),
    ]);
    line.push_span(column(&task.title, width.saturating_sub(line.width() + spent.len())) + &spent);
    if is_chosen { line.bold() } else { line }
}

/// A rule across the screen, with a note at its right end.
pub fn heading(title: &str, note: &str, width: usize) -> Line<'static> {
    let note = if note.is_empty() { String::new() } else { format!(" {note}") };
    let note = cells::fit(&Line::raw(note), width);
    let title = Span::raw(format!("{title} ")).bold();
    let rule = "─".repeat(width.saturating_sub(title.width() + note.width())).dim();
    Line::from(vec![title, rule, note.to_string().into()])
}
