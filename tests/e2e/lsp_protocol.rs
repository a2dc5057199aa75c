//! What the protocol's specification asks of a client.

use serde_json::{Value, json};

use crate::support::{User, write_program};

fn with_real_servers() -> User {
    User::new().with_node().with_language_servers()
}

/// The stand-in serves `a.go`.
fn with_script(script: impl FnOnce(&User) -> Value) -> User {
    let user = User::new().with_node();
    user.write("server.js", include_str!("support/language_server.js"));
    user.write("a.go", "old\n");
    user.write("script.json", script(&user).to_string());
    write_program(user.scratch("programs").join("gopls"), "exec node server.js");
    user
}

fn range(start: u32, end: u32) -> Value {
    json!({"start": {"line": 0, "character": start}, "end": {"line": 0, "character": end}})
}

#[test]
fn a_command_lets_its_server_remove_its_temporary_files() {
    let user = with_real_servers();
    user.write("a.c", "#include <stddef.h>\nint a;\n");
    user.omo(&["lsp", "diagnostics", "a.c"]).ok();
    let left = omo_host::files::children(&user.scratch("tmp"));
    assert!(!left.iter().any(|path| path.extension().is_some_and(|it| it == "pch")), "{left:?}");
}

#[test]
fn exit_follows_only_an_answered_shutdown() {
    for (reply, last) in [(json!({"result": null}), "\nshutdown\nexit\n"), (json!("silence"), "\nshutdown\n")] {
        let user = with_script(|_| json!({"capabilities": {"diagnosticProvider": {}}, "shutdown": reply}));
        user.omo(&["lsp", "symbols", "a.go"]).ok();
        assert!(user.read("heard.log").ends_with(last), "{}", user.read("heard.log"));
    }
}

#[test]
fn diagnostics_come_from_every_source_that_is_still_registered() {
    let report = |message| json!({"result": {"kind": "full", "items": [{"range": range(0, 3), "message": message}]}});
    let source = |id| json!({"id": id, "method": "textDocument/diagnostic", "registerOptions": {"identifier": id}});
    let user = with_script(|_| {
        json!({
            "capabilities": {"diagnosticProvider": {"id": "early", "identifier": "early"}},
            "first": [
                {"id": null, "error": {"code": -32700, "message": "unreadable"}},
                {"id": 1, "method": "client/registerCapability", "params": {"registrations": (["lint", "types", "brief"].map(source))}},
                {"id": 2, "method": "client/unregisterCapability", "params": {"unregisterations": (["early", "brief"].map(source))}},
            ],
            "early": report("withdrawn"), "brief": report("withdrawn"), "lint": report("ugly"), "types": report("wrong"),
        })
    });
    user.omo(&["lsp", "diagnostics", "a.go"]).failed().says("2 problems").says("error: ugly").says("error: wrong");
}

#[test]
fn a_pull_is_not_repeated_against_the_servers_word() {
    let error = json!({"code": -32802, "message": "no project", "data": {"retriggerRequest": false}});
    let user = with_script(
        |_| json!({"capabilities": {"diagnosticProvider": {}}, "textDocument/diagnostic": {"error": error}}),
    );
    user.omo(&["lsp", "diagnostics", "a.go"]).failed().says("refused: no project");
}

#[test]
fn equal_inserts_both_count_but_a_file_with_two_paths_is_edited_once() {
    let user = with_script(|user| {
        let edit = |start, end, text| json!({"range": range(start, end), "newText": text});
        let edits = [edit(0, 0, "_"), edit(0, 0, "_"), edit(0, 3, "new")];
        let uri = |name| url::Url::from_file_path(user.project.join(name)).unwrap().to_string();
        let changes = json!({uri("a.go"): edits, uri("link.go"): edits});
        json!({"capabilities": {"diagnosticProvider": {}}, "textDocument/rename": {"result": {"changes": changes}}})
    });
    std::os::unix::fs::symlink("a.go", user.project.join("link.go")).unwrap();
    user.omo(&["lsp", "rename", "a.go", "1", "old", "__new"]).ok().says("3 edits");
    assert_eq!(user.read("a.go"), "__new\n");
}

#[test]
fn a_struct_is_not_called_a_class() {
    let user = with_real_servers();
    user.write("a.c", "struct point { int x; };\n");
    user.omo(&["lsp", "symbols", "a.c", "--scope", "workspace", "--query", "point"]).ok().says("struct point");
}

#[test]
fn a_name_that_the_server_cut_in_the_middle_of_a_character_is_still_listed() {
    let user = with_real_servers();
    let emoji = "😀".repeat(100);
    user.write("a.ts", format!("test('{emoji}', () => {{}});\ntest('a{emoji}', () => {{}});\n"));
    user.omo(&["lsp", "symbols", "a.ts"]).ok().says("2 symbols");
}

#[test]
fn servers_find_a_file_whose_uri_needs_escapes() {
    let user = with_real_servers();
    for (name, text) in [("a.ts", "export const a = b;\n"), ("a.py", "a = b\n"), ("a.c", "int a = b;\n")] {
        user.write(&format!("[id] ^é/{name}"), text);
    }
    user.omo(&["lsp", "diagnostics"]).failed().says("3 problems in 3 checked files");
}
