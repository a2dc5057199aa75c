use std::time::Duration;

use super::*;

fn flags(path: &str, before: &str, after: &str) -> Vec<(usize, Kind)> {
    let found = |before: &str, after: &str| {
        check(path.as_ref(), before, after, Instant::now() + Duration::from_secs(60)).unwrap()
    };
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let clean = found(before, after);
    assert_eq!(found(&from_windows(before), &from_windows(after)), clean);
    assert_eq!(found(before, &from_windows(after)), clean);
    clean.into_iter().map(|flag| (flag.line, flag.kind)).collect()
}

/// `§` is `old` before the edit and `new` after it.
fn replaced(path: &str, text: &str, old: &str, new: &str) -> Vec<(usize, Kind)> {
    flags(path, &text.replace('§', old), &text.replace('§', new))
}

fn stale(line: usize, name: &str) -> Vec<(usize, Kind)> {
    vec![(line, Kind::Stale { name: name.to_owned() })]
}

fn added(comment: &str, code: &str) -> Vec<Kind> {
    let file = |comment| format!("function run() {{\n  start();\n\n{comment}  {code}\n}}\n");
    flags("a.js", &file(String::new()), &file(format!("  {comment}\n"))).into_iter().map(|(_, kind)| kind).collect()
}

#[test]
fn a_renamed_parameter_is_found_in_every_language() {
    for (path, line, text) in [
        ("a.rs", 1, "/// Waits for `delay`.\n#[inline]\nfn wait(§: u32) { sleep(§) }\nfn other(delay: u8) {}\n"),
        ("a.ts", 2, "/**\n * @param delay in ms\n */\nexport function wait(§: number) { sleep(§) }\n"),
        ("a.tsx", 1, "/** @param delay in ms */\nconst Wait = (§: number) => <b>{§}</b>;\n"),
        ("a.js", 2, "class A {\n  /** @param {number} [delay] in ms */\n  wait(§ = 3) { sleep(§) }\n}\n"),
        ("a.py", 5, "def wait(§=3):\n    \"\"\"Waits.\n\n    Args:\n        delay: in ms\n    \"\"\"\n    sleep(§)\n"),
        ("a.PY", 2, "def wait(§: int):\n    ''':param int delay: in ms'''\n    sleep(§)\n"),
        ("a.go", 2, "package a\n// Wait sleeps for `delay`.\nfunc Wait(§ int) { sleep(§) }\n"),
        ("A.java", 2, "class A {\n  /** @param delay in ms */\n  void pause(int §) { sleep(§); }\n}\n"),
        ("a.c", 1, "/* \\param delay in ms */\nvoid wait(int *§) { sleep(*§); }\n"),
        ("a.cpp", 1, "/// @param[in] delay in ms\nvoid wait(const int &§);\n"),
        ("A.cs", 2, "class A {\n  /// <param name=\"delay\">ms</param>\n  void Wait(int §) { Sleep(§); }\n}\n"),
        ("a.php", 2, "<?php\n/** @param int $delay in ms */\nfunction wait($§) { sleep($§); }\n"),
        ("a.rb", 2, "class A\n  # @param delay [Integer] in ms\n  def wait(§)\n    sleep(§)\n  end\nend\n"),
        ("a.sh", 2, "pause() {\n  # Sleeps for $delay.\n  local §=$1\n  sleep \"$§\"\n}\n"),
    ] {
        assert_eq!(replaced(path, text, "delay", "millis"), stale(line, "delay"), "{path}");
    }
}

#[test]
fn renamed_definitions_and_changed_numbers_are_found() {
    let helper = "fn §() {}\n\nfn run() {\n    // Runs after load_all.\n    go();\n}\n";
    assert_eq!(replaced("a.rs", helper, "load_all", "load"), stale(4, "load_all"));
    let class = "class A:\n    \"\"\"Holds `size`,\n    or `size` and more.\"\"\"\n    def __init__(self, §): pass\n";
    assert_eq!(replaced("a.py", class, "size", "count"), stale(2, "size"));
    assert_eq!(replaced("a.go", "package a\n// Open dials.\nfunc §() {}\n", "Open", "Dial"), stale(2, "Open"));
    assert_eq!(replaced("a.py", "LIMIT = §  # waits 30s\n", "30", "45"), stale(1, "30"));
    assert_eq!(replaced("a.js", "// Backs off by 1.5 times.\nconst factor = §;\n", "1.5", "2.5"), stale(1, "1.5"));
}

#[test]
fn what_is_still_true_or_only_english_is_not_stale() {
    for (path, text, old, new) in [
        ("a.js", "// Adds a delay first.\nfunction wait(§) {}\n", "delay", "millis"),
        ("a.js", "// Waits for `delay`.\nfunction wait(delay) { sleep(§) }\n", "delay", "3"),
        ("a.js", "// Waits for `§`.\nfunction wait(§) {}\n", "delay", "millis"),
        ("a.js", "// TODO: drop `delay`.\nfunction wait(§) {}\n", "delay", "millis"),
        ("a.js", "function wait(§) {\n  log('// `delay`'.length);\n}\n", "delay", "millis"),
        ("a.js", "// Like `setTimeout`.\nfunction wait() { §() }\n", "setTimeout", "later"),
        ("a.py", "def wait(§):\n    \"\"\":param delay: in ms\"\"\"\n", "delay", "**kwargs"),
        ("a.py", "# Lasts 30 days.\nA = 5\nB = §\n", "30", "45"),
        ("a.py", "# Lasts 30 seconds.\nA = §\n", "30", "DEFAULT"),
        ("a.py", "def f():\n    \"\"\"Sets `all_rows`.\"\"\"\n    § = 1\n", "all_rows", "rows"),
        ("a.rs", "/// Like `file.is_fifo()`.\nfn a() {}\nfn §() {}\n", "is_fifo", "is_pipe"),
        ("a.js", "/** @param one first */\n\nfunction other(§) {}\n", "one", "two"),
        ("a.js", "/** @param options all */\nfunction run(§) {}\n", "options", "{ one }"),
        ("a.ts", "class § {}\n//# sourceMappingURL=SearchBar.js.map\n", "SearchBar", "Bar"),
        ("a.py", "# Reads __init__.py\ndef §(): pass\n", "__init__", "start"),
        ("a.js", "/** @param format text */\nfunction say(§) { log(...arguments) }\n", "format", ""),
        ("a.js", "function f() {\n  §\n  g(true); // isOn\n}\n", "let isOn;", ""),
        ("a.py", "class A(B):\n    \"\"\"size: cm\"\"\"\n    §\n", "def __init__(size): 0", "pass"),
        ("a.txt", "// Waits for `delay`.\nfunction wait(§) {}\n", "delay", "millis"),
        ("a.js", "// @generated\n\n// Waits for `delay`.\nfunction wait(§) {}\n", "delay", "millis"),
    ] {
        assert_eq!(replaced(path, text, old, new), [], "{text}");
    }
}

#[test]
fn new_comments_that_say_nothing_are_found() {
    for comment in ["// Changed to a map", "// Now uses the cache", "// NEW: retries", "/* Updated to v2 */"] {
        assert_eq!(added(comment, "go();"), [Kind::Narrates], "{comment}");
    }
    for (comment, code) in [
        ("// Increment the counter", "counter++;"),
        ("// Return the result.", "return result;"),
        ("// Save the user settings", "saveUserSettings();"),
    ] {
        assert_eq!(added(comment, code), [Kind::Restates], "{comment}");
    }
    let url = "get('http://a');§\n";
    assert_eq!(replaced("a.js", url, "", " // Changed from b"), [(1, Kind::Narrates)]);
    let docstring = "def f():\n§    pass\n";
    assert_eq!(replaced("a.py", docstring, "", "    \"\"\"Now returns nothing.\"\"\"\n"), [(2, Kind::Narrates)]);
}

#[test]
fn comments_with_a_job_are_left_alone() {
    for (comment, code) in [
        ("// Changed to a map because lookups dominate", "go();"),
        ("// Now uses the cache.\n  // Otherwise the disk is hit twice.", "go();"),
        ("// eslint disable", "eslint.disable();"),
        ("// NEW: Copyright 2020", "go();"),
        ("// given user", "given(user);"),
        ("// TODO save user", "todo.save(user);"),
        ("// Save the user last", "saveUser();"),
        ("// Save the user", "saveUser();\n  flush();"),
        ("// saveUser(user);", "saveUser(user);"),
        ("// Fixed size buffer", "go();"),
        ("log(`\n// Changed to a map\n`);", "go();"),
    ] {
        assert_eq!(added(comment, code), [], "{comment}");
    }
}

#[test]
fn a_moved_comment_is_not_new() {
    let (one, other) = ("// Changed to a map\na();\n", "b();\n");
    assert_eq!(flags("a.js", &format!("{one}{other}"), &format!("{other}  {one}")), []);
    assert_eq!(replaced("a.js", "§(); // Changed to a map\n", "a", "b"), []);
}

#[test]
fn only_suspects_are_parsed_and_parsing_is_bounded() {
    let outcome = |lines: usize, edit: &str| {
        let before = "a(b);\n".repeat(lines);
        check("a.js".as_ref(), &before, &format!("{before}{edit}"), Instant::now())
    };
    assert_eq!(outcome(100_000, "// The server closes idle sockets.\nping();\n"), Ok(Vec::new()));
    assert_eq!(outcome(100_000, "// NEW: ping\n"), Err(Unchecked::TooLarge));
    assert_eq!(outcome(1000, "// NEW: ping\n"), Err(Unchecked::TooSlow));
}

#[test]
fn no_text_panics() {
    let pieces = "//|/*|*/|#|\"\"\"|'|\n|\n| |é|하|`a_b`|a_b|30|1.|NEW:|(|)|{|}|fn |def |@param |\r|=begin|<?php ";
    let (pieces, mut random) = (pieces.split('|').collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
    for path in ["a.rs", "a.py", "a.rb", "a.php", "a.sh"].repeat(300) {
        let before: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let after = format!("{}\n# NEW: é // NEW: é", before.replacen("a_b", "é", 1).replacen("30", "4", 1));
        let found = check(path.as_ref(), &before, &after, Instant::now() + Duration::from_secs(60)).unwrap();
        assert!(found.iter().all(|flag| flag.line <= after.lines().count()), "{after:?}");
    }
}

#[test]
fn a_note_on_history_may_name_what_is_gone() {
    let text = |note: &str| format!("def indent(first, §):\n    \"\"\"{note}\"\"\"\n    return first\n");
    assert_eq!(replaced("a.py", &text("Ignores ``indent_first``."), "indent_first", "blank"), stale(2, "indent_first"));
    assert_eq!(replaced("a.py", &text("``first`` replaces ``indent_first``."), "indent_first", "blank"), []);
}
