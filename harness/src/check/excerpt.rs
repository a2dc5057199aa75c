//! Choosing the few lines of a check's output that are worth showing.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::any_of;

const MAX_BYTES: usize = 1200;
const MAX_FAILURE_BYTES: usize = 700;
const MAX_LINE_BYTES: usize = 320;
const GAP: &str = "…";
/// A test's name or a source line often comes just before the error.
const LINES_BEFORE: usize = 2;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^(error|fatal|panic)(\[\w+\])?: |^thread .* panicked at|^\[ERROR\] ",
        r"^E {3}|^(FAIL|ERROR): |^ *([\w.]*\.)?\w*(Error|Exception)( \[\w+\])?(: |$)",
        r"^ *(not ok \d|--- FAIL: |● .* ›|✖ |Failure/Error: )|^ *FAIL +\S",
        r"[:)] ?-? (fatal )?error( \w+)?: ",
    ])
});
/// Stack frames in a runtime or a dependency, and notes about them.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^ +at (.*[ (])?(node:|/rustc/|.*/node_modules/|java\.base/|org\.junit\.|org\.apache\.maven\.)",
        r"^ +([\w.<> ]+ \()?node:internal/",
        r"^ +\d+: +(0x[0-9a-f]+ - )?<?(__rustc|core|std|alloc|test)::",
        r"^stack backtrace:$|^note: .*RUST_BACKTRACE",
    ])
});

/// Neighbouring lines, and the number of the first.
#[derive(Default)]
struct Passage {
    start: usize,
    lines: VecDeque<String>,
    bytes: usize,
}

impl Passage {
    fn push(&mut self, line: String) {
        self.bytes += line.len() + 1;
        self.lines.push_back(line);
    }

    fn drop_first(&mut self) {
        self.bytes -= self.lines.pop_front().map_or(0, |line| line.len() + 1);
        self.start += 1;
    }

    fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes {
            self.drop_first();
        }
    }

    fn end(&self) -> usize {
        self.start + self.lines.len()
    }
}

#[derive(Default)]
pub struct Excerpt {
    /// The first lines that name a failure.
    failure: Option<Passage>,
    tail: Passage,
}

impl Excerpt {
    pub fn read(&mut self, line: &str) {
        if NOISE.is_match(line) {
            return;
        }
        if self.failure.is_none() && FAILURE.is_match(line) {
            let before = self.tail.lines.iter().rev().take(LINES_BEFORE);
            let short = before.take_while(|line| line.len() < MAX_LINE_BYTES / 2).count();
            let mut failure = Passage { start: self.tail.end() - short, ..Passage::default() };
            self.tail.lines.range(self.tail.lines.len() - short..).for_each(|line| failure.push(line.clone()));
            self.failure = Some(failure);
        }
        let line = clip(line);
        if let Some(failure) = &mut self.failure
            && failure.end() == self.tail.end()
            && failure.bytes + line.len() < MAX_FAILURE_BYTES
        {
            failure.push(line.clone());
        }
        self.tail.push(line);
        self.tail.shrink_to(MAX_BYTES);
    }

    pub fn end(self) -> String {
        Vec::from(self.tail.lines).join("\n")
    }

    pub fn failure_and_end(mut self) -> String {
        match self.failure.take() {
            Some(failure) if failure.start < self.tail.start => self.after(failure),
            _ => self.end(),
        }
    }

    pub fn line_and_end(self, line: &str) -> String {
        let line = clip(line);
        if self.tail.lines.contains(&line) {
            return self.end();
        }
        let mut opening = Passage::default();
        opening.push(line);
        self.after(opening)
    }

    fn after(mut self, mut opening: Passage) -> String {
        self.tail.shrink_to(MAX_BYTES - opening.bytes - GAP.len());
        while self.tail.start < opening.end() {
            self.tail.drop_first();
        }
        if self.tail.start > opening.end() {
            opening.push(GAP.to_owned());
        }
        opening.lines.append(&mut self.tail.lines);
        Vec::from(opening.lines).join("\n")
    }
}

fn clip(line: &str) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let half = (MAX_LINE_BYTES - GAP.len()) / 2;
    let start = (0..=half).rev().find_map(|end| line.get(..end));
    let end = (line.len() - half..line.len()).find_map(|start| line.get(start..));
    [start.unwrap_or_default(), GAP, end.unwrap_or_default()].concat()
}
