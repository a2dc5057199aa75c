//! Language servers that hang, crash or are missing, and files that none can read.

use serde_json::json;

use crate::support::{Editor, User, tools, wait_until, write_program};

const BROKEN_C: (&str, &str) = ("a.c", "int a = missing;\n");

/// A stand-in for Go's server, or with `clangd` for C's.
fn with_stub(program: &str, script: &str) -> User {
    let user = User::with_omo().with_language_servers();
    let stub = user.scratch("programs").join(program);
    omo_host::files::remove(&stub).unwrap();
    write_program(stub, &script.replace("CLANGD", tools::system("clangd").to_str().unwrap()));
    user
}

#[test]
fn a_hung_server_holds_up_no_edit_and_no_other_server() {
    // It starts, and then never reads its pipe.
    let greeting = r#"{"id":0,"result":{"capabilities":{"diagnosticProvider":{}}}}"#;
    let script = format!("printf 'Content-Length: {}\\r\\n\\r\\n{greeting}'; exec sleep 600", greeting.len());
    let user = with_stub("gopls", &script);
    let mut editor = Editor::new(&user);
    let large = "// more than a pipe holds\n".repeat(20_000);
    assert!(editor.patch(&[("a.go", &large)]).contains("could not check a.go for errors: the gopls language server"));
    assert_eq!(editor.patch(&[("a.go", "package a\n")]), "");
    assert!(editor.hook("Stop", json!({}))["systemMessage"].as_str().unwrap().contains("has not checked a.go"));
    assert!(editor.hook("Stop", json!({})).is_null());

    let mut told = editor.patch(&[BROKEN_C]);
    wait_until("the other server", || {
        told += &editor.prompt();
        told.contains("- a.c:1:8")
    });
}

#[test]
fn a_late_error_goes_to_the_user_at_stop_and_to_the_model_with_the_next_prompt() {
    let user = with_stub("clangd", "until [ -e go ]; do sleep 0.1; done; exec CLANGD");
    let mut editor = Editor::new(&user);
    assert!(editor.patch(&[("a.c", "int a = fixed_soon;\n")]).contains("has not answered yet"));
    editor.patch(&[BROKEN_C]);
    editor.patch(&[("a.c", "int b;\nint a = missing;\n")]);
    user.write("go", "");
    // The server takes checks in order, so another thread's result shows that ours is in.
    let mut told = String::new();
    editor.meta = user.hook_meta("other");
    wait_until("the server", || {
        told += &editor.patch(&[("b.c", if told.contains("b.c") { "int b = x;\n" } else { "int b = y;\n" })]);
        told.contains("- b.c:1")
    });
    editor.meta = user.hook_meta("s");
    assert!(editor.hook("Stop", json!({}))["systemMessage"].as_str().unwrap().contains("- a.c:2:8"));
    let late = editor.prompt();
    assert!(late.contains("- a.c:2:8") && !late.contains("fixed_soon"), "{late}");
    assert_eq!(editor.prompt(), "");
}

#[test]
fn a_crash_is_named_once_and_the_server_starts_again() {
    let user = with_stub("clangd", "[ -e mended ] && exec CLANGD; echo 'out of cheese' >&2; exit 3");
    let mut editor = Editor::new(&user);
    let told = editor.patch_and_wait(&[BROKEN_C]);
    assert!(told.contains("could not check a.c") && told.contains("crashed (out of cheese)"), "{told}");
    assert!(!editor.patch_and_wait(&[BROKEN_C]).contains("crashed"));
    user.write("mended", "");
    assert!(editor.patch_and_wait(&[("b.c", BROKEN_C.1)]).contains("- b.c:1:8"));
}

#[test]
fn restarts_are_bounded_and_counted_for_each_sandbox() {
    let user = with_stub("gopls", "echo started >> starts; exit 1");
    let mut editor = Editor::new(&user);
    (0..5).for_each(|_| drop(editor.patch_and_wait(&[("a.go", "package a\n")])));
    assert_eq!(user.read("starts").lines().count(), 3);

    editor.meta["codex/sandbox-state"]["permissionProfile"]["file_system"]["entries"].as_array_mut().unwrap().pop();
    editor.patch_and_wait(&[("a.go", "package a\n")]);
    assert_eq!(user.read("starts").lines().count(), 4);
}

#[test]
fn a_server_runs_in_the_sandbox_with_a_cache_that_it_can_write() {
    let script = r#"touch "$HOME/outside"; touch "$XDG_CACHE_HOME/x" && echo "$XDG_CACHE_HOME" > cache"#;
    let user = with_stub("gopls", script);
    Editor::new(&user).patch_and_wait(&[("a.go", "package a\n")]);
    assert!(!user.home.join("outside").exists());
    assert!(user.read("cache").starts_with(user.scratch("tmp").to_str().unwrap()));
}

#[test]
fn what_cannot_be_checked_is_said_once_and_plain_text_is_passed_over() {
    let user = User::with_omo().with_language_servers();
    let mut editor = Editor::new(&user);
    let huge = "x;\n".repeat(3_500_000);
    for (file, text, cause) in
        [("huge.ts", huge.as_str(), "limit of 2 MB"), ("binary.ts", "\0\0", "binary"), ("a.go", "x", "not installed")]
    {
        let told = editor.patch(&[(file, text)]);
        assert!(told.contains(&format!("could not check {file}")) && told.contains(cause), "{told}");
        assert_eq!(editor.patch(&[(file, text)]), "");
    }
    assert_eq!(editor.patch(&[("notes.txt", "x"), ("ci.yaml", "x: 1"), ("picture.png", "\0")]), "");
}

#[cfg(target_os = "linux")]
#[test]
fn no_server_outlives_a_killed_codex_or_a_killed_omo() {
    use crate::support::{patch, say};

    // Unlike a real server, it does not end with its input.
    let user = with_stub("gopls", "cd nest && exec sleep 600");
    user.write("nest/.keep", "");
    let is_alive = || {
        let processes = omo_host::files::children("/proc".as_ref());
        processes.iter().any(|it| it.join("cwd").read_link().is_ok_and(|cwd| cwd == user.project.join("nest")))
    };
    let mut codex = user.app_server();
    user.model.script([patch("*** Begin Patch\n*** Add File: a.go\n+package a\n*** End Patch"), say("done")]);
    codex.turn("add a file").ok();
    wait_until("the server to start", is_alive);
    // Dropping Codex sends SIGKILL to its process group, omo included.
    drop(codex);
    wait_until("the server to end with Codex", || !is_alive());

    let mut editor = Editor::new(&user);
    editor.patch(&[("a.go", "package b\n")]);
    wait_until("the server to start", is_alive);
    drop(editor);
    wait_until("the server to end with omo", || !is_alive());
}
