//! What the model hears after an edit, from real language servers.

use serde_json::json;

use crate::support::{Editor, User, patch, say};

fn user() -> User {
    let user = User::with_omo().with_language_servers();
    user.write("tsconfig.json", r#"{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}"#);
    user
}

/// Where each reported error is, as `file:line`.
#[track_caller]
fn places(told: &str) -> Vec<&str> {
    let mut unchecked = told.lines().filter(|line| line.contains("could not check"));
    assert!(unchecked.all(|line| line.contains("has not answered yet")), "{told}");
    told.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split(' ').next()?.rsplit_once(':')?.0)).collect()
}

#[test]
fn a_type_error_is_in_the_models_next_request() {
    let user = user();
    let mut codex = user.app_server();
    codex.start_thread(json!({"sandbox": "workspace-write"}));
    // The first patches meet a cold server.
    let is_heard_at_once = |number: usize| {
        let added =
            format!("*** Begin Patch\n*** Add File: f{number}.ts\n+export const n: number = 'x';\n*** End Patch");
        user.model.script([patch(added), say("done")]);
        codex.turn("add a file").ok();
        let error = format!("- f{number}.ts:1:13 Type 'string' is not assignable to type 'number'. [2322]");
        user.model.last_request().text().contains(&error)
    };
    assert!((0..60).any(is_heard_at_once), "{}", user.model.last_request().text());
    assert!(user.model.last_request().text().contains("- f0.ts:1:13"));
}

#[test]
fn only_new_errors_are_told_in_each_language() {
    let user = user();
    let mut editor = Editor::new(&user);
    for (file, fine, old, new) in [
        ("a.ts", "export const a = 1;", "export const b: number = 'b';", "export const c: number = 'c';"),
        ("a.py", "a = 1", "b: int = 'b'", "c: str = 3"),
        ("a.c", "int a;", "int b = missing;", "int c = absent;"),
    ] {
        user.write(file, format!("\u{feff}{old}\r\n"));
        let mut save =
            |lines: &[&str]| editor.patch_and_wait(&[(file, &format!("\u{feff}{}\r\n", lines.join("\r\n")))]);
        assert_eq!(places(&save(&[fine, old])), [""; 0]);
        assert_eq!(places(&save(&[fine, new, old])), [format!("{file}:2")]);
        assert_eq!(places(&save(&[fine])), [""; 0]);
        assert_eq!(places(&save(&[fine, ""])), [""; 0]);
    }
    assert_eq!(user.sh("git status --porcelain").ok().stdout.lines().count(), 4, "no cache in the project");
}

#[test]
fn what_the_shell_changed_reaches_the_server() {
    let user = user();
    let mut editor = Editor::new(&user);
    user.write("lib.py", "one = 1\n");
    user.write("lib.h", "extern int one;\n");
    let first = [
        ("lib.ts", "export const one = 1;\n"),
        ("a.py", "import lib\nlib.one\n"),
        ("a.c", "#include \"lib.h\"\nint f(void) { return one; }\n"),
    ];
    assert_eq!(places(&editor.patch_and_wait(&first)), [""; 0]);
    user.sh("sed -i.old s/one/two/ lib.ts lib.py lib.h && echo 'new = 1' > fresh.py").ok();
    let told = editor.patch_and_wait(&[
        ("a.ts", "import { two } from './lib';\nimport { one } from './lib';\n"),
        ("a.py", "import lib, fresh\nlib.two, fresh.new\nlib.three\n"),
        ("a.c", "#include \"lib.h\"\nint f(void) { return two; }\nint g = nothing;\n"),
    ]);
    let mut found = places(&told);
    found.sort_unstable();
    assert_eq!(found, ["a.c:3", "a.py:3", "a.ts:2"], "{told}");
}

#[test]
fn a_patch_that_breaks_its_own_other_file_is_caught_outside_the_sessions_folder_too() {
    let user = user();
    user.write("../app/tsconfig.json", user.read("tsconfig.json"));
    user.write("../app/lib.ts", "export const one = 1;\n");
    user.write("../app/a.ts", "import { one } from './lib';\n");
    let told = Editor::new(&user).patch_and_wait(&[
        ("../app/lib.ts", "export const two = 2;\n"),
        ("../app/a.ts", "\nimport { one } from './lib';\n"),
    ]);
    assert!(told.contains("app/a.ts:2:9 Module") && !told.contains("lib.ts:"), "{told}");
}

#[test]
fn many_errors_are_cut_short_and_the_setting_turns_them_off() {
    let user = user();
    let mut editor = Editor::new(&user);
    let errors: String = (0..30).map(|number| format!("missing{number};\n")).collect();
    let told = editor.patch_and_wait(&[("a.ts", &errors)]);
    assert!(places(&told).len() == 12 && told.contains("and 18 more"), "{told}");
    user.write(".codex/omo.toml", "diagnostics = false");
    assert_eq!(editor.patch_and_wait(&[("b.ts", &errors)]), "");
}
