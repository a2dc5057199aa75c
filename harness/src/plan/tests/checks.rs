use super::FaultCode::{self, *};
use super::task_with;

#[track_caller]
fn assert_checks(cases: &[(&str, &[&str])], faults: &[FaultCode]) {
    let wrong = cases.iter().map(|(body, checks)| (body, checks, task_with(body)));
    let wrong = wrong.filter(|(_, checks, (spec, found))| spec.checks != **checks || found != faults);
    let wrong: Vec<_> =
        wrong.map(|(body, _, (spec, found))| format!("{body:?}: {:?} {found:?}", spec.checks)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn plain_checks_are_read() {
    let cases: &[(&str, &[&str])] = &[
        ("Verify: `cargo test`", &["cargo test"]),
        ("- **check:** `make`.", &["make"]),
        ("**Verify**：`a b`", &["a b"]),
        ("Acceptance criteria (agent-executable): `cargo run -- export` exits 0", &["cargo run -- export"]),
        ("Verify: `a` exits with code `0`", &["a"]),
        ("Verify: `a` and `b`", &["a", "b"]),
        ("Verify: run `a`, then `b`; both must pass", &["a", "b"]),
        ("Verify: `a` passes and `b` exits 0", &["a", "b"]),
        ("Verify: `a` and\n`b`", &["a", "b"]),
        ("Verify: `cargo test\n  --all`", &["cargo test --all"]),
        ("Verify: `a`\nVerify: `b`\nVerify: `a`", &["a", "b"]),
        ("Tier: docs | Verify: `ls | grep Tier: x` | Commit: `no`", &["ls | grep Tier: x"]),
        ("Verify: `` test `id -u` = 0 ``", &["test `id -u` = 0"]),
        ("Verify: `$ ./run.sh` <!-- not `b` -->", &["./run.sh"]),
        ("Verify: `grep -q '<!-- x -->' a`", &["grep -q '<!-- x -->' a"]),
        ("Verify: `wc -l <in >out`", &["wc -l <in >out"]),
        ("Verify: `grep\u{a0}'全\u{3000}角' a`", &["grep '全\u{3000}角' a"]),
        ("Verify: cargo test", &["cargo test"]),
        ("Verify: cargo test passes", &["cargo test"]),
        ("Verify: CI=1 pytest tests/*_a.py | tail -1 | Blocked by: none", &["CI=1 pytest tests/*_a.py | tail -1"]),
        ("Verify: go test ./...", &["go test ./..."]),
        ("Verify: grep -q 'it is the one' a", &["grep -q 'it is the one' a"]),
        ("Verify:\n- `a`\n- `b` exits 0\n- Commit: `no`", &["a", "b"]),
        ("- Verify:\n  - [ ] `a`\n  - [ ] `b` → PASS\n- `no` is a note", &["a", "b"]),
        ("Verify:\n\n```sh\n# both\nif a; then\n\tb\nfi\n```\nCommit: x", &["# both\nif a; then\n\tb\nfi"]),
        ("    Verify:\n    ~~~\n    $ a\n    ~~~", &["a"]),
        ("Example:\n```\nVerify: `no`\n```\nVerify: `a`", &["a"]),
    ];
    assert_checks(cases, &[]);
}

#[test]
fn an_expectation_that_omo_would_not_enforce_is_a_fault() {
    let cases: &[(&str, &[&str])] = &[
        ("Verify: `cat out` prints `ok`", &["cat out"]),
        ("Verify: `a` returns `ok`", &["a"]),
        ("Verify: `a` exits 0 and prints `b` and `c`", &["a"]),
        ("Verify: `a`\nExpected: `ok`", &["a"]),
        ("Verify: `a` prints:\n```\nok\n```", &["a"]),
        ("Verify: `a`\n```\nok\n```", &["a"]),
        ("Verify: `a` passes and `out.csv` exists", &["a"]),
        ("Verify: `a` exits 0; `b` exits 2", &["a"]),
    ];
    assert_checks(cases, &[UnclearCheck]);
}

#[test]
fn what_may_be_no_command_or_is_meant_to_fail_is_no_check() {
    let bodies = [
        "Verify: `a` exits 2",
        "Verify: `a` exits `1`",
        "Verify: `a` returns 1",
        "Verify: `a` (exit code: 64)",
        "Verify: `a` prints `usage` and exits non-zero",
        "Verify: `a` and `b` both fail",
        "Verify: `a` does not pass",
        "Verify: `a`\nexits with status 3",
        "Verify: `grep x a` prints nothing",
        "Verify (must fail): `a`",
        "Verify: cargo run fails",
        "Verify:\n- `a`\n  - Expected: exit 1",
        "Verify:\n```sh\na\n```\nshould fail",
        "Verify: `a` or `b`",
        "Verify: `src/lib.rs`",
        "Verify: `a.txt` and `b.txt` exist",
        "Verify: `parse_row` handles commas",
        "Acceptance criteria: the output has `ok`",
        "Verify:\n```json\n{}\n```",
        "Verify:\n```console\n$ a\nok\n```",
    ];
    assert_checks(&bodies.map(|body| (body, &[][..])), &[UnclearCheck]);
}

#[test]
fn a_line_without_a_command_is_a_fault() {
    let bodies = [
        "Verify:",
        "Verify: none",
        "Verify: the page looks right",
        "Verify: Open it",
        "Verify: output matches spec",
        "Verify: ページを開く",
        "Verify: `cargo test",
        "Verify:\ncargo test\ncargo clippy",
        "Acceptance criteria: cargo test",
        "Verify:\n```sh\n# later\n```",
    ];
    assert_checks(&bodies.map(|body| (body, &[][..])), &[NoCommand]);
    assert_checks(&[("Verify: `<command>`", &[]), ("Verify: `cargo test <name>`", &[])], &[Placeholder]);
    assert_checks(&[("References: `a`", &[]), ("QA: none", &[])], &[NoCheck]);
}
