//! Navigation and renames, with the real language servers.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Editor, Snapshot, User, mcp, read, say, write};

const SHAPES: &str =
    "\u{feff}export function area(side: number) {\r\n  const squared = side * side;\r\n  return squared;\r\n}\r\n";
const MAIN: &str = "import { area } from './shapes';\nexport const label = '😀 area' + area(2);\n";
const REPORT: &str = "\u{feff}import { area } from './shapes';\nexport const total = area(1) + area(3);";

fn with_typescript(user: User) -> User {
    let user = user.with_language_servers();
    user.write("tsconfig.json", r#"{"compilerOptions": {"strict": true}, "include": ["src", "../outside"]}"#);
    for (name, text) in [("shapes", SHAPES), ("main", MAIN), ("report", REPORT)] {
        user.write(&format!("src/{name}.ts"), text);
    }
    user
}

fn call(editor: &mut Editor, tool: &str, arguments: Value) -> String {
    editor.server.call(tool, arguments, editor.meta.clone())["content"][0]["text"].as_str().unwrap().to_owned()
}

fn rename_in_codex(user: &User) -> String {
    let at_definition = json!({"filePath": "src/shapes.ts", "line": 1, "symbol": "area", "newName": "surface"});
    user.model.script([mcp("omo", "lsp_rename", at_definition), say("done")]);
    user.codex(&["exec", "--json", "--sandbox", "workspace-write", "rename it"]).ok();
    user.model.last_request().last_tool_output()
}

#[test]
fn a_rename_changes_three_files_and_keeps_how_they_were_saved() {
    let user = with_typescript(User::with_omo());
    let main = user.project.join("src/main.ts");
    fs_err::set_permissions(&main, Permissions::from_mode(0o750)).unwrap();

    let reply = rename_in_codex(&user);
    assert!(reply.contains("to `surface` in 3 files") && reply.contains("still appears in: src/main.ts"), "{reply}");
    assert_eq!(user.read("src/shapes.ts"), SHAPES.replace("area", "surface"));
    assert_eq!(user.read("src/report.ts"), REPORT.replace("area", "surface"));
    assert_eq!(user.read("src/main.ts"), MAIN.replace("area", "surface").replace("😀 surface", "😀 area"));
    assert_eq!(main.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_rename_that_reaches_outside_the_workspace_changes_nothing() {
    let user = with_typescript(User::with_omo());
    let (outside, text) =
        (user.home.join("outside/use.ts"), "import { area } from '../project/src/shapes';\narea(1);\n");
    write(&outside, text);
    let before = Snapshot::of(&user.project.join("src"));

    let reply = rename_in_codex(&user);
    assert!(reply.contains("nothing was renamed") && reply.contains("use.ts may not be written"), "{reply}");
    before.assert_same(&Snapshot::of(&user.project.join("src")));
    assert_eq!(read(outside), text);
}

#[test]
fn the_tools_answer_in_places_that_can_be_asked_about_again() {
    let user = with_typescript(User::with_omo());
    user.write("src/bad.ts", "export const count: number = 'none';\n");
    user.write("src/main.go", "package main\n");
    let editor = &mut Editor::new(&user);

    let at = json!({"filePath": "src/shapes.ts", "line": 1, "symbol": "area"});
    let references = call(editor, "lsp_find_references", at);
    let places: Vec<_> = references.lines().map(|line| line.split(": ").next().unwrap()).collect();
    let expected = ["src/main.ts:1:9", "src/main.ts:2:33", "src/report.ts:1:9", "src/report.ts:2:21"];
    assert_eq!(places[..5], [&["6 references of `area`"], &expected[..]].concat());

    let at = json!({"filePath": "src/main.ts", "line": 2, "character": 33});
    let definition = call(editor, "lsp_goto_definition", at.clone());
    assert_eq!(definition, "1 definition of `area`\nsrc/shapes.ts:1:16: export function area(side: number) {");
    assert_eq!(call(editor, "lsp_prepare_rename", at), "It can be renamed\nsrc/main.ts:2:33: area");

    let outline = call(editor, "lsp_symbols", json!({"filePath": "src/shapes.ts"}));
    assert_eq!(outline, "1 symbol\nsrc/shapes.ts:1:16: function area");
    let search =
        call(editor, "lsp_symbols", json!({"filePath": "src/shapes.ts", "scope": "workspace", "query": "total"}));
    assert!(search.contains("src/report.ts:2:13: constant total"), "{search}");

    let problems = call(editor, "lsp_diagnostics", json!({"filePath": "src"}));
    assert!(problems.starts_with("1 problem in 4 checked files\nsrc/bad.ts:1:13: error [2322]: Type"), "{problems}");
    assert!(problems.contains("Not checked: src/main.go (gopls is not installed: go install"), "{problems}");
    let status = call(editor, "lsp_status", json!({}));
    assert!(status.contains("typescript (4 files): installed") && status.contains("Running: typescript"), "{status}");
}

#[test]
fn long_answers_say_what_was_left_out() {
    let user = with_typescript(User::new().with_node());
    user.write("src/many.ts", format!("import {{ area }} from './shapes';\n{}", "area(1);\n".repeat(250)));
    let listing = user.omo(&["lsp", "references", "src/shapes.ts", "1", "area", "--json"]).ok().json();
    assert_eq!((listing["places"].as_array().unwrap().len(), &listing["left_out"]), (200, &json!(57)));
    assert_eq!(listing["notes"][0], "They are in 3 files: src/many.ts, src/report.ts, src/shapes.ts");

    (0..50).for_each(|number| user.write(&format!("src/z{number}.ts"), "export {};\n"));
    user.omo(&["lsp", "diagnostics"])
        .failed()
        .says("0 problems in 50 checked files")
        .says("and 1 more (past the limit");
}

#[test]
fn servers_that_have_just_started_still_reach_every_file() {
    let user = User::new().with_node().with_language_servers();
    let files = [
        ("shapes.py", "def area(side):\r\n    return side * side\r\n"),
        ("a.py", "\u{feff}from shapes import area\nprint('😀', area(1))\n"),
        ("b.py", "import shapes\nshapes.area(2)\n"),
        // With no flags at all, clangd reads a header as C++, where this is another function.
        ("c/compile_flags.txt", "-xc\n"),
        ("c/shapes.h", "int area(int side);\n"),
        ("c/shapes.c", "#include \"shapes.h\"\r\nint area(int side) { return side * side; }\r\n"),
        ("c/main.c", "\u{feff}#include \"shapes.h\"\nint main(void) { /* é😀 */ return area(2); }\n"),
    ];
    files.iter().for_each(|(name, text)| user.write(name, text));
    user.omo(&["lsp", "references", "shapes.py", "1", "area"]).ok().says("4 references").says("a.py:1:19: from");
    user.omo(&["lsp", "references", "c/shapes.c", "2", "area"]).ok().says("c/main.c:2:");
    user.omo(&["lsp", "rename", "shapes.py", "1", "area", "surface"]).ok().says("in 3 files");
    user.omo(&["lsp", "rename", "c/shapes.c", "2", "4", "surface"]).ok().says("in 3 files");
    for (name, text) in files {
        assert_eq!(user.read(name), text.replace("area", "surface"));
    }
}

#[test]
fn bad_requests_name_their_cause_and_change_nothing() {
    let user = with_typescript(User::new().with_node());
    user.write("big.ts", "//\n".repeat(3_500_000));
    user.write("binary.ts", [0, 159, 146, 150]);
    fs_err::set_permissions(user.project.join("src/report.ts"), Permissions::from_mode(0o444)).unwrap();
    let before = Snapshot::of(&user.project.join("src"));
    for (line, cause) in [
        ("rename src/shapes.ts 1 area surface", "report.ts is read-only"),
        ("rename src/shapes.ts 1 area 2d", "`2d` is not a name"),
        ("rename src/shapes.ts 2 area surface", "`area` is not on line 2: const squared"),
        ("prepare-rename src/shapes.ts 4 0", "cannot rename"),
        ("symbols big.ts", "larger than the limit"),
        ("diagnostics binary.ts", "is binary"),
        ("symbols README.md", "no language server is known"),
    ] {
        user.omo(&["lsp"].into_iter().chain(line.split(' ')).collect::<Vec<_>>()).failed().says(cause);
    }
    before.assert_same(&Snapshot::of(&user.project.join("src")));
}

#[test]
fn a_read_only_role_cannot_rename() {
    let user = with_typescript(User::with_omo());
    let editor = &mut Editor::new(&user);
    editor.prompt();
    (editor.meta["threadId"], editor.meta["sessionId"]) = (json!("child"), json!("s"));
    editor.hook("SubagentStart", json!({"agent_id": "child", "agent_type": "omo-explorer"}));
    let arguments = json!({"filePath": "src/shapes.ts", "line": 1, "symbol": "area", "newName": "surface"});
    assert!(call(editor, "lsp_rename", arguments).contains("omo-explorer may not change source files"));
    assert_eq!(user.read("src/shapes.ts"), SHAPES);
}
