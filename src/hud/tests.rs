use jiff::Timestamp;
use omo_harness::check::Outcome;
use omo_harness::engine::CheckResult;
use omo_harness::engine::status::{JobStatus, RunStatus, Status, TaskStatus};
use omo_harness::run::team::{Doing, Role};
use omo_harness::run::{Run, Source, TaskState};
use omo_harness::team::status::{TeamStatus, WorkerState, WorkerStatus};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Size;
use ratatui::style::Color;
use ratatui::text::Line;

use super::view::View;
use super::{frame, plain};

const START: Timestamp = Timestamp::UNIX_EPOCH;
const NOW: Timestamp = Timestamp::constant(75, 0);

fn run(name: &str) -> RunStatus {
    RunStatus::of(Run::new(name, "project".into(), Source::Loop(Default::default()), START))
}

/// 200 tasks, of which the 150th fails, and 20 workers, of which the last is dead.
fn crowd() -> Status {
    let task = |id: usize| TaskStatus {
        id: id.to_string(),
        title: format!("Step {id}"),
        state: if id < 100 { TaskState::Verified } else { TaskState::Open },
        proof: None,
        checks: Vec::new(),
        lacks: Vec::new(),
        failing: (id == 150).then(|| CheckResult {
            task: id.to_string(),
            command: "npm test".to_owned(),
            outcome: Outcome::Failed,
            proof: None,
            exit_code: Some(1),
            millis: 1,
            reused: true,
            output: (1..=40).map(|line| format!("line {line}\n")).collect(),
        }),
        job: Some(JobStatus { merged: false, attempts: 2, tokens: 1500, millis: 9000, answer: String::new() }),
    };
    let worker = |number: usize| WorkerStatus {
        name: format!("executor-{number}"),
        role: Role::Executor,
        state: if number == 20 { WorkerState::Dead } else { WorkerState::Busy(Doing::Working) },
        task: Some((100 + number).to_string()),
        since: Some(START),
        pid: None,
    };
    let workers = (1..=20).map(worker).collect();
    let team = TeamStatus { branch: String::new(), is_mission: false, tokens: 41_200, token_budget: None, workers };
    let big = RunStatus { tasks: (1..=200).map(task).collect(), team: Some(team), ..run("big") };
    Status { runs: vec![big, run("small")], older: 7, warnings: Vec::new(), is_complete: false }
}

fn drawn(status: &Status, view: &View, (width, height): (u16, u16), has_colour: bool) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|it| frame::draw(it, status, view, NOW, has_colour)).unwrap().buffer.clone()
}

#[track_caller]
fn assert_shows(status: &Status, view: &View, texts: &[&str]) {
    let screen = drawn(status, view, (80, 24), true);
    let rows = screen.content.chunks(80).flat_map(|row| row.iter().map(|cell| cell.symbol()).chain([" "]));
    let screen = rows.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    texts.iter().for_each(|text| assert!(screen.contains(text), "{text:?} in {screen}"));
}

#[test]
fn a_crowd_fits_with_its_troubles_first_and_the_rest_counted() {
    let summary = "big active 1m15s 41.2k tokens";
    let counts = "99 of 200 verified, 1 failing, 19 running, 81 open";
    let first_task = "193 more > 150 failing Step 150 try 2 9s 1.5k tok";
    let texts = [summary, counts, "17 more executor-20 dead", first_task, "exit 1 $ npm test", "line 40", "7 more"];
    assert_shows(&crowd(), &View::default(), &texts);
}

#[test]
fn keys_reach_every_task_worker_and_run() {
    let (mut status, mut view) = (crowd(), View::default());
    for key in [KeyCode::End, KeyCode::Down, KeyCode::Up, KeyCode::Tab] {
        view.press(key, &status);
    }
    assert_shows(&status, &view, &["193 above", "> 98 verified", "3 above, 14 more executor-3"]);
    view.press(KeyCode::Left, &status);
    status.runs.reverse();
    view.hold_an_active_run(&status);
    status.runs.reverse();
    assert_shows(&status, &view, &["* small", "0 of 0 verified"]);
}

#[test]
fn every_size_is_filled_no_further_than_its_edges() {
    let status = crowd();
    for (width, height) in [0, 1, 2, 9, 40, 200].into_iter().flat_map(|width| (0..26).map(move |it| (width, it))) {
        drawn(&status, &View::default(), (width, height), true);
        let text = plain(&status, NOW, Size::new(width, height));
        assert!(text.lines().count() <= height.into(), "{text}");
        assert!(text.lines().all(|line| Line::raw(line).width() <= width.into()), "{text}");
    }
}

#[test]
fn wide_titles_keep_the_columns_and_escape_codes_are_dropped() {
    let mut status = crowd();
    status.runs[0].reason = "\x1b[2J\r\nwhy".to_owned();
    status.runs[0].tasks[149].title = "하늘👩‍💻".repeat(30);
    status.runs[0].tasks[100].title = "\x1b]0;title\x07\u{9b}31m\u{202e}e\u{301}".to_owned();
    let text = plain(&status, NOW, Size::new(80, 24));
    assert!(!text.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{text:?}");
    let screen = drawn(&status, &View::default(), (80, 24), true);
    let rows: Vec<_> = (0..24).filter(|row| screen[(2, *row)].symbol() == "1").collect();
    assert!(rows.len() > 2 && rows.iter().all(|row| screen[(79, *row)].symbol() == "k"), "{screen:?}");
}

#[test]
fn colour_can_be_turned_off() {
    let has_any = |on| drawn(&crowd(), &View::default(), (80, 24), on).content.iter().any(|it| it.fg != Color::Reset);
    assert_eq!([has_any(true), has_any(false)], [true, false]);
}
