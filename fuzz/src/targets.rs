//! What each parser is given, and what must hold of its answer.

use toml_edit::DocumentMut;

use crate::check::excerpt::Excerpt;
use crate::check::lines::Lines;
use crate::check::refusal::Refusal;
use crate::check::runners::Tally;
use crate::decisions::event::Event;
use crate::decisions::state::State;
use crate::prompt::{arguments, intent, invocation, research, ultrawork};
use crate::rules::glob::Glob;
use crate::sessions::record;
use crate::visual::borders;
use crate::visual::capture::Row;
use crate::{page, plan, rules, run, spelling};

pub type Target = fn(&[u8]);

pub const ALL: [(&str, Target); 12] = [
    ("plan", |bytes| plan(&text(bytes))),
    ("mission", |bytes| mission(&text(bytes))),
    ("patch", |bytes| patch(&text(bytes))),
    ("rule", |bytes| rule(&text(bytes))),
    ("glob", |bytes| glob(&text(bytes))),
    ("prompt", |bytes| prompt(&text(bytes))),
    ("output", output),
    ("decisions", decisions),
    ("wiki", |bytes| wiki(&text(bytes))),
    ("transcript", transcript),
    ("capture", |bytes| capture(&text(bytes))),
    ("config", |bytes| config(&text(bytes))),
];

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn plan(text: &str) {
    let parsed = plan::parse(text);
    parsed.verdict("plan.md");
    let ticked = plan::parse(&plan::tick(text, &parsed.items.iter().collect::<Vec<_>>()));
    if parsed.faults.is_empty() {
        assert_eq!(ticked.items.len(), parsed.items.len());
        assert!(ticked.items.iter().all(|item| item.ticked));
    }
}

fn mission(text: &str) {
    assert!(crate::mission::parse(text).iter().flatten().all(|spec| !spec.title.is_empty()));
}

fn patch(text: &str) {
    assert_eq!(crate::patch::parse(text), crate::patch::parse(&text.replace('\n', "\r\n")));
}

fn rule(text: &str) {
    if let Ok((matter, body)) = rules::front_matter::split(text) {
        assert!(text.ends_with(body));
        matter.globs.iter().for_each(|written| glob(written));
    }
}

/// A glob, then the path to try it on.
fn glob(text: &str) {
    let (written, path) = text.split_once('\n').unwrap_or((text, "src/a.rs"));
    let _ = Glob::new(written).map(|glob| glob.matches(path));
}

fn prompt(text: &str) {
    let _ = (intent::is_question(text), intent::says_go_on(text), intent::is_plan_only(text));
    let _ = (ultrawork::requested(text), research::requested(text), invocation::find(text, |_| true));
    let _ = (arguments::start_work(text), arguments::ulw_loop(text));
    assert!(text.contains(arguments::without_head_counts(text)));
}

fn output(bytes: &[u8]) {
    let (mut excerpt, mut tally, mut refusal) = (Excerpt::default(), Tally::new(&text(bytes)), Refusal::default());
    let mut read = |line: &str| {
        assert!(!line.contains(char::is_control));
        excerpt.read(line);
        tally.read(line);
        refusal.read(line);
    };
    let mut lines = Lines::default();
    bytes.chunks(61).for_each(|piece| lines.push(piece, &mut read));
    lines.end_line(&mut read);
    let _ = (tally.ran_nothing(), tally.advice());
    let shown = match refusal.line() {
        Some(line) => excerpt.line_and_end(line),
        None => excerpt.failure_and_end(),
    };
    assert!(shown.len() <= 1200);
}

fn decisions(bytes: &[u8]) {
    let mut state = State::default();
    for event in bytes.split(|byte| *byte == b'\n').flat_map(Event::parse) {
        assert_eq!(Event::parse(event.to_line(run::Actor::User).unwrap().as_bytes()).unwrap(), event);
        let _ = state.apply(event);
    }
    let _ = state.find_decision(&text(&bytes[..bytes.len().min(8)]));
}

fn wiki(text: &str) {
    let _ = (page::Page::parse("page.md", text).map(|page| page.all_links()), page::moment(text));
}

fn transcript(line: &[u8]) {
    let head = &line[..line.len().min(record::HEAD as usize)];
    record::time(head);
    if let Some(role) = record::role(head) {
        record::find_text(line, role, &|text| text.find("needle"));
    }
}

fn capture(text: &str) {
    let rows: Vec<_> = text.lines().map(Row::of).collect();
    assert!(borders::misaligned(&rows).iter().all(|line| *line <= rows.len()));
}

fn config(text: &str) {
    let Ok(mut document) = spelling::plain(text).parse::<DocumentMut>() else { return };
    assert_eq!(spelling::restore(text, &document.to_string()), text);
    document["approval_policy"] = toml_edit::value("never");
    let meaning = |text: &str| spelling::plain(text).parse::<toml::Table>().ok().map(|table| table.to_string());
    assert_eq!(meaning(&spelling::restore(text, &document.to_string())), meaning(&document.to_string()));
}
