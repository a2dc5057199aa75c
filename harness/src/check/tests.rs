use std::process::Command;

use super::*;

struct Sh {
    limits_network: bool,
}

impl Shell for Sh {
    fn command(&self, script: &str, folder: &Path) -> Result<Command> {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(folder);
        Ok(command)
    }

    fn identity(&self) -> String {
        "sh".to_owned()
    }

    fn can_write(&self, _: &Path) -> Result<bool> {
        Ok(true)
    }

    fn limits_network(&self) -> bool {
        self.limits_network
    }
}

const SANDBOX: Sh = Sh { limits_network: true };
const LIMIT: Duration = Duration::from_secs(120);

fn replay(shell: &Sh, output: impl AsRef<[u8]>, exit_code: i32) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs_err::write(folder.path().join("output"), output).unwrap();
    run(shell, &format!("cat output; exit {exit_code}"), folder.path(), LIMIT, &|| false).unwrap().unwrap()
}

#[test]
fn tells_how_a_check_ended() {
    let here = Path::new(".");
    let failed = run(&SANDBOX, "printf why >&2; exit 3", here, LIMIT, &|| false).unwrap().unwrap();
    assert_eq!((failed.outcome, failed.exit_code, failed.output.as_str()), (Outcome::Failed, Some(3), "why"));
    let endless = run(&SANDBOX, "yes", here, Duration::from_millis(100), &|| false).unwrap().unwrap();
    assert_eq!((endless.outcome, endless.exit_code), (Outcome::TimedOut, None));
    assert_eq!(run(&SANDBOX, "sleep 600", here, LIMIT, &|| true).unwrap(), None);
    assert!(run(&SANDBOX, "true", Path::new("no/such/folder"), LIMIT, &|| false).is_err());
}

#[test]
fn output_is_what_a_person_would_have_seen() {
    let raw = b"\x1b[1;31mred\x1b[0m\r\n10%\r50%\r100%\n\n\x1b]0;title\x07a\x00b\xff\nold\x1b[2Knew\r\x1b[K\nxy\x08z";
    assert_eq!(replay(&SANDBOX, raw, 1).output, "red\n100%\nab\u{fffd}\nnew\nxz");
}

#[test]
fn the_failure_outlasts_a_long_summary() {
    let filler = "test other ... ok\n".repeat(500);
    let failure = "thread 'quotes' panicked at src/lib.rs:3:5:\nassertion `left == right` failed\n";
    let frames = "   1: core::panicking::panic_fmt\n             at /rustc/5980/library/core/src/panicking.rs:80:14\n";
    let output = replay(&SANDBOX, [&filler, failure, frames, &filler, "1 failed"].concat(), 1).output;
    assert!(output.contains(failure) && output.contains("\n…\n") && output.ends_with("1 failed"), "{output}");
    assert!(!output.contains("panicking"), "{output}");
}

#[test]
fn any_output_gives_a_short_plain_excerpt() {
    let pieces = ["\n", "\r", "\x1b[", "\x1b", "é", "字", "\t", "\0", "\nerror: x", "\nlisten EPERM ", "word "];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let mut piece = || pieces[random.usize(..pieces.len())].repeat(1 << random.usize(..9));
        let output = replay(&SANDBOX, (0..60).map(|_| piece()).collect::<String>(), 1).output;
        assert!(output.len() <= 1200 && !output.contains(|found: char| found.is_control() && found != '\n'));
    }
}

#[test]
fn a_runner_that_ran_nothing_has_not_passed() {
    let none_and_some = [
        ("Ran 0 tests in 0.000s\n\nOK", "Ran 1 test in 0.000s\n\nOK"),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=2)", "Ran 3 tests in 0.000s\n\nOK (skipped=2)"),
        ("====== 1 skipped, 2 deselected in 0.01s ======", "1 passed, 2 deselected in 0.01s"),
        ("Tests:       1 skipped, 1 total", "Tests:       1 skipped, 1 passed, 2 total"),
        ("No tests found, exiting with code 0", "app:test: Tests:       1 passed, 1 total"),
        ("      Tests  1 skipped (1)", "      Tests  \x1b[32m1 passed\x1b[39m (1)"),
        ("No test files found, exiting with code 0", "  10 passing (4ms)"),
        ("  0 passing (1ms)", "  1 passing (4ms)"),
        ("# tests 2\n# pass 0\n# skipped 2", "✔ a.test.js (70.4ms)\nℹ pass 1"),
        ("> node --test --test-name-pattern=z\nok 1 - a.test.js\n# pass 1", "ok 1 - quotes\n# pass 2"),
        ("     Summary [   0.000s] 0 tests run: 0 passed, 2 skipped", "     Summary [   0.1s] 2 tests run: 2 passed"),
        ("ok  \ta/b\t0.002s [no tests to run]", "ok  \ta/c\t(cached)"),
        ("?   \ta/b\t[no test files]", "ok  \ta/c\t0.002s\tcoverage: 80.0% of statements"),
        ("2 examples, 0 failures, 2 pending", "3 examples, 0 failures, 2 pending"),
        ("No tests executed!", "OK (2 tests, 3 assertions)"),
        ("Tests: 1, Assertions: 0, Skipped: 1.", "Tests: 2, Assertions: 1, Skipped: 1."),
        ("No tests were found!!!", "100% tests passed, 0 tests failed out of 1"),
        ("No test matches the given testcase filter `x` in a.dll", "Passed!  - Failed:     0, Passed:     3"),
        ("[INFO] No tests to run.", "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1"),
        ("ok | 0 passed | 0 failed | 1 filtered out (1ms)", "ok | 1 passed | 0 failed (1ms)"),
        (" 0 pass\n 1 skip\n 0 fail", " 1 pass\n 0 fail"),
    ];
    for (none, some) in none_and_some {
        assert_eq!(replay(&SANDBOX, none, 0).outcome, Outcome::NoTests, "{none}");
        assert_eq!(replay(&SANDBOX, [none, some, none].join("\n"), 0).outcome, Outcome::Passed, "{some}");
    }
    for other in ["", "0 errors, 0 warnings", "3 tests collected in 0.01s", "ok 1 - prints `0 passing (1ms)`"] {
        assert_eq!(replay(&SANDBOX, other, 0).outcome, Outcome::Passed, "{other}");
    }
}

#[test]
fn reads_the_real_cargo() {
    let project = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = 'sample'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]";
    let source = "#[test] fn good() {} #[test] #[ignore] fn slow() {} #[test] fn bad() { assert_eq!(1, 2, \"why\") }";
    fs_err::write(project.path().join("Cargo.toml"), manifest).unwrap();
    fs_err::write(project.path().join("lib.rs"), source).unwrap();
    let cargo = |arguments| {
        let script = format!("RUST_BACKTRACE=full cargo test --offline --color always --target-dir target {arguments}");
        run(&SANDBOX, &script, project.path(), LIMIT, &|| false).unwrap().unwrap()
    };
    let outcomes = ["--no-run", "good", "slow", "no_such_name"].map(|arguments| cargo(arguments).outcome);
    assert_eq!(outcomes, [Outcome::Passed, Outcome::Passed, Outcome::NoTests, Outcome::NoTests]);
    let failed = cargo("bad");
    assert!(failed.outcome == Outcome::Failed && failed.output.contains("failed: why"), "{failed:?}");
}

#[test]
fn a_refusal_needs_a_sandbox_and_a_failure() {
    let refusals = [
        "    _socket.socket.__init__(self, family, type, proto, fileno)\nPermissionError: [Errno 1] Operation not permitted",
        "urllib.error.URLError: <urlopen error [Errno 1] Operation not permitted>",
        "socket.gaierror: [Errno -3] Temporary failure in name resolution",
        "Error: listen EPERM: operation not permitted 127.0.0.1",
        "  [cause]: Error: connect EPERM 127.0.0.1:8099 - Local (undefined:undefined)",
        "curl: (7) Failed to connect to 127.0.0.1 port 9 after 0 ms: Couldn't connect to server",
        "fatal: unable to connect to 127.0.0.1:\n127.0.0.1[0: 127.0.0.1]: errno=Operation not permitted",
        "bash: socket: Operation not permitted",
        #[cfg(target_os = "linux")]
        "called `Result::unwrap()` on an `Err` value: Os { code: 1, kind: PermissionDenied, message: \"Operation not permitted\" }",
    ];
    for text in refusals {
        let refused = replay(&SANDBOX, format!("{text}\n{}", "summary\n".repeat(300)), 1);
        assert_eq!(refused.outcome, Outcome::Refused, "{text}");
        assert!(refused.output.contains(text.lines().last().unwrap()), "{text}");
        assert_eq!(replay(&SANDBOX, text, 0).outcome, Outcome::Passed);
        assert_eq!(replay(&Sh { limits_network: false }, text, 1).outcome, Outcome::Failed);
    }
}

#[test]
fn an_ordinary_failure_is_no_refusal() {
    for text in [
        "touch: cannot touch '/etc/socket': Read-only file system",
        "    os.kill(1, 0)\nPermissionError: [Errno 1] Operation not permitted",
        "test_socket.py\nPermissionError: [Errno 1] Operation not permitted: '/etc/hosts'",
        "Error: connect ECONNREFUSED 127.0.0.1:5432",
        "ok 1 - reports listen EPERM\nnot ok 2 - adds",
        "update check: getaddrinfo EAI_AGAIN example.test\nAssertionError: 1 != 2",
        "E       assert 'ok' == 'Could not resolve host'",
    ] {
        assert_eq!(replay(&SANDBOX, text, 1).outcome, Outcome::Failed, "{text}");
    }
}
