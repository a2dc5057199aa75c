//! Telling from test runners' summaries whether any test ran.

use std::sync::LazyLock;

use regex::Regex;

use super::any_of;

struct Runner {
    /// A line that sums up a run.
    summary: &'static str,
    /// Which of those lines show that a test ran.
    ran: fn(&str) -> bool,
}

const RUNNERS: &[Runner] = &[
    // cargo test
    Runner { summary: r"test result: \w+\. \d+ passed; \d+ failed; ", ran: any_finished },
    // nextest
    Runner { summary: r"Summary \[.*\] +\d+(/\d+)? tests? run: ", ran: any_finished },
    // pytest
    Runner {
        summary: concat!(
            r"(=+ )?(no tests ran|\d+ (passed|failed|skipped|deselected|xpassed|xfailed|warnings?))",
            r".* in [\d.]+ ?s(econds)?( \([\d:]+\))?( =+)?$"
        ),
        ran: any_finished,
    },
    // go test
    Runner {
        summary: r"(ok|\?) +\S+ +([\d.]+s|\(cached\)|\[no test files\])( .*)?$",
        ran: |line| !line.contains("[no test"),
    },
    Runner { summary: r"Benchmark\S+ +\d+ ", ran: |_| true },
    // jest and vitest
    Runner { summary: r"Tests:? +(\d+ (passed|failed|skipped|todo|total)|no tests)", ran: any_finished },
    Runner { summary: r"No test(s| files) found(, exiting with code 0| related to files changed)", ran: |_| false },
    // mocha
    Runner { summary: r"\d+ passing \(\d+m?s?\)$", ran: |line| first_number(line) > 0 },
    // bun
    Runner { summary: r"\d+ pass$", ran: |line| first_number(line) > 0 },
    // rspec
    Runner {
        summary: r"\d+ examples?, \d+ failures?",
        ran: |line| first_number(line) > number_before(line, "pending"),
    },
    // phpunit
    Runner { summary: r"No tests executed!$|OK \(\d+ tests?, ", ran: |line| first_number(line) > 0 },
    Runner { summary: r"Tests: \d+, Assertions: \d+", ran: more_than_skipped },
    // ctest
    Runner { summary: r"No tests were found!!!|\d+% tests passed", ran: |line| line.contains('%') },
    // dotnet test
    Runner { summary: r"No test (matches the given testcase filter|is available in) ", ran: |_| false },
    Runner { summary: r"(Passed|Skipped)! +- Failed: ", ran: |line| number_after(line, "Passed:") > 0 },
    Runner { summary: r"Test summary: total: |Total tests: \d+$", ran: more_than_skipped },
    // maven; a project without tests may still be packaged
    Runner { summary: r"(\[\w+\] )?(Tests run: \d+, Failures: |No tests to run\.$)", ran: more_than_skipped },
    Runner { summary: r"\[INFO\] Building [jw]ar: ", ran: |_| true },
    // deno
    Runner { summary: r"ok \| \d+ passed", ran: any_finished },
];

/// Docker, turbo and pnpm put a label before each line.
const LABEL: &str = r"^(#\d+ [\d.]+ |\S+ +\| |\S+[: ]test\S*: )? *";

static ANY_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let all: Vec<_> = RUNNERS.iter().map(|runner| runner.summary).collect();
    any_of(&[&format!("{LABEL}(?<summary>{})", all.join("|"))])
});
static SUMMARIES: LazyLock<Vec<Regex>> =
    LazyLock::new(|| RUNNERS.iter().map(|runner| any_of(&[&format!("^({})", runner.summary)])).collect());
static UNITTEST: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"^Ran \d+ tests? in [\d.]+s$"]));
static NODE_PASSES: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"^(#|ℹ) pass \d+$"]));
static NODE_FILE_PASSED: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"^(ok \d+ -|✔) .*\.[cm]?[jt]s( \([\d.]+ms\))?$"]));
const NODE_FILTER: &str = "--test-name-pattern";

#[derive(Default)]
pub struct Tally {
    summaries: bool,
    tests: bool,
    /// unittest counts skipped tests as run, and gives their number on a later line.
    unittest_total: u64,
    /// Node counts a file that reported no test as one that passed. Under a filter, that shows nothing.
    node_filtered: bool,
    node_bare_files: u64,
}

impl Tally {
    pub fn new(script: &str) -> Self {
        Self { node_filtered: script.contains(NODE_FILTER), ..Self::default() }
    }

    pub fn read(&mut self, line: &str) {
        if self.tests {
            return;
        }
        // npm and make print the commands that they run.
        self.node_filtered |= line.contains(NODE_FILTER);
        if self.node_filtered && NODE_FILE_PASSED.is_match(line) {
            self.node_bare_files += 1;
        } else if NODE_PASSES.is_match(line) {
            (self.summaries, self.tests) = (true, first_number(line) > self.node_bare_files);
        } else if UNITTEST.is_match(line) {
            (self.summaries, self.tests, self.unittest_total) = (true, self.unittest_total > 0, first_number(line));
        } else if self.unittest_total > 0 && line.starts_with("OK") {
            self.tests = std::mem::take(&mut self.unittest_total) > number_after(line, "skipped=");
        } else if let Some(found) = ANY_SUMMARY.captures(line).and_then(|found| found.name("summary")) {
            let summary = &line[found.start()..];
            let mut runners = RUNNERS.iter().zip(&*SUMMARIES);
            self.summaries = true;
            self.tests = runners.any(|(runner, pattern)| pattern.is_match(summary) && (runner.ran)(summary));
        }
    }

    /// What to do when the output cannot show whether a filter matched.
    pub fn advice(&self) -> Option<&'static str> {
        (self.ran_nothing() && self.node_bare_files > 0).then_some(
            "omo: node named no test that matched. In Codex's sandbox `node --test` hides its tests' names; \
             drop the filter, or run `node --test-name-pattern=PATTERN FILE` without `--test`.",
        )
    }

    /// One test anywhere is enough: a workspace often has packages without any.
    pub fn ran_nothing(&self) -> bool {
        self.summaries && !self.tests && self.unittest_total == 0
    }
}

fn any_finished(line: &str) -> bool {
    ["passed", "failed", "xpassed", "xfailed", "measured"].iter().any(|word| number_before(line, word) > 0)
}

fn more_than_skipped(line: &str) -> bool {
    first_number(line) > number_after(&line.to_lowercase(), "skipped:")
}

fn first_number(text: &str) -> u64 {
    text.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(0)
}

fn number_after(line: &str, label: &str) -> u64 {
    line.split_once(label).map_or(0, |(_, rest)| first_number(rest))
}

fn number_before(line: &str, word: &str) -> u64 {
    line.split_once(&format!(" {word}")).and_then(|(start, _)| start.rsplit(' ').next()?.parse().ok()).unwrap_or(0)
}
