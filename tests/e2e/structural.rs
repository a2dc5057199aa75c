//! `omo sg` and the ast-grep tools, on the real ast-grep.

use std::os::unix::fs::{PermissionsExt, symlink};

use omo_host::process::shell_word;
use serde_json::json;

use crate::support::*;

fn user() -> User {
    let user = User::new();
    user.link_program("ast-grep", tools::ast_grep());
    user.write("a.js", "// log(0)\nlog(1);\nlog(\n  2,\n  3\n);\n");
    user
}

fn sg(user: &User, arguments: &[&str]) -> Ran {
    user.omo(&[&["sg"], arguments].concat())
}

#[test]
fn a_search_finds_code_in_order_and_names_what_it_skipped() {
    let user = user();
    user.write("b/c.py", "x = 1\r\nlog('é')\r\ny = 2\r\n");
    let found = sg(&user, &["search", "log($$$A)", ".", "b"]).ok();
    let lines = "a.js\n2: log(1);\n3: log(\n4:   2,\n5:   3\n6: );\n\nb/c.py\n2: log('é')\n\n3 matches in 2 files.\n";
    assert_eq!(found.stdout, lines);
    sg(&user, &["search", "log($A)", "--lang", ".PY", "-C", "1"]).ok().says("c.py\n1- x = 1\n2: log('é')\n3- y = 2\n");

    fs_err::write(user.project.join("latin.js"), b"log('\xe9')").unwrap();
    let report = sg(&user, &["search", "log($A)", "--globs", "!b/**", "--json"]).ok().json();
    assert_eq!((&report["totalMatches"], &report["matches"][0]["text"]), (&json!(1), &json!("log(1)")));
    assert_eq!(report["notes"], json!(["Not searched (1): latin.js (not UTF-8)"]));
}

#[test]
fn patterns_and_paths_stay_text() {
    let user = user();
    user.write("-it's a.js", "x = -y; run('$(touch made)', `a`);\n");
    sg(&user, &["replace", "-$A", "-(-$A)", "--apply", "--", "-it's a.js"]).ok();
    sg(&user, &["replace", "run('$(touch made)', $B)", "go(\"'; touch made\", $B)", "--apply"]).ok();
    assert_eq!(user.read("-it's a.js"), "x = -(-y); go(\"'; touch made\", `a`);\n");
    assert!(!user.project.join("made").exists());
}

#[test]
fn mistakes_get_a_hint() {
    let user = user();
    fs_err::remove_file(user.project.join("README.md")).unwrap();
    for (pattern, hint) in [(r"log\(\d+\)", "looks like a regex"), ("log($A", "does not parse as javascript")] {
        sg(&user, &["search", pattern]).ok().says(hint);
        sg(&user, &["search", pattern, "--lang", "js"]).ok().says(hint);
    }
    assert_eq!(sg(&user, &["search", "absent($A)"]).ok().stdout, "No matches.\n");
    sg(&user, &["search", "a; b"]).ok().says("more than one node").says("javascript (1)");
    sg(&user, &["search", "a; b", "-l", "js"]).failed().says("more than one node");
    sg(&user, &["search", "x", "-l", "pyhton"]).failed().says("the nearest is `python`");
    sg(&user, &["search", "x", "-l", "go"]).ok().says("No go file was searched");
    sg(&user, &["search", "x", "--globs", "{a"]).failed().says("error parsing glob");
    sg(&user, &["search", "x", "nowhere"]).failed().says("No such file");
    sg(&user, &["replace", "log($$$A)", "say($A)", "--apply"]).failed().says("does not capture");
}

#[test]
fn every_listed_extension_is_read_as_its_language() {
    let user = User::new();
    for (name, extensions) in sg(&user, &["langs", "--json"]).ok().json().as_object().unwrap() {
        let extensions = extensions.as_array().unwrap();
        extensions.iter().for_each(|it| user.write(&format!("{name}/a.{}", it.as_str().unwrap()), "a\n"));
        let ran = user.run(tools::ast_grep(), &["run", "-p", "a", "-l", name, "--inspect=summary", name]);
        ran.says(&format!("scannedFileCount={},skippedFileCount=0", extensions.len()));
    }
}

#[test]
fn a_rewrite_previews_as_a_patch_and_keeps_bom_line_ends_and_mode() {
    let user = user();
    let (before, after) = ("\u{feff}f(f(1));\r\nf([\r\n2]);\r\n", "\u{feff}g(\r\nf(1));\r\ng(\r\n[\r\n2]);\r\n");
    user.write("crlf.js", before);
    fs_err::set_permissions(user.project.join("crlf.js"), PermissionsExt::from_mode(0o755)).unwrap();
    let preview = sg(&user, &["replace", "f($A)", "g(\n$A)", "--json"]).ok().says("inside another match").json();
    assert_eq!(user.read("crlf.js"), before);

    sg(&user, &["replace", "f($A)", "g(\n$A)", "--apply"]).ok().says("Rewrote 2 matches in 1 file.");
    assert_eq!(user.read("crlf.js"), after);
    assert_eq!(user.project.join("crlf.js").metadata().unwrap().permissions().mode() & 0o777, 0o755);
    user.write("preview.diff", preview["diff"].as_str().unwrap());
    user.sh("git apply --reverse preview.diff").ok();
    assert_eq!(user.read("crlf.js"), before);
}

#[test]
fn a_foreseen_failure_changes_nothing_and_an_unforeseen_one_is_told() {
    let user = user();
    let replace = || sg(&user, &["replace", "log($A)", "say($A)", "--apply"]);
    user.write("z.js", "log(9);\n");
    fs_err::set_permissions(user.project.join("z.js"), PermissionsExt::from_mode(0o444)).unwrap();
    replace().failed().says("nothing was changed: z.js is read-only");
    assert!(user.read("a.js").contains("log(1)"));

    fs_err::set_permissions(user.project.join("z.js"), PermissionsExt::from_mode(0o644)).unwrap();
    fs_err::create_dir(user.project.join(".z.js.omo-staged")).unwrap();
    replace().failed().says("Rewrote 1 match in 1 file.").says("Failed, and left as they were: z.js");
    assert!(user.read("a.js").contains("say(1)") && user.read("z.js") == "log(9);\n");
}

#[test]
fn the_tools_bound_their_output_and_probe_once() {
    let user = User::with_omo();
    user.remove_program("ast-grep");
    let mut server = user.mcp_server();
    let mut call = |tool, arguments| {
        server.call(tool, arguments, user.hook_meta("t"))["content"][0]["text"].as_str().unwrap().to_owned()
    };
    let missing = call("ast_grep_search", json!({"pattern": "a"}));
    assert!(missing.contains("ast-grep is missing") && missing.contains(" bootstrap`"), "{missing}");

    let (probes, real) = (user.scratch("probes"), shell_word(&tools::ast_grep()));
    let counting = format!("[ \"$1\" = --version ] && echo >>{}\nexec {real} \"$@\"", shell_word(&probes));
    write_program(user.program("ast-grep"), &counting);
    (0..3).for_each(|file| user.write(&format!("{file}.js"), "log(1234567890);\n".repeat(600)));
    let found = call("ast_grep_search", json!({"pattern": "log($A)"}));
    assert!(
        found.len() < 11_000 && found.starts_with("0.js\n1: ") && found.contains("1800 matches in 3 files; the last")
    );
    let diff = call("ast_grep_replace", json!({"pattern": "log($A)", "rewrite": "say($A)"}));
    assert!(diff.len() < 11_000 && diff.ends_with("leaves out changes in: 0.js, 1.js, 2.js"), "{diff}");
    assert!(
        call("ast_grep_replace", json!({"pattern": "a", "rewrite": "b", "path": "0.js"})).contains("unknown field")
    );
    assert_eq!((read(probes).len(), user.read("0.js").contains("say")), (1, false));
}

#[test]
fn codex_searches_and_rewrites_inside_its_workspace_only() {
    let mut user = User::with_omo();
    user.remove_program("ast-grep");
    user.set_env("OMO_AST_GREP_SG_PATH", tools::ast_grep());
    user.write("a.js", "log(1);\r\n");
    write(user.home.join("other/b.js"), "log(2);\n");
    symlink(user.home.join("other"), user.project.join("link")).unwrap();
    let apply = |paths| {
        mcp(
            "omo",
            "ast_grep_replace",
            json!({"pattern": "log($A)", "rewrite": "say($A)", "paths": paths, "dryRun": false}),
        )
    };
    user.model.script([
        mcp("omo", "ast_grep_search", json!({"pattern": "log($A)", "lang": "js"})),
        apply(json!([".", "../other"])),
        apply(json!(["link"])),
        apply(json!([])),
    ]);
    user.exec("rename log").ok();

    let outputs = user.model.last_request().tool_outputs();
    let expected = ["1 match in 1 file", "b.js may not be written in this sandbox", "leads out of", "Rewrote 1 match"];
    assert_eq!(outputs.len(), expected.len());
    outputs.iter().zip(expected).for_each(|(output, expected)| assert!(output.contains(expected), "{output}"));
    assert_eq!((user.read("a.js"), read(user.home.join("other/b.js"))), ("say(1);\r\n".into(), "log(2);\n".into()));
}
